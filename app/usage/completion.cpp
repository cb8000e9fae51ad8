#include "app/usage/usage.h"
#include "engine/passes/pass.h"
#include "engine/specs/spec_kind.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace passlens {
namespace {

using Completions = std::vector<Completion>;

const Usage::Option* optionWithValue(const Usage& command, std::string_view flag)
{
    const auto found = std::ranges::find_if(command.options, [&](const Usage::Option& option) {
        return !option.value.empty() && std::ranges::find(option.flags, flag) != option.flags.end();
    });
    return found == command.options.end() ? nullptr : &*found;
}

/// The values of an option. `typed` is what there is of one so far.
std::optional<Completions> valuesOf(const Usage::Option& option, const std::string& typed)
{
    if (option.value.starts_with("OUT") || option.value == "FILE" || option.value == "OTHER")
        return {};
    Completions found;
    if (option.value == "A,B") {
        const std::string earlier = typed.substr(0, typed.rfind(',') + 1);
        for (const Pass& pass : allPasses())
            found.push_back({earlier + pass.name, pass.description});
    } else if (option.value == "PASS.OPTION=VALUE") {
        for (const Pass& pass : allPasses()) {
            for (const PassOption& each : pass.options)
                found.push_back({fmt::format("{}.{}={}", pass.name, each.name, !each.defaultValue), each.description});
        }
    } else if (option.flags == std::vector<std::string>{"--chipset"}) {
        for (const SpecKind& kind : specKinds()) {
            for (const SpecChoice& chipset : kind.chipsets())
                found.push_back({chipset.name, chipset.description});
        }
    } else if (option.value.find('|') != std::string::npos) {
        for (const std::string_view choice : split(option.value, '|'))
            found.push_back({std::string(choice)});
    }
    return found;
}

/// Everything that may stand at the last word's place, whatever that starts with.
std::optional<Completions> candidates(const Usage& program, std::span<const std::string> words)
{
    const Usage* command = &program;
    const Usage::Option* awaited = nullptr;
    std::size_t positionals = 0;
    for (const std::string& word : words.first(words.size() - 1)) {
        const auto inner = std::ranges::find(command->commands, word, &Usage::name);
        if (awaited)
            awaited = nullptr;
        else if (word.size() > 1 && word.starts_with('-'))
            awaited = optionWithValue(*command, word);
        else if (inner != command->commands.end())
            command = &*inner;
        else
            ++positionals;
    }

    const std::string& typed = words.back();
    if (awaited)
        return valuesOf(*awaited, typed);
    const std::size_t equals = typed.find('=');
    Completions found;
    if (const auto* option = optionWithValue(*command, typed.substr(0, equals)); option && equals != typed.npos) {
        for (const Completion& each : valuesOf(*option, typed.substr(equals + 1)).value_or(Completions()))
            found.push_back({typed.substr(0, equals + 1) + each.word, each.description});
        return found;
    }
    if (!typed.starts_with('-') && !command->commands.empty()) {
        for (const Usage& each : command->commands)
            found.push_back({each.name, each.description});
        return found;
    }
    for (const Usage::Option& option : command->options) {
        if (option.flags.empty() && !typed.starts_with('-')
            && (positionals-- == 0 || std::holds_alternative<std::vector<std::string>*>(option.target)))
            return valuesOf(option, typed);
        for (const std::string& flag : option.flags)
            found.push_back({flag, option.description});
    }
    return found;
}

} // namespace

std::optional<std::vector<Completion>> completions(const Usage& program, std::span<const std::string> words)
{
    std::optional<Completions> found = candidates(program, words);
    if (found)
        std::erase_if(*found, [&](const Completion& each) { return !each.word.starts_with(words.back()); });
    return found;
}

} // namespace passlens
