#include "engine/formats/pte/etdump.h"

#include "engine/formats/pte/wire.h"
#include "engine/graph/names.h"
#include "engine/graph/operators.h"
#include "engine/support/text.h"

#include <etdump_generated.h>
#include <utility>

namespace passlens {

namespace etdump {
namespace {

/// The runtime logs a span when it ends, so a span follows the spans that are inside it.
class SpanReader {
public:
    SpanReader(Source& source, const OpenOptions& options)
        : m_source(source)
        , m_options(options)
    {
    }

    template <typename Dump>
    void read(const Dump* dump)
    {
        for (std::size_t i = 0; dump && i < pte::sizeOf(dump->blocks()); ++i) {
            m_options.progress.report("Reading", i, dump->blocks()->size());
            const auto* entries = dump->blocks()->Get(i)->entries();
            for (std::size_t k = 0; k < pte::sizeOf(entries); ++k) {
                if (const wire::Span* span = entries->Get(k)->span())
                    readSpan(*span);
            }
            endRun();
        }
    }

private:
    static std::string_view textOf(const flatbuffers::String* text)
    {
        constexpr std::size_t longest = 300;
        return text ? std::string_view(text->c_str(), std::min<std::size_t>(text->size(), longest)) : "";
    }

    std::uint32_t nameFor(std::string_view text)
    {
        const auto [place, isNew] = m_names.try_emplace(text, m_source.names.size());
        if (isNew)
            m_source.names.push_back(asUtf8(std::string(text)));
        return place->second;
    }

    void readSpan(const wire::Span& span)
    {
        constexpr std::string_view kernel = "native_call_";
        const std::string_view name = textOf(span.name());
        const double time =
            static_cast<double>(std::max(span.end(), span.start()) - span.start()) * m_options.millisecondsPerTick;
        const bool isInInstruction = span.chain() >= 0 && span.instruction() >= 0;
        if (isInInstruction && span.instruction() != m_instruction)
            startInstruction(span.instruction());
        if (name == "Method::execute") {
            m_run.milliseconds = time;
            endRun();
        } else if (isInInstruction && (name == "OPERATOR_CALL" || name == "DELEGATE_CALL")) {
            const bool isDelegate = name == "DELEGATE_CALL";
            m_run.inside.resize(isDelegate ? m_run.inside.size() : m_claimed);
            m_run.calls.push_back({{isDelegate ? 0 : m_kernel, time},
                                   static_cast<std::uint32_t>(m_instruction),
                                   isDelegate,
                                   m_claimed,
                                   static_cast<std::uint32_t>(m_run.inside.size() - m_claimed)});
            m_claimed = m_run.inside.size();
            m_kernel = 0;
        } else if (isInInstruction && name.starts_with(kernel)) {
            m_kernel = nameFor(name.substr(kernel.size()));
        } else if (isInInstruction && name != "Method::init" && !name.starts_with("Program::")) {
            const std::string& number =
                m_numbers.try_emplace(span.delegate_number(), std::to_string(span.delegate_number())).first->second;
            m_run.inside.push_back({nameFor(span.delegate_name()           ? textOf(span.delegate_name())
                                            : span.delegate_number() != -1 ? number
                                                                           : name),
                                    time});
        } else if (name != "Method::step") {
            m_source.loading.push_back({nameFor(name.empty() ? textOf(span.delegate_name()) : name), time});
        }
    }

    void startInstruction(std::int32_t instruction)
    {
        m_instruction = instruction;
        m_run.inside.resize(m_claimed);
        m_kernel = 0;
    }

    void endRun()
    {
        startInstruction(-1);
        if (!m_run.calls.empty() || m_run.milliseconds)
            m_source.runs.push_back(std::exchange(m_run, {}));
        m_claimed = 0;
    }

    Source& m_source;
    const OpenOptions& m_options;
    std::unordered_map<std::string_view, std::uint32_t> m_names{{"", 0}};
    std::map<std::int32_t, std::string> m_numbers; ///< keeps the names that are numbers alive
    Run m_run;
    std::int32_t m_instruction = -1;
    std::uint32_t m_kernel = 0;
    std::uint32_t m_claimed = 0; ///< the spans in m_run.inside that belong to a call
};

/// One profile may hold runs of several methods. Runs are of one kind unless they disagree about an instruction.
std::map<std::uint32_t, Call> findUsualRuns(Source& source)
{
    constexpr std::size_t mostKinds = 16;
    struct Kind {
        std::map<std::uint32_t, Call> calls;
        std::vector<std::size_t> runs;
    };
    const auto same = [](const Call& a, const Call& b) {
        return a.instruction == b.instruction && a.isDelegate == b.isDelegate && a.name == b.name
               && a.insideCount == b.insideCount;
    };
    std::vector<Kind> kinds;
    Kind* current = nullptr;
    kinds.reserve(mostKinds);
    for (std::size_t place = 0; place < source.runs.size(); ++place) {
        const std::vector<Call>& calls = source.runs[place].calls;
        if (!current || !std::ranges::equal(calls, source.runs[place - 1].calls, same)) {
            const auto found = std::ranges::find_if(kinds, [&](const Kind& kind) {
                return std::ranges::all_of(calls, [&](const Call& call) {
                    const auto known = kind.calls.find(call.instruction);
                    return known == kind.calls.end() || same(known->second, call);
                });
            });
            current = found != kinds.end() ? &*found : kinds.size() < mostKinds ? &kinds.emplace_back() : nullptr;
            for (const Call& call : current ? calls : std::vector<Call>())
                current->calls.emplace(call.instruction, call);
        }
        if (current)
            current->runs.push_back(place);
    }
    if (kinds.empty())
        return {};
    Kind& usual = *std::ranges::max_element(kinds, {}, [](const Kind& kind) { return kind.runs.size(); });
    source.usualRuns = std::move(usual.runs);
    return std::move(usual.calls);
}

/// A kernel logs its name without its namespace, and the runtime's own operators log none.
std::string targetOf(const Call& call, const std::string& name)
{
    if (call.isDelegate || name.empty())
        return call.isDelegate ? "delegate.delegate" : "control.operator";
    const std::string full = name.find('.') == std::string::npos ? name + ".default" : name;
    for (const std::string space : {"aten.", "dim_order_ops.", "quantized_decomposed."}) {
        if (kernelOf(space + full) != Kernel::None)
            return fmt::format("torch.ops.{}{}", space, full);
    }
    return "torch.ops.unknown." + full;
}

Program graphOfInstructions(Source& source)
{
    Program program{.graphs = {{"main"}}};
    Names names;
    const auto add = [&](Node node) {
        node.name = names.claimFor(node.target);
        program.nodes.push_back(std::make_shared<const Node>(std::move(node)));
        return program.graphs[0].nodes.emplace_back(static_cast<NodeId>(program.nodes.size() - 1));
    };
    Argument previous;
    for (const auto& [instruction, call] : findUsualRuns(source)) {
        const std::string& name = source.names[call.name];
        const NodeId id = add({.target = targetOf(call, name), .arguments = {{"after", previous, true}}});
        source.calls.push_back({instruction, name, id, call.isDelegate ? std::optional<std::size_t>(0) : std::nullopt});
        previous = id;
    }
    add({.op = Node::Op::Output, .target = "output", .arguments = {{"", previous}}});
    return program;
}

} // namespace

std::vector<Fact> Source::facts(std::optional<NodeId> node) const
{
    if (node)
        return {};
    return {
        {"Profile", counted(runs.size(), "run") + ". It holds no graph, so the nodes are its instructions in order"}};
}

Program readProfile(const std::string& bytes, const std::filesystem::path& path, const OpenOptions& options)
{
    const auto source = std::make_shared<Source>();
    source->path = std::filesystem::absolute(path);
    source->format = "etdump";
    source->isFragment = true;
    source->producer = "ExecuTorch, format ED00";
    const std::size_t start =
        bytes.size() > 8 && bytes.compare(4, 3, "ED0") == 0 ? 0 : 4; // the runtime writes its size first
    if (bytes.size() < start + 8 || bytes.compare(start + 4, 4, wire::DumpIdentifier()) != 0)
        throw Error("this ETDump has an unknown format. This version of passlens reads {}", wire::DumpIdentifier());
    const auto isEmpty = [&] { return source->runs.empty() && source->loading.empty(); };
    const auto* dump = pte::verifiedRoot<wire::Dump>(bytes, start);
    if (!dump)
        throw Error("the ETDump is damaged or cut short: its FlatBuffer does not verify");
    SpanReader(*source, options).read(dump);
    if (isEmpty())
        SpanReader(*source, options).read(pte::verifiedRoot<wire::EarlyDump>(bytes, start));
    if (isEmpty())
        throw Error(
            "this ETDump holds no times. Build the runtime with EXECUTORCH_ENABLE_EVENT_TRACER=ON, and run again");
    Program program = graphOfInstructions(*source);
    program.source = source;
    return program;
}

} // namespace etdump

void readEtDump(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink)
{
    const Bytes file(path);
    if (file.size() > etdump::maxBytes)
        throw Error("this ETDump has {}, and the limit is {}", sizeText(file.size()), sizeText(etdump::maxBytes));
    sink({path.filename().string(), etdump::readProfile(file.read(), path, options)});
}

} // namespace passlens
