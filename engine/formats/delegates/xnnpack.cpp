#include "engine/formats/delegates/draft.h"

#include <xnnpack_generated.h>

namespace passlens::delegates {
namespace {

namespace xnn = xnnpack::wire;

/// XNNPACK's own types. Four-bit tensors are shown as int8, and their quantization tells the bits.
DType xnnDtype(int number)
{
    using enum DType;
    constexpr DType known[] = {Unknown, Float32, Float16, Int8, UInt8, Int32,   Int8,    Int32,
                               Int8,    Int8,    Int8,    Int8, Int32, Float32, BFloat16};
    return number >= 0 && number < std::ssize(known) ? known[number] : Unknown;
}

std::string scalingText(const xnn::Quantized& quantized)
{
    const std::string bits = quantized.tensor()->dtype() == 8 || quantized.tensor()->dtype() == 10 ? "4 bits, " : "";
    if (const auto* scaling = quantized.scaling_as_ByTensor())
        return fmt::format("scale {}, zero point {}", scaling->scale(), scaling->zero_point());
    if (const auto* scaling = quantized.scaling_as_ByChannel())
        return fmt::format("{}per channel of axis {}", bits, scaling->axis());
    if (const auto* scaling = quantized.scaling_as_ByGroup())
        return fmt::format("{}per group of {}", bits, scaling->group_size());
    return quantized.scaling_as_ByToken() ? "dynamic, per token" : "unknown";
}

class XnnpackReader {
public:
    XnnpackReader(const Code& code, Draft& draft)
        : m_code(code)
        , m_graph(code.verified<xnn::Graph>("XN0"))
        , m_draft(draft)
    {
    }

    void read()
    {
        for (const xnn::Slot* slot : m_draft.budget.items(m_graph.slots())) {
            const xnn::Quantized* quantized = slot->content_as_Quantized();
            if (const xnn::Tensor* tensor = quantized ? quantized->tensor() : slot->content_as_Tensor())
                m_tensors[tensor->id()] = {tensor, quantized,
                                           m_draft.budget.tensor(xnnDtype(tensor->dtype()), tensor->sizes())};
        }
        for (const std::uint32_t id : inOrderOfCall(m_graph.inputs()))
            argument(id);
        for (const xnn::Call* call : m_draft.budget.items(m_graph.calls()))
            readCall(*call);
        std::vector<Argument> results;
        for (const std::uint32_t id : inOrderOfCall(m_graph.outputs()))
            results.push_back(argument(id));
        m_draft.addOutput(std::move(results));
    }

private:
    struct Tensor {
        const xnn::Tensor* plain = nullptr;
        const xnn::Quantized* quantized = nullptr;
        ValuePtr value;
        bool isPlaceholder = false;
    };

    /// The graph lists its inputs and outputs in the order in which its nodes use them.
    std::vector<std::uint32_t> inOrderOfCall(const flatbuffers::Vector<std::uint32_t>* listed)
    {
        std::vector<std::uint32_t> ids = m_draft.budget.items(listed);
        std::ranges::stable_sort(ids, {}, [this](std::uint32_t id) {
            return m_tensors.contains(id) ? m_tensors[id].plain->external_id() : 0;
        });
        return ids;
    }

    pte::Weight constant(std::uint32_t index, ValuePtr value)
    {
        pte::Weight weight{.value = std::move(value)};
        if (pte::sizeOf(m_graph.constants()) == 0) {
            weight.bytes = pte::bytesOf(pte::itemAt(m_graph.inline_constants(), index, "constant")->bytes(),
                                        m_code.buffer, m_code.graph);
            weight.size = weight.bytes.size();
            return weight;
        }
        const xnn::Constant& stored = *pte::itemAt(m_graph.constants(), index, "constant");
        weight.key = m_draft.budget.text(stored.key());
        weight.size = stored.size();
        weight.bytes = weight.key.empty() ? m_code.data.part(stored.offset(), stored.size()) : Bytes();
        return weight;
    }

    /// None for a tensor that is left out, as a bias can be.
    Argument argument(std::int64_t id)
    {
        if (const std::optional<NodeId> node = m_draft.find(id))
            return *node;
        const auto found = m_tensors.find(id);
        if (found == m_tensors.end())
            return {};
        Tensor& tensor = found->second;
        tensor.isPlaceholder = true;
        if (tensor.plain->constant() == 0)
            return m_draft.addInput(id, tensor.value);
        const NodeId node = m_draft.addWeight(id, constant(tensor.plain->constant(), tensor.value));
        const auto* channels = tensor.quantized ? tensor.quantized->scaling_as_ByChannel() : nullptr;
        const auto* groups = tensor.quantized ? tensor.quantized->scaling_as_ByGroup() : nullptr;
        if (const std::uint32_t scales = channels ? channels->scales_constant()
                                         : groups ? groups->scales_constant()
                                                  : 0)
            m_draft.addScales(node, constant(scales, Value::none()));
        return node;
    }

    void readCall(const xnn::Call& call)
    {
        constexpr std::uint32_t noHandle = 65535;
        Node node{.target = xnn::EnumNameOperator(call.op_type())};
        node.origin.handle = call.handle() == noHandle ? 0 : call.handle();
        if (node.target.empty())
            node.target = fmt::format("XNNUnknown{}", indexOf(call.op_type()));
        const std::size_t inputCount = node.target.starts_with("XNNConcatenate") ? node.target.back() - '0' : SIZE_MAX;
        std::vector<Draft::Result> results;
        std::vector<NamedArgument> options;
        for (NamedArgument& field :
             m_draft.fieldsOf(call.op(), static_cast<int>(call.op_type()), *xnn::OperatorTypeTable())) {
            const bool isInput = field.name.starts_with("in_");
            if (!isInput && !field.name.starts_with("out_")) {
                if (field.name != "rank" && (field.value != Argument(0) || field.name == "axis"))
                    options.push_back(std::move(field));
                continue;
            }
            if (isInput && node.arguments.size() == inputCount)
                continue;
            const std::int64_t id = *field.value.get<std::int64_t>();
            const auto tensor = m_tensors.find(id);
            if (isInput)
                node.arguments.push_back({field.name.substr(3), argument(id)});
            else if (tensor != m_tensors.end())
                results.emplace_back(id, tensor->second.value);
            if (tensor != m_tensors.end() && tensor->second.quantized && (!isInput || tensor->second.isPlaceholder))
                options.push_back({isInput ? field.name.substr(3) + "_quantization" : "quantization",
                                   scalingText(*tensor->second.quantized), true});
        }
        if (call.limits())
            options.push_back(
                {"clamp", Argument::list({double{call.limits()->low()}, double{call.limits()->high()}}), true});
        std::ranges::move(options, std::back_inserter(node.arguments));
        m_draft.addCall("xnnpack", std::move(node), results);
    }

    const Code& m_code;
    const xnn::Graph& m_graph;
    Draft& m_draft;
    std::unordered_map<std::int64_t, Tensor> m_tensors;
};

} // namespace

void readXnnpack(const Code& code, Draft& draft)
{
    XnnpackReader(code, draft).read();
}

} // namespace passlens::delegates
