#include "engine/checks/symbols.h"

#include <unordered_map>

namespace passlens {
namespace {

struct SymbolLog {
    std::vector<SizeSymbol> symbols;
    std::unordered_map<std::string, bool> isInShape;

    void note(NodeId node, const Size& size, bool isShape)
    {
        for (const std::string& name : size.isStatic() ? std::vector<std::string>() : size.symbols()) {
            const auto [entry, isNew] = isInShape.try_emplace(name);
            entry->second = entry->second || isShape;
            if (isNew)
                symbols.push_back({name, node});
        }
    }

    void note(NodeId node, const Value& value)
    {
        note(node, value.scalar, false);
        for (const Size& size : value.shape)
            note(node, size, true);
        for (const ValuePtr& item : value.items)
            note(node, *item);
    }
};

} // namespace

std::vector<SizeSymbol> sizeSymbols(const Inspection& inspection)
{
    SymbolLog log;
    for (const NodeId id : inspection.order) {
        // A nested graph can stand before the node that makes its input.
        const Node& node = inspection.program.node(id);
        if (node.op != Node::Op::Placeholder || node.graph == GraphId::Top)
            log.note(id, *node.value);
    }
    std::erase_if(log.symbols, [&](const SizeSymbol& symbol) { return !log.isInShape[symbol.name]; });
    return log.symbols;
}

} // namespace passlens
