#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "engine/specs/spec.h"
#include "engine/support/files.h"
#include "engine/support/json_text.h"

#include <fmt/format.h>

namespace passlens::cli {
namespace {

void printSpec(const Spec& spec, const std::string& file, bool isJson)
{
    const std::vector<std::string> warnings = spec.warnings();
    for (const std::string& warning : warnings)
        complain(fmt::format("warning: {}: {}", file, warning));
    if (isJson)
        return printJson(json::Object{
            {"key", spec.kind().key}, {"options", json::Text::verbatim(spec.json())}, {"warnings", warnings}});
    say(fmt::format("{}: {}", file, spec.kind().key));
    for (const SpecEntry& entry : spec.entries()) {
        if (!entry.value->isSet || !entry.value->items.empty())
            continue;
        const SpecChoice* choice = entry.field->choice(entry.value->number);
        say(fmt::format("  {} = {}{}", entry.path,
                        entry.field->type == SpecField::Type::Text ? json::quoted(entry.text()) : entry.text(),
                        choice && !choice->description.empty() ? " (" + choice->description + ")" : ""));
    }
}

} // namespace

Usage specCommand()
{
    static std::string chipset;
    static std::vector<std::string> settings;
    static std::string file;
    static bool isJson;
    const Usage::Options toEncode = {
        {{"--chipset"}, "NAME", "Such as E9965 or SM8650, in any case", &chipset, true},
        {{"--set"}, "FIELD=VALUE", "Set a field, by a path like soc_info.htp_info.htp_arch", &settings},
        {{"-o", "--output"}, "OUT.eeto", "The file to write", &file, true}};
    const auto encode = [] {
        Spec spec = Spec::forChipset(chipset);
        for (const std::string& setting : settings)
            spec.set(setting);
        saveFile(file, spec.encode());
        printSpec(spec, file, isJson);
        return 0;
    };
    const Usage::Options toDecode = {{{}, "FILE", "A spec of Samsung or Qualcomm", &file, true}};
    const auto decode = [] {
        printSpec(Spec::open(file), file, isJson);
        return 0;
    };
    return {.name = "spec",
            .description = "Write or read a compile spec",
            .commands = {{"encode", "Write the compile spec for a chipset", toEncode + jsonOption(isJson), encode},
                         {"decode", "Show the options in a compile spec", toDecode + jsonOption(isJson), decode}}};
}

} // namespace passlens::cli
