#include "engine/specs/flatbuffer.h"

#include "engine/specs/spec_value.h"
#include "engine/support/text.h"

#include <flatbuffers/idl.h>
#include <flatbuffers/reflection.h>

#include <algorithm>
#include <bit>

namespace passlens::flatbuffer {
namespace {

using Type = SpecField::Type;

const std::uint8_t* bytesOf(std::string_view text)
{
    return reinterpret_cast<const std::uint8_t*>(text.data());
}

const reflection::Schema& schemaOf(const SpecKind& kind)
{
    return *reflection::GetSchema(kind.schema.data());
}

const reflection::Object& rootOf(const SpecKind& kind)
{
    return *schemaOf(kind).objects()->LookupByKey(kind.rootTable.c_str());
}

template <typename Described>
std::string documentation(const Described& item)
{
    if (!item.documentation())
        return {};
    return joined(*item.documentation(), " ", [](const auto* line) { return trimmed(line->c_str()); });
}

void describeInteger(const SpecKind& kind, reflection::BaseType type, int enumIndex, SpecField& field)
{
    const bool isSigned =
        type == reflection::Byte || type == reflection::Short || type == reflection::Int || type == reflection::Long;
    const std::size_t bits = std::min<std::size_t>(8 * field.size - (isSigned ? 1 : 0), 63);
    field.max = static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1);
    field.min = isSigned ? -field.max - 1 : 0;
    if (type == reflection::Bool)
        field.choices = {{"false", 0}, {"true", 1}};
    if (enumIndex >= 0) {
        for (const reflection::EnumVal* value : *schemaOf(kind).enums()->Get(enumIndex)->values())
            field.choices.push_back({value->name()->str(), value->value(), documentation(*value)});
    }
}

std::vector<std::size_t> describeTable(SpecKind& kind, const reflection::Object& table, const std::string& path);

/// Adds `field`, which is `source` or its items, and whatever it holds. Gives its position.
std::size_t describe(SpecKind& kind, SpecField field, const reflection::Field& source, reflection::BaseType type)
{
    constexpr std::size_t longestPath = 500;
    const std::size_t index = kind.fields.size();
    kind.fields.emplace_back();
    const int typeIndex = source.type()->index();
    const reflection::Object* table = type == reflection::Obj ? schemaOf(kind).objects()->Get(typeIndex) : nullptr;
    if (type >= reflection::Union || type == reflection::UType || (table && table->is_struct()) || source.deprecated()
        || field.path.size() > longestPath)
        throw std::logic_error("a spec cannot have a field like " + field.path);

    field.size = flatbuffers::GetTypeSize(type);
    if (table) {
        field.children = describeTable(kind, *table, field.path);
    } else if (type == reflection::Vector) {
        field.type = Type::List;
        field.children = {
            describe(kind, {.path = field.path, .description = field.description}, source, source.type()->element())};
    } else if (type == reflection::String) {
        field.type = Type::Text;
    } else if (flatbuffers::IsFloat(type)) {
        field.type = Type::Real;
        field.defaultValue = type == reflection::Float
                                 ? std::bit_cast<std::uint32_t>(static_cast<float>(source.default_real()))
                                 : std::bit_cast<std::int64_t>(source.default_real());
    } else {
        field.type = Type::Integer;
        field.defaultValue = source.default_integer();
        describeInteger(kind, type, typeIndex, field);
    }
    kind.fields[index] = std::move(field);
    return index;
}

std::vector<std::size_t> describeTable(SpecKind& kind, const reflection::Object& table, const std::string& path)
{
    std::vector<const reflection::Field*> sources(table.fields()->begin(), table.fields()->end());
    std::ranges::sort(sources, {}, &reflection::Field::id);
    std::vector<std::size_t> children;
    for (const reflection::Field* source : sources) {
        SpecField field{source->name()->str(), childPath(path, source->name()->str()), documentation(*source)};
        field.isRemovable = source->attributes() && source->attributes()->LookupByKey("removable");
        children.push_back(describe(kind, std::move(field), *source, source->type()->base_type()));
    }
    return children;
}

SpecKind withRoot(SpecKind kind, const std::string& rootTable)
{
    kind.rootTable = rootTable;
    kind.identifier = flatbuffers::GetString(schemaOf(kind).file_ident());
    kind.extension = flatbuffers::GetString(schemaOf(kind).file_ext());
    kind.root.children = describeTable(kind, rootOf(kind), "");
    return kind;
}

} // namespace

SpecKind described(SpecKind kind)
{
    SpecKind current = withRoot(kind, schemaOf(kind).root_table()->name()->str());
    kind.recipes.clear();
    for (const std::string& root : kind.earlierRoots) {
        SpecKind& earlier = current.earlierLayouts.emplace_back(withRoot(kind, root));
        earlier.writtenBy = documentation(rootOf(earlier));
        for (SpecField& field : earlier.fields) {
            const auto same = std::ranges::find(current.fields, field.path, &SpecField::path);
            if (same != current.fields.end())
                field.description = same->description;
        }
    }
    return current;
}

std::string compile(const SpecKind& kind, const std::string& json)
{
    flatbuffers::Parser parser;
    if (!parser.Deserialize(bytesOf(kind.schema), kind.schema.size()) || !parser.SetRootType(kind.rootTable.c_str())
        || !parser.Parse(json.c_str()))
        throw std::logic_error("cannot compile a spec: " + parser.error_);
    return {reinterpret_cast<const char*>(parser.builder_.GetBufferPointer()), parser.builder_.GetSize()};
}

bool verify(const SpecKind& kind, std::string_view bytes)
{
    return flatbuffers::Verify(schemaOf(kind), rootOf(kind), bytesOf(bytes), bytes.size());
}

} // namespace passlens::flatbuffer
