#include "engine/specs/spec_kind.h"

#include "engine/specs/flatbuffer.h"
#include "engine/support/embedded.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>

namespace passlens {

const std::vector<SpecKind>& specKinds()
{
    static const std::vector<SpecKind> kinds = {
        flatbuffer::described({.key = "enn_compile_options",
                               .title = "Samsung Exynos (ENN)",
                               .chipsetField = "chipset",
                               .pythonModule = "executorch.backends.samsung.serialization.compile_options",
                               .pythonFunction = "gen_samsung_backend_compile_spec",
                               .schema = embeddedFile("enn_options.bfbs")}),
    };
    return kinds;
}

const SpecChoice* SpecField::choice(std::int64_t number) const
{
    const auto found = std::ranges::find(choices, number, &SpecChoice::number);
    return found == choices.end() ? nullptr : &*found;
}

const SpecChoice& SpecField::choiceNamed(std::string_view wanted) const
{
    for (const SpecChoice& each : choices) {
        if (lowerCase(each.name) == lowerCase(trimmed(wanted)))
            return each;
    }
    throw Error("there is no {} '{}'. The known ones are: {}", name, wanted,
                joined(choices, ", ", [](const SpecChoice& each) {
                    return each.description.empty() ? each.name : fmt::format("{} ({})", each.name, each.description);
                }));
}

std::string SpecField::text(std::int64_t number) const
{
    return choice(number) ? choice(number)->name : std::to_string(number);
}

std::size_t SpecKind::fieldIndex(std::string_view name) const
{
    const auto found = std::ranges::find(fields, name, &SpecField::name);
    if (found == fields.end())
        throw Error("{} has no field '{}'. Its fields are: {}", key, name,
                    joined(fields, ", ", [](const SpecField& field) { return field.name; }));
    return found - fields.begin();
}

} // namespace passlens
