#pragma once

#include "engine/support/json.h"

#include <map>

namespace passlens::pte {

/// What ExecuTorch's emitter says of one method: the debug handles of the edge nodes that each instruction stands for.
/// An ETRecord and a recording hold it in the same JSON. Instructions in a branch or a loop are not in it.
struct Handles {
    using List = std::vector<std::uint32_t>;
    struct Instruction {
        List handles;
        bool isDelegate = false;
        std::string backend;
        std::map<std::string, List> events; ///< the handles that a delegate gives for each name in a profile
    };

    std::map<std::uint32_t, Instruction> instructions;
};

/// From the method's entries in `debug_handle_map` and `delegate_map`. Throws Error.
Handles readHandles(std::optional<json::Value> handleMap, std::optional<json::Value> delegateMap);

} // namespace passlens::pte
