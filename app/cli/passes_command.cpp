#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/passes/pass.h"
#include "engine/support/json_text.h"

#include <fmt/core.h>

namespace passlens::cli {
namespace {

std::string optionJson(const PassOption& option)
{
    return json::Object()
        .addString("name", option.name)
        .addString("description", option.description)
        .addBool("default", option.defaultValue)
        .text();
}

std::string passJson(const Pass& pass)
{
    return json::Object()
        .addString("name", pass.name)
        .addString("description", pass.description)
        .add("options", json::array(pass.options, optionJson))
        .add("stages", json::array(pass.stages, json::quoted))
        .text();
}

} // namespace

void passes(const Request& request)
{
    if (request.json)
        return fmt::print("{}\n", json::Object("passes", json::array(allPasses(), passJson)).text());
    for (const Pass& pass : allPasses()) {
        say(pass.name);
        say("    " + pass.description);
        if (!pass.stages.empty())
            say("    Runs " + joined(pass.stages) + ".");
        for (const PassOption& option : pass.options)
            say(fmt::format("    {}={}: {}", option.name, option.defaultValue, option.description));
    }
}

} // namespace passlens::cli
