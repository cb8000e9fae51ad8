#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "engine/gnn/substitute/table.h"
#include "engine/passes/pass.h"

namespace passlens::cli {
namespace {

json::Text passesJson()
{
    const auto option = [](const PassOption& each) {
        return json::Object{{"name", each.name}, {"description", each.description}, {"default", each.defaultValue}};
    };
    const auto pass = [&](const Pass& each) {
        return json::Object{{"name", each.name},
                            {"description", each.description},
                            {"options", json::array(each.options, option)},
                            {"stages", each.stages},
                            {"purpose", each.purpose}};
    };
    const auto site = [](const Site& each) {
        json::Object object{{"site", each.name}};
        return each.substitution ? object.add("operator", each.substitution->operatorName).add("option", each.effect)
                                 : object;
    };
    return json::Object{{"passes", json::array(allPasses(), pass)}, {"sites", json::array(pythonSites(), site)}};
}

void printPasses()
{
    std::string purpose;
    for (const Pass& pass : allPasses()) {
        if (pass.purpose != purpose)
            say(fmt::format("{}# {}", purpose.empty() ? "" : "\n", pass.purpose));
        purpose = pass.purpose;
        say(pass.name);
        say("    " + pass.description);
        if (!pass.stages.empty())
            say("    Runs " + joined(pass.stages) + ".");
        for (const PassOption& option : pass.options)
            say(fmt::format("    {}={}: {}", option.name, option.defaultValue, option.description));
    }
    say("");
    say("Sites of passlens.substitutions(), and the option of substitute-ops that replaces each:");
    for (const Site& site : pythonSites())
        say(fmt::format("    {:<61} {}", site.name, site.effect));
}

} // namespace

Usage passesCommand()
{
    static bool isJson;
    return {"passes", "List the passes and their options", jsonOption(isJson), [] {
                isJson ? printJson(passesJson()) : printPasses();
                return 0;
            }};
}

} // namespace passlens::cli
