#include "engine/specs/spec_value.h"

namespace passlens {
namespace {

void addEntries(const SpecKind& kind, const SpecEntry& parent, std::size_t depth, std::vector<SpecEntry>& entries)
{
    const bool isList = parent.field->type == SpecField::Type::List;
    for (std::size_t i = 0; i < parent.value->items.size(); ++i) {
        const std::size_t index = parent.field->children[isList ? 0 : i];
        const SpecField& field = kind.fields[index];
        const SpecEntry entry{childPath(parent.path, isList ? std::to_string(i) : field.name), depth, index, &field,
                              &parent.value->items[i]};
        entries.push_back(entry);
        addEntries(kind, entry, depth + 1, entries);
    }
}

} // namespace

std::string SpecEntry::text() const
{
    if (!value->isSet)
        return "null";
    if (hasItems())
        return field->type == SpecField::Type::Table ? "{}" : "[]";
    return field->isNumber() ? field->text(value->number) : value->text;
}

std::vector<SpecEntry> entriesOf(const SpecKind& kind, const SpecValue& root)
{
    std::vector<SpecEntry> entries;
    addEntries(kind, {.field = &kind.root, .value = &root}, 0, entries);
    return entries;
}

json::Text jsonOf(const SpecKind& kind, const SpecField& field, const SpecValue& value)
{
    if (field.type == SpecField::Type::Text)
        return value.text;
    if (field.type == SpecField::Type::List)
        return json::array(value.items,
                           [&](const SpecValue& item) { return jsonOf(kind, kind.fields[field.children[0]], item); });
    if (field.isNumber()) {
        const std::string text = field.text(value.number);
        const bool isName = field.choice(value.number) || text.ends_with("inf") || text.ends_with("nan");
        return isName && text != "true" && text != "false" ? text : json::Text::verbatim(text);
    }
    json::Object table;
    for (std::size_t slot = 0; slot < value.items.size(); ++slot) {
        if (const SpecField& child = kind.fields[field.children[slot]]; value.items[slot].isSet)
            table.add(child.name, jsonOf(kind, child, value.items[slot]));
    }
    return table;
}

std::string childPath(std::string_view parent, std::string_view name)
{
    return std::string(parent).append(parent.empty() ? "" : ".").append(name);
}

} // namespace passlens
