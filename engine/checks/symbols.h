#pragma once

#include "engine/checks/rule.h"

namespace passlens {

/// A symbol that is part of some tensor's shape, and the first node whose value holds it.
struct SizeSymbol {
    std::string name;
    NodeId birth;
};

/// In graph order.
std::vector<SizeSymbol> sizeSymbols(const Inspection& inspection);

} // namespace passlens
