#include "engine/formats/delegates/draft.h"

#include <vulkan_generated.h>

namespace passlens::delegates {
namespace {

namespace vk = vulkan::wire;

class VulkanReader {
public:
    VulkanReader(const Code& code, Draft& draft)
        : m_code(code)
        , m_graph(code.verified<vk::Graph>("VK0"))
        , m_draft(draft)
        , m_budget(draft.budget)
    {
    }

    void read()
    {
        for (const std::uint32_t position : m_budget.items(m_graph.inputs()))
            m_draft.addInput(position, valueAt(position));
        for (const vk::Call* call : m_budget.items(m_graph.calls())) {
            Node node{.target = m_budget.text(call->name())};
            std::vector<std::int32_t> positions = m_budget.items(call->arguments());
            std::vector<Draft::Result> results;
            if (!positions.empty()) {
                const vk::SlotList* list = slot(positions.back()).content_as_SlotList();
                for (const std::int32_t each : list ? m_budget.items(list->positions()) : std::vector{positions.back()})
                    results.emplace_back(each, valueAt(each));
                positions.pop_back();
            }
            for (const std::int32_t position : positions)
                node.arguments.push_back({"", argument(position)});
            m_draft.addCall("vulkan", std::move(node), results);
        }
        std::vector<Argument> results;
        for (const std::uint32_t position : m_budget.items(m_graph.outputs()))
            results.push_back(argument(position));
        m_draft.addOutput(std::move(results));
    }

private:
    const vk::Slot& slot(std::int64_t position) const { return *pte::itemAt(m_graph.slots(), position, "value"); }

    ValuePtr valueAt(std::int64_t position)
    {
        using enum DType;
        constexpr DType known[] = {Bool, UInt8, Int8, Int32, Float16, Float32, Float64, Int64};
        const vk::Tensor* tensor = slot(position).content_as_Tensor();
        const auto number = static_cast<std::uint8_t>(tensor ? tensor->dtype() : 0);
        return tensor ? m_budget.tensor(number < std::size(known) ? known[number] : Unknown, tensor->sizes())
                      : Value::none();
    }

    Argument argument(std::int64_t position, bool isInList = false)
    {
        if (const std::optional<NodeId> node = m_draft.find(position))
            return *node;
        const vk::Slot& source = slot(position);
        if (const auto* tensor = source.content_as_Tensor(); tensor && tensor->constant() >= 0) {
            const vk::Constant& stored = *pte::itemAt(m_graph.constants(), tensor->constant(), "constant");
            pte::Weight weight{.value = valueAt(position), .key = m_budget.text(stored.key()), .size = stored.size()};
            weight.bytes = weight.key.empty() ? m_code.data.part(stored.offset(), stored.size()) : Bytes();
            return m_draft.addWeight(position, std::move(weight));
        }
        if (source.content_as_Tensor() || source.content_as_Symbol())
            return m_draft.addInput(position, valueAt(position));
        if (const auto* integer = source.content_as_Integer())
            return std::int64_t{integer->value()};
        if (const auto* real = source.content_as_Real())
            return real->value();
        if (const auto* boolean = source.content_as_Boolean())
            return boolean->value();
        if (const auto* text = source.content_as_Text())
            return m_budget.text(text->value());
        if (const auto* list = source.content_as_IntegerList())
            return m_budget.list<std::int64_t>(list->values());
        if (const auto* list = source.content_as_RealList())
            return m_budget.list<double>(list->values());
        if (const auto* list = source.content_as_BooleanList())
            return m_budget.list<bool>(list->values());
        if (const auto* list = source.content_as_SlotList(); list && !isInList) {
            std::vector<Argument> items;
            for (const std::int32_t each : m_budget.items(list->positions()))
                items.push_back(argument(each, true));
            return Argument::list(std::move(items));
        }
        return {};
    }

    const Code& m_code;
    const vk::Graph& m_graph;
    Draft& m_draft;
    pte::Budget& m_budget;
};

} // namespace

void readVulkan(const Code& code, Draft& draft)
{
    VulkanReader(code, draft).read();
}

} // namespace passlens::delegates
