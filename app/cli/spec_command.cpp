#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "engine/specs/spec.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/json_text.h"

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
    for (const SpecField& field : spec.kind().fields) {
        const SpecChoice* choice = field.choice(spec.value(field.slot));
        say(fmt::format("  {} = {}{}", field.name, field.text(spec.value(field.slot)),
                        choice && !choice->description.empty() ? " (" + choice->description + ")" : ""));
    }
}

} // namespace

void encodeSpec(const Request& request)
{
    Spec spec;
    const std::size_t chipset = spec.kind().fieldIndex(spec.kind().chipsetField);
    spec.setValue(chipset, spec.kind().fields[chipset].choiceNamed(request.chipset).number);
    for (const std::string_view setting : request.settings) {
        const std::size_t equals = setting.find('=');
        if (equals == std::string_view::npos)
            throw Error("'{}' should have the form FIELD=VALUE", setting);
        spec.set(setting.substr(0, equals), setting.substr(equals + 1));
    }
    saveFile(request.output, spec.encode());
    report(request, spec, request.output);
}

void decodeSpec(const Request& request)
{
    report(request, Spec::open(request.file), request.file);
}

} // namespace passlens::cli
