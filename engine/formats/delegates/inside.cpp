#include "engine/formats/delegates/inside.h"

#include "engine/formats/delegates/draft.h"
#include "engine/graph/print.h"
#include "engine/support/text.h"

#include <mutex>

namespace passlens::delegates {
namespace {

struct Backend {
    std::string_view id;
    void (*read)(const Code&, Draft&);
};

constexpr Backend backends[] = {
    {"XnnpackBackend", readXnnpack},
    {"VulkanBackend", readVulkan},
    {"TOSABackend", readTosa},
};

/// XNNPACK and Vulkan put the same kind of header before their FlatBuffer. Without one, all the code is the FlatBuffer.
Code located(const Bytes& code)
{
    if (!code.holdsAt(4, "XH00") && !code.holdsAt(4, "VH00"))
        return {code};
    return {code.part(code.number<std::uint32_t>(10), code.number<std::uint32_t>(14)),
            code.part(code.number<std::uint32_t>(18), code.number<std::uint64_t>(22))};
}

} // namespace

std::string Inside::fingerprint() const
{
    std::string text = printGraph(program);
    for (const NodePtr& node : program.nodes)
        text += node->value->text();
    return std::to_string(std::hash<std::string>()(text));
}

std::string summaryOf(const Inside& inside)
{
    std::map<std::string_view, std::size_t> counts;
    for (const std::string& name : inside.operators)
        ++counts[name];
    std::vector<std::pair<std::string_view, std::size_t>> ranked(counts.begin(), counts.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
    return counted(inside.operators.size(), "operator") + (ranked.empty() ? "" : ": ")
           + elided(
               joined(ranked, ", ", [](const auto& each) { return fmt::format("{} {}", each.second, each.first); }),
               300);
}

struct Opener::State {
    pte::Budget budget;
    std::uint64_t bytesLeft;
    std::mutex mutex;
    std::map<std::tuple<std::string, std::uint64_t, std::uint64_t>, Opened> opened;
};

Opener::Opener(std::uint64_t fileSize)
    : m_state(
          std::make_unique<State>(pte::Budget(std::min<std::uint64_t>(fileSize, pte::Budget::maximum) * 2), fileSize))
{
}

Opener::~Opener() = default;

std::optional<std::uint64_t> Opener::bytesToRead(const std::string& backend, const Bytes& code)
{
    try {
        if (std::ranges::count(backends, backend, &Backend::id) > 0 && located(code).graph.isAtHand())
            return located(code).graph.size();
    } catch (const Error&) {
        return std::nullopt; // open() says what is wrong
    }
    return std::nullopt;
}

const Opener::Opened& Opener::open(const std::string& backend, const Bytes& code)
{
    const std::scoped_lock lock(m_state->mutex);
    const auto [place, isNew] = m_state->opened.try_emplace({backend, code.offset(), code.size()});
    if (!isNew)
        return place->second;
    try {
        const auto* known = std::ranges::find(backends, backend, &Backend::id);
        if (known == std::end(backends))
            throw Error("passlens does not know the format of {}", backend);
        Code parts = located(code);
        if (parts.graph.size() > m_state->bytesLeft)
            throw Error("the program is damaged: its delegates overlap");
        if (parts.graph.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
            throw Error("its graph has 2 GiB or more, which is the limit");
        m_state->bytesLeft -= parts.graph.size();
        parts.buffer = parts.graph.read();
        Draft draft(m_state->budget);
        known->read(parts, draft);
        place->second.inside = std::make_unique<const Inside>(std::move(draft).finish());
    } catch (const Error& error) {
        place->second.problem = error.what();
    }
    return place->second;
}

} // namespace passlens::delegates
