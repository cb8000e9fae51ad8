#include "engine/specs/spec.h"

#include "engine/specs/flatbuffer.h"
#include "engine/specs/reading.h"
#include "engine/support/error.h"
#include "engine/support/file_kinds.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <algorithm>
#include <array>

namespace passlens {
namespace {

/// Without an identifier, it takes bytes that verify and have a place for the chipset.
bool isOfKind(std::string_view bytes, const SpecKind& kind)
{
    if (!kind.identifier.empty())
        return bytes.size() >= 8 && bytes.substr(4, 4) == kind.identifier;
    try {
        const Spec spec = Spec::decode(bytes, kind);
        const std::vector<SpecEntry> entries = spec.entries();
        return std::ranges::find(entries, kind.chipsetField, &SpecEntry::path) != entries.end();
    } catch (const Error&) {
        return false;
    }
}

const SpecKind* kindOf(std::string_view bytes)
{
    const auto found = std::ranges::find_if(specKinds(), [&](const SpecKind& kind) { return isOfKind(bytes, kind); });
    return found == specKinds().end() ? nullptr : &*found;
}

} // namespace

Spec Spec::decode(std::string_view bytes)
{
    if (const SpecKind* kind = kindOf(bytes))
        return decode(bytes, *kind);
    if (bytes.starts_with("PK"))
        throw Error("this is a zip archive, such as a model, and not a compile spec");
    if (bytes.starts_with('{'))
        throw Error("this is JSON text, and a compile spec is binary. Make one with `passlens-cli spec encode`");
    const std::string marks = joined(specKinds(), ", and ", [](const SpecKind& kind) {
        return kind.identifier.empty()
                   ? fmt::format("it does not verify as {}'s", kind.vendor)
                   : fmt::format("bytes 4 to 7 are not {}'s identifier {}", kind.vendor, kind.identifier);
    });
    throw Error("{}", describeOtherFile(bytes).value_or("this is not a compile spec, or it is damaged: " + marks));
}

Spec Spec::decode(std::string_view bytes, const SpecKind& kind)
{
    if (bytes.size() > maxFileSize)
        throw Error("a compile spec is at most {} MiB", maxFileSize >> 20);

    // Nothing in the bytes names their layout, so it is the one that fits best.
    Spec spec(kind);
    std::optional<SpecReading> best;
    std::string failure;
    for (std::size_t i = 0; i <= kind.earlierLayouts.size() && (!best || best->oddities > 0); ++i) {
        const SpecKind& layout = i == 0 ? kind : kind.earlierLayouts[i - 1];
        try {
            if (SpecReading reading = readSpec(layout, bytes); !best || reading.oddities < best->oddities) {
                best = std::move(reading);
                spec.m_kind = &layout;
            }
        } catch (const Error& error) {
            failure = i == 0 ? error.what() : failure;
        }
    }
    if (!best)
        throw Error("{}", failure);
    spec.m_root = std::move(best->root);
    if (!best->unknownFields.empty())
        spec.m_newerFile = bytes;
    return spec;
}

Spec Spec::open(const std::filesystem::path& path)
{
    return aboutFile(path, [&] { return decode(readStart(path, maxFileSize + 1)); });
}

const SpecKind* Spec::kindOfFile(const std::filesystem::path& path)
{
    try {
        return kindOf(readStart(path, maxFileSize + 1));
    } catch (const Error&) {
        return nullptr;
    }
}

std::int64_t Spec::value(std::size_t field) const
{
    const std::vector<SpecEntry> all = entries();
    const auto found = std::ranges::find(all, field, &SpecEntry::index);
    return found == all.end() ? kind().fields[field].defaultValue : found->value->number;
}

std::string Spec::chipset() const
{
    const std::size_t index = kind().fieldIndex(kind().chipsetField);
    const std::int64_t number = value(index);
    return number == kind().fields[index].defaultValue ? "" : kind().fields[index].text(number);
}

std::vector<std::string> Spec::chipsets() const
{
    std::vector<std::string> found;
    for (const SpecEntry& entry : entries()) {
        if (entry.path.ends_with(kind().chipsetField) && entry.value->number != entry.field->defaultValue
            && std::ranges::count(found, entry.text()) == 0)
            found.push_back(entry.text());
    }
    return found;
}

std::optional<std::string> Spec::patched() const
{
    if (m_newerFile.empty())
        return std::nullopt;
    std::string bytes = m_newerFile;
    const std::map<std::string, std::size_t> offsets = readSpec(kind(), bytes).offsets;
    for (const SpecEntry& entry : entries()) {
        const auto found = offsets.find(entry.path);
        for (std::size_t i = 0; found != offsets.end() && i < entry.field->size; ++i)
            bytes[found->second + i] = static_cast<char>(entry.value->number >> (8 * i));
    }
    try {
        return readSpec(kind(), bytes).root == m_root ? std::optional(bytes) : std::nullopt;
    } catch (const Error&) { // a number shared its bytes with an offset
        return std::nullopt;
    }
}

std::string Spec::encode() const
{
    std::optional<std::string> bytes = patched();
    return bytes ? std::move(*bytes) : flatbuffer::compile(kind(), json());
}

std::vector<std::string> Spec::warnings() const
{
    std::vector<std::string> found;
    if (!kind().writtenBy.empty())
        found.push_back(fmt::format("This spec has the layout of {}, which other versions misread. An export keeps it.",
                                    kind().writtenBy));
    for (const SpecEntry& entry : entries()) {
        if (!entry.field->choices.empty() && !entry.field->choice(entry.value->number))
            found.push_back(fmt::format("{} {} is unknown to this version of passlens. The number is kept as it is.",
                                        entry.path, entry.text()));
    }
    if (!m_newerFile.empty()) {
        const std::vector<std::string> unknown = readSpec(kind(), m_newerFile).unknownFields;
        found.push_back(fmt::format("The file has {} from a newer schema ({}), which passlens cannot show. {}",
                                    counted(unknown.size(), "unknown field"), elided(joined(unknown), 100),
                                    patched() ? "An export keeps that data."
                                              : "An export will LOSE that data, since this edit rebuilds the table."));
    }
    return found;
}

std::string Spec::python() const
{
    const std::string bytes = encode();
    const std::size_t index = kind().fieldIndex(kind().chipsetField);
    const SpecChoice* chip = kind().fields[index].choice(value(index));
    // A generator that derives options from the chipset cannot do without one.
    const bool isCallable = chip && (kind().consequences.empty() || !chipset().empty());
    for (const SpecRecipe& recipe : isCallable ? kind().recipes : std::vector<SpecRecipe>()) {
        Spec made(kind());
        made.set(kind().chipsetField, chip->name);
        if (!recipe.setting.empty())
            made.set(recipe.setting);
        std::array<std::string, 2> values;
        for (std::size_t i = 0; i < recipe.fields.size(); ++i) {
            const std::size_t field = kind().fieldIndex(recipe.fields[i]);
            made.set(recipe.fields[i], values.at(i) = kind().fields[field].text(value(field)));
        }
        const auto isNamed = [](const std::string& text) { return !numberIn<std::int64_t>(text); };
        if (made.encode() == bytes && std::ranges::all_of(values, isNamed))
            return fmt::format(fmt::runtime(recipe.code), chip->name, values[0], values[1]);
    }
    return fmt::format("from executorch.exir.backend.compile_spec_schema import CompileSpec\n\n"
                       "spec = CompileSpec(\"{}\", bytes.fromhex(\"{}\"))\n",
                       kind().key, hexText(bytes));
}

std::string hexText(std::string_view bytes)
{
    return joined(bytes, "", [](unsigned char byte) { return fmt::format("{:02x}", byte); });
}

} // namespace passlens
