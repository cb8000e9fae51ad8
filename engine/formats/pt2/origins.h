#pragma once

#include "engine/graph/origin.h"
#include "engine/support/json.h"

#include <unordered_map>

namespace passlens::pt2 {

/// Reads nodes' `metadata`. Most of a file is stack traces and module stacks that repeat, so each is decoded once.
class OriginReader {
public:
    static constexpr std::size_t maxModuleDepth = 200;

    Origin read(json::Value metadata);

    /// A stack is a string of "key,path,type" entries with semicolons between. Its document must outlive the reader.
    ModulePtr readModules(json::Value stack);

private:
    std::unordered_map<std::string_view, std::shared_ptr<const std::string>> m_traces;
    std::unordered_map<std::string_view, ModulePtr> m_stacks; ///< by the stack's text up to that module
};

} // namespace passlens::pt2
