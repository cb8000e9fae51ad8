#include "engine/formats/delegates/draft.h"

#include <tosa_generated.h>

namespace passlens::delegates {
namespace {

DType tosaDtype(std::uint32_t number)
{
    using enum DType;
    constexpr DType known[] = {Unknown,    Bool,    Int8,    Int8,     Int16,         Int32,
                               Int64,      Float32, Float16, BFloat16, Int64,         Float8E4M3FN,
                               Float8E5M2, Unknown, Unknown, Unknown,  Float8E8M0FNU, Int64};
    return number < std::size(known) ? known[number] : Unknown;
}

/// Reads the main block. A condition or a loop names its other blocks, and those are not opened.
class TosaReader {
public:
    TosaReader(const Code& code, Draft& draft)
        : m_code(code)
        , m_draft(draft)
        , m_budget(draft.budget)
    {
    }

    void read(const tosa::wire::Block& block)
    {
        for (const tosa::wire::Tensor* tensor : m_budget.items(block.tensors())) {
            Entry& entry = named(tensor->name());
            entry.value = m_budget.tensor(tosaDtype(tensor->dtype()), tensor->sizes());
            entry.data = pte::bytesOf(tensor->data(), m_code.buffer, m_code.graph);
        }
        for (const tosa::wire::Shape* shape : m_budget.items(block.shapes()))
            named(shape->name()).shape = shape->data();
        for (const flatbuffers::String* name : m_budget.items(block.inputs()))
            argument(name);
        for (const tosa::wire::Call* call : m_budget.items(block.calls()))
            readCall(*call);
        std::vector<Argument> results;
        for (const flatbuffers::String* name : m_budget.items(block.outputs()))
            results.push_back(argument(name));
        m_draft.addOutput(std::move(results));
    }

private:
    struct Entry {
        std::int64_t number = 0;
        ValuePtr value = Value::none();
        Bytes data;
        const flatbuffers::Vector<std::uint8_t>* shape = nullptr;
    };

    Entry& named(const flatbuffers::String* name)
    {
        return m_entries.try_emplace(m_budget.text(name), Entry{std::ssize(m_entries)}).first->second;
    }

    Argument argument(const flatbuffers::String* name)
    {
        const Entry& entry = named(name);
        if (const std::optional<NodeId> node = m_draft.find(entry.number))
            return *node;
        if (entry.shape) {
            m_budget.spend(entry.shape->size());
            std::vector<Argument> sizes;
            for (std::size_t at = 0; at + sizeof(std::int64_t) <= entry.shape->size(); at += sizeof(std::int64_t)) {
                std::int64_t size = 0;
                std::memcpy(&size, entry.shape->data() + at, sizeof size);
                sizes.emplace_back(size);
            }
            return Argument::list(std::move(sizes));
        }
        return entry.data.size() == 0
                   ? m_draft.addInput(entry.number, entry.value)
                   : m_draft.addWeight(entry.number,
                                       {.value = entry.value, .bytes = entry.data, .size = entry.data.size()});
    }

    void readCall(const tosa::wire::Call& call)
    {
        Node node{.target = tosa::wire::EnumNameOperator(call.op())};
        if (node.target.empty())
            node.target = fmt::format("UNKNOWN_{}", indexOf(call.op()));
        if (node.target == "CONST" || node.target == "CONST_SHAPE")
            return m_draft.noteOperator(node.target);
        for (const flatbuffers::String* name : m_budget.items(call.inputs()))
            node.arguments.push_back({"", argument(name)});
        std::ranges::move(
            m_draft.fieldsOf(call.options(), static_cast<int>(call.options_type()), *tosa::wire::OptionsTypeTable()),
            std::back_inserter(node.arguments));
        std::vector<Draft::Result> results;
        for (const flatbuffers::String* name : m_budget.items(call.outputs()))
            results.emplace_back(named(name).number, named(name).value);
        m_draft.addCall("tosa", std::move(node), results);
    }

    const Code& m_code;
    Draft& m_draft;
    pte::Budget& m_budget;
    std::unordered_map<std::string, Entry> m_entries;
};

} // namespace

void readTosa(const Code& code, Draft& draft)
{
    const auto& graph = code.verified<tosa::wire::Graph>("TOSA");
    if (!graph.version() || graph.version()->first() != 1)
        throw Error("passlens reads only version 1 of TOSA");
    TosaReader(code, draft).read(*pte::itemAt(pte::itemAt(graph.regions(), 0, "region")->blocks(), 0, "block"));
}

} // namespace passlens::delegates
