// What makes a language model slow or large: its output head, its logits and its caches.

#include "engine/checks/rule.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace passlens {
namespace {

constexpr std::int64_t smallestVocabulary = 1000;

bool isProduct(const Node& node)
{
    const std::string_view stem = node.isCall() ? outOfPlaceStem(node.operatorName()) : "";
    return stem == "linear" || stem == "matmul" || stem == "mm" || stem == "addmm";
}

/// The type of an embedding table of the model that has this many rows, or null.
const Value* tableWithRows(const Program& model, std::int64_t rows)
{
    for (const NodePtr& node : model.nodes) {
        const std::optional<NodeId> table =
            node && node->isCall() && outOfPlaceStem(node->operatorName()).starts_with("embedding") ? node->firstInput()
                                                                                                    : std::nullopt;
        if (const Value* value = table ? model.node(*table).value.get() : nullptr;
            value && value->shape.size() == 2 && value->shape[0].value == rows)
            return value;
    }
    return nullptr;
}

/// A head may have other rows than the table, for example if one of the two is padded.
bool isVocabulary(const Program& model, std::int64_t size)
{
    const auto isTable = [](const NodePtr& node) {
        return node && node->isCall() && outOfPlaceStem(node->operatorName()) == "embedding";
    };
    const auto isHead = [&](const NodePtr& node) {
        return node && isProduct(*node) && node->value->shape.size() == 3 && node->value->shape.back().value == size;
    };
    return tableWithRows(model, size)
           || (size >= 8 * smallestVocabulary && std::ranges::any_of(model.nodes, isTable)
               && std::ranges::any_of(model.nodes, isHead));
}

Finding::Cost costInBytes(std::uint64_t bytes, std::uint64_t whole)
{
    return {Metric::Unit::Bytes, static_cast<double>(bytes), static_cast<double>(whole)};
}

} // namespace

std::vector<Finding> findOutputHead(const Inspection& inspection)
{
    const Evidence& evidence = inspection.evidence;
    if (evidence.milliseconds() == 0 || evidence.costs->time->nodes.empty())
        return {};
    const TimeCosts::Node& slowest = evidence.costs->time->nodes.front();
    const Node* head = slowest.attribution.owner ? evidence.model->find(*slowest.attribution.owner) : nullptr;
    const double share = slowest.time.mean / evidence.milliseconds();
    // A head on the CPU is a fallback, and has its finding.
    if (!head || !isProduct(*head) || head->value->shape.empty() || share < 0.4
        || slowest.onCpu > slowest.time.mean / 2)
        return {};
    const std::int64_t vocabulary = head->value->shape.back().value;
    const Value* table = vocabulary >= 8 * smallestVocabulary ? tableWithRows(*evidence.model, vocabulary) : nullptr;
    if (!table)
        return {};
    Finding finding{.node = *slowest.attribution.owner,
                    .message =
                        fmt::format("The output head scores all {} tokens of the vocabulary, and takes {} of the time.",
                                    vocabulary, percentText(share)),
                    .cost = Finding::Cost{Metric::Unit::Milliseconds, slowest.time.mean, evidence.milliseconds()}};
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; evidence.costs->size && i < evidence.costs->size->parts.size(); ++i) {
        const FileSize::Part& part = evidence.costs->size->parts[i];
        bytes += part.kind == FileSize::Kind::DelegateWeight && part.attribution.owner == slowest.attribution.owner
                     ? part.bytes
                     : 0;
    }
    if (bytes > 0)
        finding.message += fmt::format(
            " It stores {} of its own for a weight with the shape of the embedding table. If the model ties the two, "
            "the file holds that table twice.",
            sizeText(bytes));
    if (!evidence.isQuantized())
        finding.cure = Cure{"quantize-linears", {{"bits", 8.0}}};
    else
        finding.remedy = "If the app needs only some of the tokens, drop the head's other rows. In export_llm, that "
                         "option is model.output_prune_map.";
    return {finding};
}

std::vector<Finding> findAllLogits(const Inspection& inspection)
{
    const Evidence& evidence = inspection.evidence;
    if (!evidence.costs || !evidence.costs->memory)
        return {};
    const MemoryPlan& plan = *evidence.costs->memory;
    // The head's result may be copied on its way out, so all tensors of its size at the peak are its doing.
    const auto isLogits = [&](const MemoryPlan::Tensor& tensor) {
        const std::vector<Size>& shape = tensor.value->shape;
        return tensor.bytes >= std::max<std::uint64_t>(1 << 20, plan.plannedBytes / 4) && tensor.buffer.empty()
               && tensor.last + 1 == plan.instructionCount && (shape.size() == 2 || shape.size() == 3)
               && shape.back().value >= smallestVocabulary && shape[shape.size() - 2].value > 1
               && isVocabulary(*evidence.model, shape.back().value);
    };
    const auto logits = std::ranges::find_if(plan.tensors, isLogits);
    if (logits == plan.tensors.end() || !logits->attribution.best())
        return {};
    std::uint64_t bytes = 0;
    for (const std::size_t place : plan.peak)
        bytes += plan.tensors[place].bytes == logits->bytes ? logits->bytes : 0;
    if (bytes < plan.plannedBytes / 2)
        return {};
    return {
        {.node = *logits->attribution.best(),
         .message =
             fmt::format("The model returns logits for every token, as {}. They take {} of the {} of planned memory.",
                         logits->value->text(), sizeText(bytes), sizeText(plan.plannedBytes)),
         .remedy = "To generate text, an app needs only the last token's logits. Give the head only that token, as in "
                   "head(hidden[:, -1:]). In transformers, pass logits_to_keep=1.",
         .cost = costInBytes(bytes, plan.plannedBytes)}};
}

std::vector<Finding> findFloatCache(const Inspection& inspection)
{
    const Evidence& evidence = inspection.evidence;
    if (!evidence.costs || !evidence.costs->memory)
        return {};
    const MemoryPlan& plan = *evidence.costs->memory;
    std::vector<const MemoryPlan::Tensor*> caches;
    std::uint64_t bytes = 0;
    for (const MemoryPlan::Tensor& tensor : plan.tensors) {
        if (!tensor.buffer.empty() && tensor.attribution.best() && tensor.value->dtype == DType::Float32
            && tensor.value->shape.size() > 2) {
            caches.push_back(&tensor);
            bytes += tensor.bytes;
        }
    }
    if (bytes < std::max<std::uint64_t>(256 << 10, plan.plannedBytes / 3) || !evidence.isQuantized())
        return {};
    std::ranges::stable_sort(caches, std::greater(), &MemoryPlan::Tensor::bytes);
    Finding finding{
        .node = *caches.front()->attribution.best(),
        .message = fmt::format(
            "The model is quantized, but {} such as {} ({}) {} in float. That is {} of the {} of planned memory.",
            counted(caches.size(), "cache"), elided(caches.front()->buffer, 80), caches.front()->value->text(),
            caches.size() == 1 ? "is" : "are", sizeText(bytes), sizeText(plan.plannedBytes)),
        .remedy = "Size the caches for the longest text that the app needs, or keep them in int8. In export_llm, those "
                  "options are export.max_context_length and model.quantize_kv_cache.",
        .cost = costInBytes(bytes, plan.plannedBytes)};
    for (const MemoryPlan::Tensor* cache : std::span(caches).subspan(1))
        finding.moreNodes.push_back(*cache->attribution.best());
    return {finding};
}

} // namespace passlens
