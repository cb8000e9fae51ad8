#pragma once

#include "engine/graph/node.h"

#include <unordered_map>

namespace passlens {

/// Remembers Origin::location(), which searches a stack trace that most nodes share with others. The origins must
/// outlive it.
class Locations {
public:
    const std::string& of(const Origin& origin)
    {
        const auto [place, isNew] = m_byTrace.try_emplace(origin.stackTrace.get());
        return isNew ? place->second = origin.location() : place->second;
    }

private:
    std::unordered_map<const std::string*, std::string> m_byTrace;
};

} // namespace passlens
