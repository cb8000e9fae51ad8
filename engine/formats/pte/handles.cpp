#include "engine/formats/pte/handles.h"

#include "engine/support/text.h"

namespace passlens::pte {
namespace {

Handles::List handlesIn(json::Value value)
{
    Handles::List list;
    if (value.raw().starts_with('[')) {
        for (const json::Value item : value)
            list.push_back(numberIn<std::uint32_t>(item.raw()).value_or(0));
    } else {
        list.push_back(numberIn<std::uint32_t>(value.raw()).value_or(0));
    }
    std::erase(list, 0);
    return list;
}

} // namespace

Handles readHandles(std::optional<json::Value> handleMap, std::optional<json::Value> delegateMap)
{
    Handles result;
    const auto forEachInstruction = [&](std::optional<json::Value> map, const auto& visit) {
        if (!map)
            return;
        for (const json::Value entry : map->object()) {
            if (const auto index = numberIn<std::uint32_t>(entry.rawKey()))
                visit(result.instructions[*index], entry);
        }
    };
    forEachInstruction(handleMap, [](Handles::Instruction& instruction, json::Value entry) {
        instruction.handles = handlesIn(entry);
    });
    forEachInstruction(delegateMap, [](Handles::Instruction& instruction, json::Value entry) {
        instruction.isDelegate = true;
        instruction.backend = entry["name"].string();
        if (const auto events = entry.find("delegate_map")) {
            for (const json::Value event : events->object())
                instruction.events[event.key()] = handlesIn(event);
        }
    });
    return result;
}

} // namespace passlens::pte
