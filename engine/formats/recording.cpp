#include "engine/formats/recording.h"

#include "engine/formats/pt2/origins.h"
#include "engine/formats/text/literals.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <algorithm>
#include <cmath>
#include <deque>

namespace passlens {
namespace {

constexpr std::int64_t newestRecordingVersion = 1;
/// Signal-to-noise ratios in dB: from the first on a node counts as intact, and below the second as lost.
constexpr double cleanRatio = 60;
constexpr double ruinedRatio = 10;

std::string optionalString(json::Value record, std::string_view field, const std::string& otherwise = {})
{
    const std::optional<json::Value> value = record.find(field);
    return value ? value->string() : otherwise;
}

Argument recordedArgument(json::Value record, const ProgramDraft& draft)
{
    if (record.isString())
        return record.string();
    const std::optional<json::Value> dict = record.isObject() ? record.find("dict") : std::nullopt;
    if (dict || record.raw().starts_with('[')) {
        Sequence sequence{dict ? Sequence::Kind::Dict : Sequence::Kind::List};
        for (const json::Value item : dict ? dict->object() : record) {
            sequence.items.push_back(recordedArgument(item, draft));
            if (dict)
                sequence.keys.push_back(item.key());
        }
        return sequence;
    }
    if (record.isObject() && record.find("node"))
        return draft.require(record["node"].string());
    if (record.isObject()) {
        const std::string text = record["text"].string();
        const std::optional<DType> dtype = text.starts_with("torch.") ? dtypeSpelled(text.substr(6)) : std::nullopt;
        return dtype ? Argument(*dtype) : Constant{Constant::Kind::Object, text};
    }
    if (record.isNull())
        return {};
    if (record.raw() == "true" || record.raw() == "false")
        return record.boolean();
    return record.raw().find_first_of(".eEIN") == std::string_view::npos && record.raw().size() <= 20
                   && std::abs(record.number()) <= 0x1p63
               ? Argument(record.integer())
               : Argument(record.number());
}

class RecordingReader {
public:
    RecordingReader(std::shared_ptr<Source> source, const StageSink& sink)
        : m_source(std::move(source))
        , m_sink(sink)
    {
    }

    void read(json::Value line)
    {
        for (const auto& [field, table] : {std::pair("strings", &m_strings), {"nodes", &m_nodes}}) {
            if (const auto more = line.find(field)) {
                for (const json::Value item : more->array())
                    table->push_back(item);
            }
        }
        const bool isOurs = optionalString(line, "track", "main") == m_source->model;
        if (const auto begun = line.find("begin"))
            m_unfinished.emplace_back(begun->string(), optionalString(line, "track", "main"));
        const std::optional<json::Value> name = line.find("stage");
        if (!name)
            return;
        const auto open = std::find(m_unfinished.rbegin(), m_unfinished.rend(),
                                    std::pair(name->string(), optionalString(line, "track", "main")));
        if (open != m_unfinished.rend()) // with it go any passes inside it that were left by an exception
            m_unfinished.erase(open.base() - 1, m_unfinished.end());
        if (isOurs)
            readStage(line);
        else
            warnOfOtherTrack(line);
    }

    void finish()
    {
        if (!m_hasGraph)
            throw Error("the recording holds no graph");
        if (m_unfinished.empty())
            return;
        const auto& [name, track] = m_unfinished.back();
        const std::string where = track == m_source->model ? "" : " of " + track;
        m_sink({name,
                {},
                {},
                {{"pass-failed", Severity::Error, m_output,
                  fmt::format("The recording ends inside {}{}: the process died there, or is still running.", name,
                              where)}}});
    }

private:
    static json::Value entry(const std::vector<json::Value>& table, json::Value index)
    {
        if (index.integer() < 0 || index.integer() >= std::ssize(table))
            index.fail("is not in the table");
        return table[index.integer()];
    }

    Node readNode(json::Value record, const ProgramDraft& draft)
    {
        const auto* op = std::ranges::find(opNames, record["op"].string());
        if (op == std::end(opNames))
            record["op"].fail("is no kind of node");
        Node node{static_cast<Node::Op>(op - opNames), record["name"].string(), optionalString(record, "target")};
        for (const auto& [field, isKeyword] : {std::pair("args", false), {"kwargs", true}}) {
            if (const auto arguments = record.find(field)) {
                for (const json::Value item : isKeyword ? arguments->object() : arguments->array())
                    node.arguments.push_back({item.key(), recordedArgument(item, draft), isKeyword});
            }
        }
        if (const auto type = record.find("type")) {
            ValuePtr& shared = m_types[type->raw()];
            node.value = shared = shared ? shared : text::parseType(type->string());
        }
        if (const auto trace = record.find("trace")) {
            auto& shared = m_traces[trace->integer()];
            node.origin.stackTrace = shared =
                shared ? shared : std::make_shared<const std::string>(entry(m_strings, *trace).string());
        }
        if (const auto modules = record.find("modules"); modules && entry(m_strings, *modules).isString())
            node.origin.module = m_origins.readModules(entry(m_strings, *modules));
        const std::string input = optionalString(record, "input");
        node.input = input.empty()          ? Node::Input::User
                     : input == "parameter" ? Node::Input::Parameter
                     : input == "buffer"    ? Node::Input::Buffer
                                            : Node::Input::Constant;
        node.attribute = optionalString(record, "attribute");
        return node;
    }

    Program readGraphs(json::Value graphs)
    {
        ProgramDraft draft(m_source);
        m_names.clear();
        for (const json::Value graph : graphs.array()) {
            const bool isTop = graph == graphs.begin();
            const std::string name = graph["name"].string();
            if (!isTop && !draft.beginNested(name) && !draft.beginNested(lastPart(name, '.')))
                continue; // a submodule that no node refers to
            for (const json::Value index : graph["nodes"].array()) {
                Node node = readNode(entry(m_nodes, index), draft);
                std::string nodeName = node.name;
                const NodeId id = draft.add(std::move(node));
                if (isTop)
                    m_names[std::move(nodeName)] = m_output = id;
            }
        }
        return std::move(draft).finish();
    }

    void readStage(json::Value line)
    {
        Stage stage{line["stage"].string()};
        if (line.find("graphs") || !m_hasGraph)
            stage.program = readGraphs(line["graphs"]);
        m_hasGraph = true;
        stage.facts.source = optionalString(line, "source");
        stage.facts.seconds = line.find("seconds") ? line["seconds"].number() : 0;
        if (const auto verdicts = line.find("verdicts"))
            readVerdicts(verdicts->object(), stage);
        if (const auto accuracy = line.find("accuracy"))
            readAccuracy(*accuracy, stage);
        if (const auto error = line.find("error")) {
            stage.facts.note = optionalString(*error, "traceback");
            stage.findings.push_back({"pass-failed", Severity::Error, m_output,
                                      fmt::format("{} threw {}", stage.name, optionalString(*error, "message"))});
        }
        m_sink(std::move(stage));
    }

    void readVerdicts(json::Value verdicts, Stage& stage)
    {
        std::size_t onCpu = 0;
        for (const json::Value verdict : verdicts) {
            onCpu += verdict.isNull() ? 1 : 0;
            if (const auto node = m_names.find(verdict.key()); node != m_names.end())
                stage.facts.badges.push_back({node->second, verdict.isNull() ? "CPU" : elided(verdict.string(), 24),
                                              verdict.isNull() ? 1.0 : 0.0});
        }
        std::ranges::stable_sort(stage.facts.badges, std::greater(), &Badge::heat);
        stage.facts.note =
            fmt::format("{} delegated, and {} left on the CPU.", counted(verdicts.size() - onCpu, "node"), onCpu);
    }

    void readAccuracy(json::Value accuracy, Stage& stage)
    {
        PassFacts& facts = stage.facts;
        facts.note += (facts.note.empty() ? "" : " ") + optionalString(accuracy, "note");
        if (const auto error = accuracy.find("error"))
            facts.error = error->number();
        facts.exceedsTolerance = accuracy.find("exceeds") && accuracy["exceeds"].boolean();
        if (const auto ratios = accuracy.find("sqnr")) {
            for (const json::Value ratio : ratios->object()) {
                const double decibels = ratio.isNull() || std::isnan(ratio.number()) ? -HUGE_VAL : ratio.number();
                if (const auto node = m_names.find(ratio.key()); node != m_names.end())
                    facts.badges.push_back(
                        {node->second, decibels == HUGE_VAL ? "same" : fmt::format("{:.0f} dB", decibels),
                         std::clamp((cleanRatio - decibels) / (cleanRatio - ruinedRatio), 0.0, 1.0)});
            }
        }
        if (!facts.exceedsTolerance)
            return;
        const auto first = m_names.find(optionalString(accuracy, "first"));
        std::string message = fmt::format("{} {} the outputs beyond the tolerance.", stage.name,
                                          m_hasDiverged ? "also changed" : "is the first pass that changed");
        message += first == m_names.end() ? "" : fmt::format(" The first node that diverges is {}.", first->first);
        message += facts.error ? fmt::format(" The error is now {:.3g}.", *facts.error) : "";
        stage.findings.push_back(
            {"accuracy", Severity::Warning, first == m_names.end() ? m_output : first->second, message});
        m_hasDiverged = true;
    }

    /// What went wrong in a partition must not go unseen by someone who looks at the whole program.
    void warnOfOtherTrack(json::Value line)
    {
        const bool diverges =
            line.find("accuracy") && line["accuracy"].find("exceeds") && line["accuracy"]["exceeds"].boolean();
        if (line.find("error") || diverges)
            m_source->warnings.push_back(fmt::format("{} {} in the track '{}'", line["stage"].string(),
                                                     diverges ? "changed the outputs" : "threw",
                                                     optionalString(line, "track", "main")));
    }

    std::shared_ptr<Source> m_source;
    const StageSink& m_sink;
    std::vector<json::Value> m_strings;
    std::vector<json::Value> m_nodes;
    pt2::OriginReader m_origins;
    std::unordered_map<std::string_view, ValuePtr> m_types;
    std::unordered_map<std::int64_t, std::shared_ptr<const std::string>> m_traces;
    std::unordered_map<std::string, NodeId> m_names; ///< of the last top graph
    NodeId m_output{};
    std::vector<std::pair<std::string, std::string>> m_unfinished; ///< passes that have begun, with their tracks
    bool m_hasGraph = false;
    bool m_hasDiverged = false;
};

template <typename Work>
void atLine(std::size_t number, const Work& work)
{
    try {
        work();
    } catch (const Error& error) {
        throw Error("line {}: {}", number, error.what());
    }
}

} // namespace

void readRecording(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink)
{
    const auto source = std::make_shared<Source>();
    source->path = std::filesystem::absolute(path);
    source->format = "recording";

    std::deque<std::pair<std::size_t, json::Document>> lines;
    const std::string text = readWhole(path, json::maxBytes);
    const std::vector<std::string_view> pieces = split(text, '\n');
    for (std::size_t number = 1; number <= pieces.size(); ++number) {
        const std::string_view piece = trimmed(pieces[number - 1]);
        try {
            if (!piece.empty())
                atLine(number, [&] { lines.emplace_back(number, std::string(piece)); });
        } catch (const Error&) {
            if (number < pieces.size() || lines.empty()) // only the last line can be torn by a process that dies
                throw;
        }
    }

    const json::Value header = lines.front().second.root();
    if (const std::int64_t version = header["passlens_recording"].integer();
        version < 1 || version > newestRecordingVersion)
        throw Error("recording version {} is unknown. This version of passlens reads 1 to {}", version,
                    newestRecordingVersion);
    source->producer = "recorded with PyTorch " + optionalString(header, "torch", "of an unknown version");
    for (const auto& [number, line] : lines) {
        const json::Value root = line.root();
        atLine(number, [&] {
            const std::string track = optionalString(root, "track", "main");
            if (root.find("graphs") && std::ranges::find(source->models, track) == source->models.end())
                source->models.push_back(track);
        });
    }
    source->model = options.model.empty() && !source->models.empty() ? source->models.front() : options.model;
    if (!options.model.empty() && std::ranges::count(source->models, options.model) == 0)
        throw Error("there is no track '{}'. The tracks are: {}", options.model, joined(source->models));

    RecordingReader reader(source, sink);
    for (const auto& [number, line] : lines) {
        options.progress.report("Comparing stages", number, pieces.size());
        const json::Value root = line.root();
        atLine(number, [&] { reader.read(root); });
    }
    reader.finish();
}

} // namespace passlens
