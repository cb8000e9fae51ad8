#include "engine/specs/flatbuffer.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

#include <flatbuffers/idl.h>
#include <flatbuffers/reflection.h>

#include <algorithm>

namespace passlens::flatbuffer {
namespace {

const std::uint8_t* bytesOf(std::string_view text)
{
    return reinterpret_cast<const std::uint8_t*>(text.data());
}

template <typename Described>
std::string documentation(const Described& item)
{
    if (!item.documentation())
        return {};
    return joined(*item.documentation(), " ", [](const auto* line) { return trimmed(line->c_str()); });
}

SpecField describe(const reflection::Schema& schema, const reflection::Field& source)
{
    const reflection::BaseType type = source.type()->base_type();
    if (!flatbuffers::IsInteger(type))
        throw std::logic_error("a spec's field must be an integer, an enum or a bool: " + source.name()->str());

    SpecField field{source.name()->str(), documentation(source), {}, source.default_integer()};
    field.size = flatbuffers::GetTypeSize(type);
    field.slot = source.id();
    const bool isSigned =
        type == reflection::Byte || type == reflection::Short || type == reflection::Int || type == reflection::Long;
    const std::size_t bits = std::min<std::size_t>(8 * field.size - (isSigned ? 1 : 0), 63);
    field.max = static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1);
    field.min = isSigned ? -field.max - 1 : 0;

    if (type == reflection::Bool)
        field.choices = {{"false", 0}, {"true", 1}};
    if (source.type()->index() >= 0) {
        for (const reflection::EnumVal* value : *schema.enums()->Get(source.type()->index())->values())
            field.choices.push_back({value->name()->str(), value->value(), documentation(*value)});
    }
    return field;
}

} // namespace

SpecKind described(SpecKind kind)
{
    const reflection::Schema& schema = *reflection::GetSchema(kind.schema.data());
    kind.rootTable = schema.root_table()->name()->str();
    kind.identifier = flatbuffers::GetString(schema.file_ident());
    kind.extension = flatbuffers::GetString(schema.file_ext());
    for (const reflection::Field* field : *schema.root_table()->fields())
        kind.fields.push_back(describe(schema, *field));
    std::ranges::sort(kind.fields, {}, &SpecField::slot);
    return kind;
}

std::string compile(const SpecKind& kind, const std::string& json)
{
    flatbuffers::Parser parser;
    if (!parser.Deserialize(bytesOf(kind.schema), kind.schema.size()) || !parser.Parse(json.c_str()))
        throw std::logic_error("cannot compile a spec: " + parser.error_);
    return {reinterpret_cast<const char*>(parser.builder_.GetBufferPointer()), parser.builder_.GetSize()};
}

TableMap mapTable(const SpecKind& kind, std::string_view bytes)
{
    const reflection::Schema& schema = *reflection::GetSchema(kind.schema.data());
    const auto require = [](bool holds) {
        if (!holds)
            throw Error("the spec is damaged or cut short: its offsets do not fit the file");
    };
    const auto number = [&]<typename T>(T, std::size_t offset) {
        return flatbuffers::ReadScalar<T>(bytes.data() + offset);
    };
    constexpr std::size_t header = 8;
    require(bytes.size() > header && number(std::uint32_t(), 0) >= header && number(std::uint32_t(), 0) < bytes.size());
    require(flatbuffers::Verify(schema, *schema.root_table(), bytesOf(bytes), bytes.size()));

    // The verifier only keeps reads inside the buffer. These checks also keep the parts from overlapping.
    TableMap map{number(std::uint32_t(), 0)};
    map.vtable = map.table - number(std::int32_t(), map.table);
    const std::size_t vtableSize = number(std::uint16_t(), map.vtable);
    require(map.vtable >= header && vtableSize >= 4);
    map.tableSize = number(std::uint16_t(), map.vtable + 2);
    require(map.tableSize >= 4 && map.table + map.tableSize <= bytes.size());
    require(map.vtable + vtableSize <= map.table || map.table + map.tableSize <= map.vtable);
    for (std::size_t entry = 4; entry < vtableSize; entry += 2) {
        const std::size_t offset = number(std::uint16_t(), map.vtable + entry);
        const std::size_t size = map.fields.size() < kind.fields.size() ? kind.fields[map.fields.size()].size : 1;
        require(offset == 0 || (offset >= 4 && offset + size <= map.tableSize));
        map.fields.push_back(offset == 0 ? 0 : map.table + offset);
    }
    return map;
}

std::int64_t readField(const SpecField& field, std::string_view bytes, std::size_t offset)
{
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < field.size; ++i)
        bits |= std::uint64_t{bytesOf(bytes)[offset + i]} << (8 * i);
    const std::size_t spare = field.min < 0 ? 64 - 8 * field.size : 0;
    return static_cast<std::int64_t>(bits << spare) >> spare;
}

void writeField(const SpecField& field, std::string& bytes, std::size_t offset, std::int64_t value)
{
    for (std::size_t i = 0; i < field.size; ++i)
        bytes[offset + i] = static_cast<char>(value >> (8 * i));
}

} // namespace passlens::flatbuffer
