#include "engine/report/cost_sections.h"

#include "engine/graph/costs.h"
#include "engine/report/locations.h"

#include <algorithm>

namespace passlens {
namespace {

constexpr std::size_t rowsShown = 8;

const Origin& originOfPayer(const Timeline& timeline, const Payer& payer)
{
    static const Origin unknown;
    return payer.best() ? timeline.everything.node(*payer.best()).origin : unknown;
}

class PayerWriter {
public:
    explicit PayerWriter(const Timeline& timeline)
        : m_timeline(timeline)
    {
    }

    const std::string& location(const Payer& payer) { return m_locations.of(originOfPayer(m_timeline, payer)); }

    json::Object& add(json::Object& object, const Payer& payer)
    {
        const auto orNull = [](const std::string& text) { return text.empty() ? json::Text() : json::Text(text); };
        return object.add("node", orNull(payer.name))
            .add("module", orNull(originOfPayer(m_timeline, payer).modulePath()))
            .add("source", orNull(location(payer)));
    }

    /// "linear_1  model.py:41  layers.0.mlp"
    std::string text(const Payer& payer, std::string_view name)
    {
        return std::string(trimmed(fmt::format("{:32}  {}  {}", elided(name, 72), location(payer),
                                               elided(originOfPayer(m_timeline, payer).modulePath(), 60))));
    }

private:
    const Timeline& m_timeline;
    Locations m_locations;
};

json::Object durationJson(const Duration& time)
{
    return {{"ms", time.mean}, {"deviation_ms", time.deviation}, {"min_ms", time.least}, {"max_ms", time.most}};
}

json::Object timeJson(const TimeCosts& time, PayerWriter& payers)
{
    const auto event = [&](const TimeCosts::Event& each) {
        json::Object object = durationJson(each.time).add("name", each.name);
        return each.payer ? payers.add(object, *each.payer) : object;
    };
    const auto instruction = [&](const TimeCosts::Instruction& each) {
        json::Object object = durationJson(each.time);
        object.add("index", each.index).add("share", time.shareOf(each.time.mean)).add("operator", each.operatorName);
        payers.add(object, each.payer);
        return each.isDelegate ? object.add("inside", json::array(each.inside, event)) : object;
    };
    const auto node = [&](const TimeCosts::Node& each) {
        json::Object object = durationJson(each.time);
        payers.add(object, each.payer).add("share", time.shareOf(each.time.mean)).add("cpu_ms", each.onCpu);
        return each.note.empty() ? object : object.add("note", each.note);
    };
    return durationJson(time.total)
        .add("runs", time.runs)
        .add("whole_run", time.wholeRun ? durationJson(*time.wholeRun) : json::Text())
        .add("loading", json::array(time.loading, event))
        .add("instructions", json::array(time.instructions, instruction))
        .add("nodes", json::array(time.nodes, node))
        .add("notes", time.notes);
}

json::Object memoryJson(const MemoryPlan& plan, PayerWriter& payers)
{
    const auto tensor = [&](std::size_t place) {
        const MemoryPlan::Tensor& each = plan.tensors[place];
        json::Object object{{"bytes", each.bytes}, {"type", each.value->text()}, {"at_upper_bound", each.isBound},
                            {"arena", each.arena}, {"offset", each.offset},      {"first", each.first},
                            {"last", each.last}};
        return payers.add(object, each.payer);
    };
    return {{"planned_bytes", plan.plannedBytes},
            {"arenas", plan.arenas},
            {"peak_bytes", plan.peakBytes},
            {"peak_instruction", plan.peakInstruction},
            {"peak", json::array(plan.peak, tensor)}};
}

json::Object sizeJson(const FileSize& size, PayerWriter& payers)
{
    const auto part = [&](const FileSize::Part& each) {
        json::Object object{{"name", each.name}, {"kind", partKindNames[indexOf(each.kind)]}, {"bytes", each.bytes}};
        if (each.value->isTensor())
            object.add("type", each.value->text());
        if (!each.file.empty())
            object.add("file", each.file);
        return each.payer.name.empty() ? object : payers.add(object, each.payer);
    };
    return {{"bytes", size.bytes}, {"parts", json::array(size.parts, part)}, {"notes", size.notes}};
}

std::string millisecondsText(double value)
{
    return value < 1 ? fmt::format("{:.3g} µs", std::min(1000 * value, 999.0))
                     : Metric{.unit = Metric::Unit::Milliseconds}.text(value);
}

std::string costRow(const std::string& amount, double share, const std::string& what)
{
    return fmt::format("  {:>10} {:4.0f}%  {}\n", amount, 100 * share, what);
}

std::string timeText(const TimeCosts& time, PayerWriter& payers)
{
    double onCpu = 0;
    for (const TimeCosts::Node& node : time.nodes)
        onCpu += node.onCpu;
    const Duration& total = time.instructions.empty() && time.wholeRun ? *time.wholeRun : time.total;
    std::string text = fmt::format("Time: {} ± {} per run, over {}.", millisecondsText(total.mean),
                                   millisecondsText(total.deviation), counted(time.runs, "run"));
    if (!time.instructions.empty())
        text += fmt::format(" {:.0f}% of it is outside delegates.", 100 * time.shareOf(onCpu));
    text += time.loading.empty() ? "\n"
                                 : fmt::format(" Loading took {}.\n", millisecondsText(time.loading.front().time.mean));
    if (!time.nodes.empty())
        text += fmt::format("  {:>10} {:5}  {:11} {:8} Node\n", "Mean", "Share", "Spread", "Runs in");
    for (const TimeCosts::Node& node : std::span(time.nodes).first(std::min(rowsShown, time.nodes.size()))) {
        const double part = node.time.mean > 0 ? node.onCpu / node.time.mean : 0;
        text += costRow(millisecondsText(node.time.mean), time.shareOf(node.time.mean),
                        fmt::format("± {:9} {:8} {}", millisecondsText(node.time.deviation),
                                    part > 0.995   ? "CPU"
                                    : part > 0.005 ? fmt::format("{:.0f}% CPU", 100 * part)
                                                   : "delegate",
                                    payers.text(node.payer, node.payer.name)));
        if (node.note.empty() || time.shareOf(node.time.mean) < 0.1)
            continue;
        text += fmt::format("{:20}{}\n", "", node.note);
        std::vector<const TimeCosts::Event*> events;
        for (const TimeCosts::Instruction& instruction : time.instructions) {
            for (const TimeCosts::Event& event : instruction.inside) {
                if (!event.payer && instruction.payer.name == node.payer.name)
                    events.push_back(&event);
            }
        }
        std::ranges::stable_sort(events, std::greater(),
                                 [](const TimeCosts::Event* event) { return event->time.mean; });
        for (const TimeCosts::Event* event : std::span(events).first(std::min<std::size_t>(3, events.size())))
            text += fmt::format("{:20}{:>10}  {}\n", "", millisecondsText(event->time.mean), elided(event->name, 72));
    }
    for (const std::string& note : time.notes)
        text += "  " + note + "\n";
    return text;
}

std::string memoryText(const MemoryPlan& plan, PayerWriter& payers)
{
    std::string text =
        fmt::format("Memory: {} planned, without what delegates allocate themselves.", sizeText(plan.plannedBytes));
    text += plan.peak.empty()
                ? "\n"
                : fmt::format(" The peak is {}, at instruction {}.\n", sizeText(plan.peakBytes), plan.peakInstruction);
    for (const std::size_t place : std::span(plan.peak).first(std::min<std::size_t>(5, plan.peak.size()))) {
        const MemoryPlan::Tensor& tensor = plan.tensors[place];
        text += costRow(sizeText(tensor.bytes), static_cast<double>(tensor.bytes) / plan.plannedBytes,
                        payers.text(tensor.payer, tensor.payer.name + " " + tensor.value->text()));
    }
    return text;
}

std::string fileSizeText(const FileSize& size, PayerWriter& payers)
{
    constexpr std::string_view headings[] = {
        "weights for kernels", "weights for delegates", "delegates", "named data", "code", "test data", "padding"};
    std::map<FileSize::Kind, std::uint64_t> sums;
    for (const FileSize::Part& part : size.parts)
        sums[part.kind] += part.bytes;
    std::string text =
        fmt::format("Size: {}, of which {}.\n", sizeText(size.bytes), joined(sums, ", ", [&](const auto& sum) {
                        return fmt::format("{} {}", sizeText(sum.second), headings[indexOf(sum.first)]);
                    }));
    for (const FileSize::Part& part : std::span(size.parts).first(std::min<std::size_t>(5, size.parts.size())))
        text += costRow(sizeText(part.bytes), static_cast<double>(part.bytes) / size.bytes,
                        payers.text(part.payer, part.name + " " + part.value->text()));
    for (const std::string& note : size.notes)
        text += "  " + note + "\n";
    return text;
}

} // namespace

void addCostSections(json::Object& report, const Timeline& timeline)
{
    PayerWriter payers(timeline);
    const Costs* costs = timeline.costs.get();
    if (costs && costs->time)
        report.add("time", timeJson(*costs->time, payers));
    if (costs && costs->memory)
        report.add("memory", memoryJson(*costs->memory, payers));
    if (costs && costs->size)
        report.add("size", sizeJson(*costs->size, payers));
}

std::string costSections(const Timeline& timeline)
{
    PayerWriter payers(timeline);
    const Costs* costs = timeline.costs.get();
    std::vector<std::string> sections;
    if (costs && costs->time)
        sections.push_back(timeText(*costs->time, payers));
    if (costs && costs->memory)
        sections.push_back(memoryText(*costs->memory, payers));
    if (costs && costs->size)
        sections.push_back(fileSizeText(*costs->size, payers));
    return joined(sections, "\n");
}

} // namespace passlens
