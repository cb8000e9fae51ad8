#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/specs/spec.h"
#include "engine/support/files.h"
#include "engine/support/json_text.h"

#include <fmt/core.h>

namespace passlens::cli {
namespace {

void report(const Request& request, const Spec& spec, const std::string& file)
{
    const std::vector<std::string> warnings = spec.warnings();
    for (const std::string& warning : warnings)
        complain(fmt::format("warning: {}: {}", file, warning));
    if (request.json) {
        json::Object object("key", json::quoted(spec.kind().key));
        return fmt::print(
            "{}\n", object.add("options", spec.json()).add("warnings", json::array(warnings, json::quoted)).text());
    }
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

void encodeSpec(const Request& request)
{
    Spec spec = Spec::forChipset(request.chipset);
    for (const std::string& setting : request.settings)
        spec.set(setting);
    saveFile(request.output, spec.encode());
    report(request, spec, request.output);
}

void decodeSpec(const Request& request)
{
    report(request, Spec::open(request.file), request.file);
}

} // namespace passlens::cli
