#include "engine/formats/pt2/origins.h"

#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens::pt2 {
namespace {

/// Reads "key,path,type", where commas inside brackets do not count. PyTorch 2.1 wrote "key:(path,type)".
Module parseModule(std::string entry)
{
    if (const std::size_t colon = entry.find(":("); colon != std::string::npos && entry.ends_with(')'))
        entry = entry.substr(0, colon) + "," + entry.substr(colon + 2, entry.size() - colon - 3);
    std::vector<std::string> parts(1);
    int depth = 0;
    for (const char letter : entry) {
        depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
        if (letter == ',' && depth == 0)
            parts.emplace_back();
        else
            parts.back() += letter;
    }
    parts.resize(3);

    Module module{.path = parts[1], .type = parts[2]};
    // Old versions give the path as Dynamo saw it: "L['self'].conv".
    if (const std::size_t end = module.path.find("']"); module.path.starts_with("L['") && end != std::string::npos)
        module.path.erase(0, end + 3);
    // The second call of a module may be marked as in "act@1".
    if (const std::size_t mark = module.path.rfind('@');
        mark != std::string::npos && module.path.find_first_not_of("0123456789", mark + 1) == std::string::npos)
        module.path.erase(mark);
    return module;
}

} // namespace

Origin OriginReader::read(json::Value metadata)
{
    Origin origin{.record = metadata.raw()};
    if (const auto trace = metadata.find("stack_trace")) {
        auto& shared = m_traces[trace->raw()];
        if (!shared)
            shared = std::make_shared<const std::string>(trace->string());
        origin.stackTrace = shared;
    }
    if (const auto stack = metadata.find("nn_module_stack"); stack && stack->isString())
        origin.module = readModules(*stack);
    if (const auto handle = metadata.find("debug_handle"); handle && handle->isString())
        origin.handle = numberIn<std::uint32_t>(handle->string()).value_or(0);
    return origin;
}

ModulePtr OriginReader::readModules(json::Value stack)
{
    const std::string_view text = stack.raw().substr(1, stack.raw().size() - 2);
    if (const auto known = m_stacks.find(text); known != m_stacks.end())
        return known->second;

    const std::vector<std::string_view> entries = split(text, ';');
    if (entries.size() > maxModuleDepth)
        stack.fail(fmt::format("has modules nested more than {} deep", maxModuleDepth));
    ModulePtr innermost;
    for (const std::string_view entry : entries) {
        const auto [place, isNew] =
            m_stacks.try_emplace(text.substr(0, entry.data() - text.data() + entry.size()), innermost);
        if (isNew) {
            Module module = parseModule(json::unquoted(fmt::format("\"{}\"", entry)).value_or(std::string(entry)));
            module.parent = innermost;
            // The model itself has no path, and PyTorch marks nodes without a module with a made-up one.
            if (!module.path.empty() && !module.path.starts_with("_empty_nn_module_stack"))
                place->second = std::make_shared<const Module>(std::move(module));
        }
        innermost = place->second;
    }
    return innermost;
}

} // namespace passlens::pt2
