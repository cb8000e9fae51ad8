#include "engine/specs/byte_map.h"

#include "engine/specs/flatbuffer.h"

#include <fmt/core.h>

#include <algorithm>

namespace passlens {
namespace {

std::vector<ByteRange> knownRanges(const SpecKind& kind, std::string_view bytes)
{
    const flatbuffer::TableMap map = flatbuffer::mapTable(kind, bytes);
    std::vector<ByteRange> ranges = {
        {0, 4, fmt::format("root table: 0x{:02x}", map.table)},
        {4, 4, fmt::format("identifier \"{}\"", kind.identifier)},
        {map.vtable, 2, fmt::format("vtable size: {}", 4 + 2 * map.fields.size())},
        {map.vtable + 2, 2, fmt::format("table size: {}", map.tableSize)},
        {map.table, 4, fmt::format("its vtable: 0x{:02x}", map.vtable)},
    };
    for (std::size_t slot = 0; slot < map.fields.size(); ++slot) {
        const std::size_t offset = map.fields[slot];
        const SpecField* field = slot < kind.fields.size() ? &kind.fields[slot] : nullptr;
        const std::string name = field ? field->name : fmt::format("unknown field {}", slot);
        const std::optional<std::size_t> index = field ? std::optional(slot) : std::nullopt;
        ranges.push_back({map.vtable + 4 + 2 * slot, 2,
                          offset ? fmt::format("{} at table + {}", name, offset - map.table) : name + " left out",
                          index});
        if (offset && field) {
            const std::int64_t value = flatbuffer::readField(*field, bytes, offset);

            ranges.push_back({offset, field->size, fmt::format("{} = {}", name, field->text(value)), index});
        } else if (offset) {
            ranges.push_back({offset, map.table + map.tableSize - offset, name}); // cut short by the next range
        }
    }
    std::ranges::stable_sort(ranges, {}, &ByteRange::offset);
    return ranges;
}

} // namespace

std::vector<ByteRange> mapBytes(const SpecKind& kind, std::string_view bytes)
{
    std::vector<ByteRange> ranges;
    std::size_t done = 0;
    const auto fillUpTo = [&](std::size_t offset) {
        if (offset <= done)
            return;
        const bool isZero = bytes.substr(done, offset - done).find_first_not_of('\0') == std::string_view::npos;
        ranges.push_back({done, offset - done, isZero ? "padding" : "data outside the known fields"});
    };
    for (ByteRange& range : knownRanges(kind, bytes)) {
        if (range.offset < done)
            ranges.back().size = range.offset - ranges.back().offset;
        fillUpTo(range.offset);
        done = range.offset + range.size;
        ranges.push_back(std::move(range));
    }
    fillUpTo(bytes.size());
    std::erase_if(ranges, [](const ByteRange& range) { return range.size == 0; });
    return ranges;
}

} // namespace passlens
