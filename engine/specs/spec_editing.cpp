// The members of Spec that make and change values.

#include "engine/specs/reading.h"
#include "engine/specs/spec.h"
#include "engine/support/error.h"
#include "engine/support/json.h"
#include "engine/support/text.h"

#include <algorithm>
#include <utility>

namespace passlens {
namespace {

/// With the schema's defaults, and with every part that the vendor's reader insists on.
SpecValue newValue(const SpecKind& kind, const SpecField& field)
{
    SpecValue value{true, field.defaultValue};
    if (field.type == SpecField::Type::Table) {
        for (const std::size_t child : field.children)
            value.items.push_back(kind.fields[child].isRemovable ? SpecValue() : newValue(kind, kind.fields[child]));
    }
    return value;
}

std::pair<std::string_view, std::string_view> splitSetting(std::string_view setting)
{
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos)
        throw Error("'{}' should have the form FIELD=VALUE", setting);
    return {setting.substr(0, equals), setting.substr(equals + 1)};
}

} // namespace

Spec::Spec(const SpecKind& kind)
    : m_kind(&kind)
    , m_root(newValue(kind, kind.root))
{
    applyConsequences("={}");
}

Spec Spec::forChipset(std::string_view name)
{
    Spec spec(specKindFor(name));
    spec.set(spec.kind().chipsetField, name);
    return spec;
}

void Spec::set(std::string_view setting)
{
    const auto [path, text] = splitSetting(setting);
    set(path, text);
}

void Spec::set(std::string_view path, std::string_view text)
{
    Spec edited = *this;
    edited.assign(path, text);
    adopt(std::move(edited));
}

void Spec::addItem(std::string_view list)
{
    Spec edited = *this;
    edited.reach(childPath(list, std::to_string(edited.reach(list).value->items.size())));
    adopt(std::move(edited));
}

void Spec::adopt(Spec edited)
{
    const std::string bytes = edited.encode();
    if (bytes.size() > maxFileSize)
        throw Error("a compile spec is at most {} MiB", maxFileSize >> 20);
    readSpec(kind(), bytes);
    *this = std::move(edited);
}

void Spec::removeItem(std::string_view path)
{
    const std::size_t dot = path.rfind('.');
    std::vector<SpecValue>& items = reach(path.substr(0, dot)).value->items;
    items.erase(items.begin() + std::stoi(std::string(path.substr(dot + 1))));
}

Spec::Place Spec::reach(std::string_view path)
{
    Place place{&kind().root, &m_root};
    std::string walked;
    for (const std::string_view name : split(path, '.')) {
        const SpecField& parent = *place.field;
        const std::string owner = walked.empty() ? kind().key : walked;
        if (parent.children.empty())
            throw Error("{} has no fields, so there is no '{}'", owner, path);
        if (!place.value->isSet)
            assign(walked, parent.type == SpecField::Type::List ? "[]" : "{}");
        std::vector<SpecValue>& items = place.value->items;
        if (parent.type == SpecField::Type::List) {
            const SpecField& item = kind().fields[parent.children[0]];
            const SpecField positions{
                .path = "a position in " + owner, .type = SpecField::Type::Integer, .max = std::ssize(items)};
            const auto position = static_cast<std::size_t>(positions.parse(name));
            if (position == items.size())
                items.push_back(newValue(kind(), item));
            place = {&item, &items[position]};
        } else {
            const auto nameOf = [this](std::size_t index) { return kind().fields[index].name; };
            const auto found = std::ranges::find(parent.children, name, nameOf);
            if (found == parent.children.end())
                throw Error("{} has no field '{}'. Its fields are: {}", owner, name,
                            joined(parent.children, ", ", nameOf));
            place = {&kind().fields[*found], &items[found - parent.children.begin()]};
        }
        walked = childPath(walked, name);
    }
    return place;
}

void Spec::assign(std::string_view path, std::string_view text)
{
    const auto [field, value] = reach(path);
    const std::string_view empty = field->type == SpecField::Type::Table ? "{}" : "[]";
    if (field->isNumber()) {
        if (const std::int64_t number = field->parse(text); std::exchange(value->number, number) != number)
            applyConsequences(fmt::format("{}={}", path, field->text(number)));
    } else if (field->type == SpecField::Type::Text) {
        if (!json::isUtf8(text))
            throw Error("{} should be UTF-8 text", path);
        *value = {.isSet = true, .text = std::string(text)};
    } else if (text == "null" && field->isRemovable) {
        *value = {};
    } else if (text != empty) {
        throw Error("{} takes {}{}, not '{}'. To set what is in it, add a dot and a {}", path, empty,
                    field->isRemovable ? " or null" : "", text, empty == "{}" ? "field's name" : "position");
    } else if (!value->isSet || field->type == SpecField::Type::List) {
        *value = newValue(kind(), *field);
        applyConsequences(fmt::format("{}={}", path, text));
    }
}

void Spec::applyConsequences(std::string_view setting)
{
    // A chipset in a list of targets has the same consequences there as the first one has at the root.
    const std::size_t chipset = setting.substr(0, setting.find('=')).rfind(kind().chipsetField);
    const std::string prefix(setting.substr(0, chipset == std::string_view::npos ? 0 : chipset));
    setting.remove_prefix(prefix.size());
    for (const std::string_view row : split(kind().consequences, '\n')) {
        if (!row.starts_with(std::string(setting) + '\t'))
            continue;
        for (const std::string_view each : split(trimmed(row.substr(setting.size())), '\t')) {
            const auto [path, text] = splitSetting(each);
            // An earlier layout lacks some fields, and cannot do without some that are removable now.
            const auto field = std::ranges::find(kind().fields, path, &SpecField::path);
            if (field != kind().fields.end() && (text != "null" || field->isRemovable))
                assign(prefix + std::string(path), text);
        }
    }
}

} // namespace passlens
