#include "engine/specs/spec_kind.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <bit>

namespace passlens {
namespace {

const SpecChoice* findChoice(const SpecField& field, std::string_view wanted)
{
    const auto found = std::ranges::find(field.choices, lowerCase(trimmed(wanted)),
                                         [](const SpecChoice& each) { return lowerCase(each.name); });
    return found == field.choices.end() ? nullptr : &*found;
}

std::string choiceList(const std::vector<SpecChoice>& choices)
{
    return joined(choices, ", ", [](const SpecChoice& each) {
        return each.description.empty() ? each.name : fmt::format("{} ({})", each.name, each.description);
    });
}

} // namespace

const SpecKind& specKindFor(std::string_view chipset)
{
    for (const SpecKind& kind : specKinds()) {
        if (findChoice(kind.fields[kind.fieldIndex(kind.chipsetField)], chipset))
            return kind;
    }
    throw Error("there is no chipset '{}'. {}", chipset, joined(specKinds(), ". ", [](const SpecKind& kind) {
                    return fmt::format("{}'s are: {}", kind.vendor, choiceList(kind.chipsets()));
                }));
}

const SpecChoice* SpecField::choice(std::int64_t number) const
{
    const auto found = std::ranges::find(choices, number, &SpecChoice::number);
    return found == choices.end() ? nullptr : &*found;
}

const SpecChoice& SpecField::choiceNamed(std::string_view wanted) const
{
    if (const SpecChoice* found = findChoice(*this, wanted))
        return *found;
    throw Error("there is no {} '{}'. The known ones are: {}", path, wanted, choiceList(choices));
}

std::string SpecField::text(std::int64_t number) const
{
    if (type == Type::Real && size == sizeof(float))
        return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(number)));
    if (type == Type::Real)
        return fmt::format("{}", std::bit_cast<double>(number));
    if (const SpecChoice* known = choice(number))
        return known->name;
    return min < 0 ? std::to_string(number) : std::to_string(static_cast<std::uint64_t>(number));
}

std::int64_t SpecField::parse(std::string_view text) const
{
    if (type == Type::Real) {
        if (const auto number = numberIn<float>(text); number && size == sizeof *number)
            return std::bit_cast<std::uint32_t>(*number);
        if (const auto number = numberIn<double>(text); number && size == sizeof *number)
            return std::bit_cast<std::int64_t>(*number);
        throw Error("{} should be a number that fits {} bits, not '{}'", path, 8 * size, text);
    }
    const std::optional<std::int64_t> number = numberIn<std::int64_t>(text);
    if (!number && !choices.empty())
        return choiceNamed(text).number;
    if (!number || number < min || number > max)
        throw Error("{} should be an integer from {} to {}, not '{}'", path, min, max, text);
    return *number;
}

std::size_t SpecKind::fieldIndex(std::string_view path) const
{
    const auto found = std::ranges::find(fields, path, &SpecField::path);
    if (found == fields.end())
        throw Error("{} has no field '{}'. Its fields are: {}", key, path,
                    joined(fields, ", ", [](const SpecField& field) { return field.path; }));
    return found - fields.begin();
}

std::vector<SpecChoice> SpecKind::chipsets() const
{
    const SpecField& field = fields[fieldIndex(chipsetField)];
    std::vector<SpecChoice> found = field.choices;
    std::erase_if(found, [&](const SpecChoice& each) { return each.number == field.defaultValue; });
    std::ranges::sort(found, {}, &SpecChoice::name);
    return found;
}

} // namespace passlens
