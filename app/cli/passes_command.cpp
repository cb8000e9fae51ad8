#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/passes/pass.h"
#include "engine/passes/substitute/table.h"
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

std::string sitesJson()
{
    std::vector<std::string> sites;
    for (const Substitution& entry : substitutions()) {
        for (const std::string_view site : entry.sites) {
            sites.push_back(json::Object()
                                .addString("site", site)
                                .addString("operator", entry.operatorName)
                                .addString("option", entry.option)
                                .text());
        }
    }
    for (const PythonSite& entry : pythonSites())
        sites.push_back(json::Object().addString("site", entry.site).text());
    return "[" + joined(sites) + "]";
}

void printSites()
{
    say("");
    say("Sites of passlens.substitutions(), and the option of substitute-ops that replaces each:");
    for (const Substitution& entry : substitutions()) {
        for (const std::string_view site : entry.sites)
            say(fmt::format("    {:<61} {}", site, entry.option));
    }
    for (const PythonSite& entry : pythonSites())
        say(fmt::format("    {:<61} ({})", entry.site, entry.effect));
}

} // namespace

void passes(const Request& request)
{
    if (request.json)
        return fmt::print("{}\n",
                          json::Object("passes", json::array(allPasses(), passJson)).add("sites", sitesJson()).text());
    for (const Pass& pass : allPasses()) {
        say(pass.name);
        say("    " + pass.description);
        if (!pass.stages.empty())
            say("    Runs " + joined(pass.stages) + ".");
        for (const PassOption& option : pass.options)
            say(fmt::format("    {}={}: {}", option.name, option.defaultValue, option.description));
    }
    printSites();
}

} // namespace passlens::cli
