#include "engine/checks/rule.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens {
namespace {

/// The scales of a quantized table are large floats too, but have shorter rows than the result.
bool readsRowsOf(const Node& reader, const Value& table)
{
    const std::string_view stem = outOfPlaceStem(reader.operatorName());
    if (stem.ends_with("embedding_bag"))
        return true;
    const std::vector<Size>& result = reader.value->shape;
    return (stem == "embedding" || stem == "index" || stem == "index_select") && !result.empty() && !table.shape.empty()
           && result.back().value == table.shape.back().value;
}

} // namespace

std::vector<Finding> findFloatTable(const Inspection& inspection)
{
    constexpr std::uint64_t smallest = 1 << 20;
    const Evidence& evidence = inspection.evidence;
    if (!evidence.costs || !evidence.costs->size || !evidence.isQuantized())
        return {};
    const FileSize& size = *evidence.costs->size;
    std::vector<Finding> findings;
    for (const FileSize::Part& part : size.parts) {
        const Node* reader = evidence.nodeOf(part.attribution);
        if (part.bytes < std::max(smallest, size.bytes / 5) || !reader || !part.value->isTensor()
            || !isFloatingPoint(part.value->dtype) || !readsRowsOf(*reader, *part.value))
            continue;
        findings.push_back({.node = *part.attribution.best(),
                            .message = fmt::format(
                                "The model is quantized, but {} is still {}. It takes {} of the file's {}.",
                                elided(part.name, 80), part.value->text(), sizeText(part.bytes), sizeText(size.bytes)),
                            .remedy = outOfPlaceStem(reader->operatorName()) == "embedding"
                                          ? ""
                                          : "First read its rows through an nn.Embedding.",
                            .cure = Cure{"quantize-tables"},
                            .cost = Finding::Cost{Metric::Unit::Bytes, static_cast<double>(part.bytes),
                                                  static_cast<double>(size.bytes)}});
    }
    return findings;
}

} // namespace passlens
