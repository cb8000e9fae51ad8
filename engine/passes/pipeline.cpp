#include "engine/passes/pipeline.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {
namespace {

bool parseSwitch(std::string_view setting, std::string_view value)
{
    const std::string word = lowerCase(trimmed(value));
    if (word == "true" || word == "on" || word == "yes" || word == "1")
        return true;
    if (word == "false" || word == "off" || word == "no" || word == "0")
        return false;
    throw Error("'{}': the value should be true or false", setting);
}

void expand(const Pass& pass, std::vector<const Pass*>& found)
{
    if (pass.run)
        found.push_back(&pass);
    for (const std::string& name : pass.stages)
        expand(passNamed(name), found);
}

void applySetting(std::string_view setting, Pipeline& pipeline)
{
    const std::size_t dot = setting.find('.');
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos || dot > equals)
        throw Error("'{}' should have the form PASS.OPTION=VALUE", setting);
    const Pass& named = passNamed(setting.substr(0, dot));
    const std::string option(setting.substr(dot + 1, equals - dot - 1));

    // A pipeline's options are those of its passes.
    std::vector<const Pass*> owners;
    expand(named, owners);
    const std::vector<const Pass*> running = pipeline.expanded();
    std::vector<std::string> known;
    for (const Pass* owner : owners) {
        for (const PassOption& each : owner->options) {
            known.push_back(each.name);
            if (each.name != option)
                continue;
            if (std::ranges::find(running, owner) == running.end())
                throw Error("'{}' has no effect, since {} is not among the passes", setting, named.name);
            pipeline.options[owner->name][option] = parseSwitch(setting, setting.substr(equals + 1));
            return;
        }
    }
    throw Error("{} has no option '{}'. Its options are: {}", named.name, option,
                known.empty() ? "none" : joined(known));
}

} // namespace

const Pass& passNamed(std::string_view name)
{
    const auto found = std::ranges::find(allPasses(), name, &Pass::name);
    if (found == allPasses().end())
        throw Error("there is no pass '{}'. The passes are: {}", name,
                    joined(allPasses(), ", ", [](const Pass& pass) { return pass.name; }));
    return *found;
}

Pipeline Pipeline::parse(const std::vector<std::string>& passes, const std::vector<std::string>& settings)
{
    Pipeline pipeline;
    for (const std::string& name : passes) {
        if (!trimmed(name).empty())
            pipeline.passes.push_back(passNamed(trimmed(name)).name);
    }
    for (const std::string& setting : settings)
        applySetting(setting, pipeline);
    return pipeline;
}

std::vector<const Pass*> Pipeline::expanded() const
{
    std::vector<const Pass*> found;
    for (const std::string& name : passes)
        expand(passNamed(name), found);
    return found;
}

PassOptions Pipeline::optionsOf(const Pass& pass) const
{
    const auto set = options.find(pass.name);
    PassOptions result = set == options.end() ? PassOptions() : set->second;
    for (const PassOption& option : pass.options)
        result.try_emplace(option.name, option.defaultValue);
    return result;
}

Timeline Pipeline::run(Program program, const Progress& progress) const
{
    const std::filesystem::path path = program.source ? program.source->path : std::filesystem::path();
    return aboutFile(path, [&] {
        Rewriter rewriter(std::move(program), progress);
        for (const Pass* pass : expanded()) {
            rewriter.beginPass(pass->name);
            try {
                pass->run(rewriter, optionsOf(*pass));
            } catch (const std::overflow_error& error) { // a pass would take an Error for a reason to decline
                throw Error("{}", error.what());
            }
        }
        return std::move(rewriter).finish();
    });
}

} // namespace passlens
