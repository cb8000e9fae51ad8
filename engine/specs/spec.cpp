#include "engine/specs/spec.h"

#include "engine/formats/open.h"
#include "engine/specs/flatbuffer.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/json_text.h"

#include <algorithm>
#include <charconv>

namespace passlens {
namespace {

std::size_t offsetOf(const SpecField& field, const flatbuffer::TableMap& map)
{
    return field.slot < map.fields.size() ? map.fields[field.slot] : 0;
}

std::vector<std::size_t> unknownSlots(const SpecKind& kind, const flatbuffer::TableMap& map)
{
    std::vector<std::size_t> slots;
    for (std::size_t slot = kind.fields.size(); slot < map.fields.size(); ++slot) {
        if (map.fields[slot] != 0)
            slots.push_back(slot);
    }
    return slots;
}

const SpecKind& kindOf(std::string_view bytes)
{
    for (const SpecKind& kind : specKinds()) {
        if (bytes.size() >= 8 && bytes.substr(4, 4) == kind.identifier)
            return kind;
    }
    if (bytes.starts_with("PK"))
        throw Error("this is a zip archive, such as a model, and not a compile spec");
    if (bytes.starts_with('{'))
        throw Error("this is JSON text, and a compile spec is binary. Make one with `passlens-cli spec encode`");
    throw Error("{}", describeOtherFile(bytes).value_or(fmt::format(
                          "this is not a compile spec, or it is damaged: bytes 4 to 7 should be the identifier {}",
                          joined(specKinds(), " or ", [](const SpecKind& kind) { return kind.identifier; }))));
}

} // namespace

Spec::Spec(const SpecKind& kind)
    : m_kind(&kind)
{
    for (const SpecField& field : kind.fields)
        m_values.push_back(field.defaultValue);
}

Spec Spec::decode(std::string_view bytes)
{
    Spec spec(kindOf(bytes));
    if (bytes.size() > maxFileSize)
        throw Error("a compile spec is at most {} MiB", maxFileSize >> 20);
    const flatbuffer::TableMap map = flatbuffer::mapTable(spec.kind(), bytes);
    for (const SpecField& field : spec.kind().fields) {
        if (const std::size_t offset = offsetOf(field, map))
            spec.m_values[field.slot] = flatbuffer::readField(field, bytes, offset);
    }
    if (!unknownSlots(spec.kind(), map).empty())
        spec.m_newerFile = bytes;
    return spec;
}

Spec Spec::open(const std::filesystem::path& path)
{
    return aboutFile(path, [&] { return decode(readStart(path, maxFileSize + 1)); });
}

void Spec::set(std::string_view fieldName, std::string_view text)
{
    const std::size_t index = kind().fieldIndex(fieldName);
    const SpecField& field = kind().fields[index];
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool isNumber = error == std::errc() && end == text.data() + text.size();
    if (!isNumber && !field.choices.empty())
        number = field.choiceNamed(text).number;
    else if (!isNumber || number < field.min || number > field.max)
        throw Error("{} should be an integer from {} to {}, not '{}'", field.name, field.min, field.max, text);
    m_values[index] = number;
}

bool Spec::canPatch() const
{
    if (m_newerFile.empty())
        return false;
    const flatbuffer::TableMap map = flatbuffer::mapTable(kind(), m_newerFile);
    return std::ranges::all_of(kind().fields, [&](const SpecField& field) {
        return offsetOf(field, map) != 0 || value(field.slot) == field.defaultValue;
    });
}

std::string Spec::encode() const
{
    if (!canPatch())
        return flatbuffer::compile(kind(), json());
    std::string bytes = m_newerFile;
    const flatbuffer::TableMap map = flatbuffer::mapTable(kind(), bytes);
    for (const SpecField& field : kind().fields) {
        if (const std::size_t offset = offsetOf(field, map))
            flatbuffer::writeField(field, bytes, offset, value(field.slot));
    }
    return bytes;
}

std::vector<std::string> Spec::warnings() const
{
    std::vector<std::string> found;
    for (const SpecField& field : kind().fields) {
        if (!field.choices.empty() && !field.choice(value(field.slot)))
            found.push_back(fmt::format("{} {} is unknown to this version of passlens. The number is kept as it is.",
                                        field.name, value(field.slot)));
    }
    if (!m_newerFile.empty()) {
        const std::vector<std::size_t> slots = unknownSlots(kind(), flatbuffer::mapTable(kind(), m_newerFile));
        found.push_back(
            fmt::format("The file has {} from a newer schema (slot {}), which passlens cannot show. {}",
                        counted(slots.size(), "unknown field"),
                        elided(joined(slots, ", ", [](std::size_t slot) { return std::to_string(slot); }), 60),
                        canPatch() ? "An export keeps that data."
                                   : "An export will LOSE that data, since this edit rebuilds the table."));
    }
    return found;
}

std::string Spec::json() const
{
    json::Object options;
    for (const SpecField& field : kind().fields) {
        const std::string text = field.text(value(field.slot));
        const bool isName = field.choice(value(field.slot)) && text != "true" && text != "false";
        options.add(field.name, isName ? json::quoted(text) : text);
    }
    return options.text();
}

std::string Spec::python() const
{
    // The vendor's function takes nothing but a known chipset.
    const std::size_t chipset = kind().fieldIndex(kind().chipsetField);
    Spec plain(kind());
    plain.setValue(chipset, value(chipset));
    const std::string bytes = encode();
    if (const SpecChoice* choice = kind().fields[chipset].choice(value(chipset)); choice && bytes == plain.encode())
        return fmt::format("from {0} import (\n    {1},\n)\n\nspec = {1}(\n    \"{2}\"\n)\n", kind().pythonModule,
                           kind().pythonFunction, choice->name);
    return fmt::format("from executorch.exir.backend.compile_spec_schema import CompileSpec\n\n"
                       "spec = CompileSpec(\"{}\", bytes.fromhex(\"{}\"))\n",
                       kind().key, joined(bytes, "", [](unsigned char byte) { return fmt::format("{:02x}", byte); }));
}

} // namespace passlens
