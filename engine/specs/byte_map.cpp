#include "engine/specs/byte_map.h"

#include "engine/specs/reading.h"

#include <algorithm>

namespace passlens {

std::vector<ByteRange> mapBytes(const SpecKind& kind, std::string_view bytes)
{
    std::vector<ByteRange> known = readSpec(kind, bytes).ranges;
    std::ranges::stable_sort(known, {}, &ByteRange::offset);

    std::vector<ByteRange> ranges;
    std::size_t done = 0;
    const auto fillUpTo = [&](std::size_t offset) {
        if (offset <= done)
            return;
        const bool isZero = bytes.substr(done, offset - done).find_first_not_of('\0') == std::string_view::npos;
        ranges.push_back({done, offset - done, isZero ? "padding" : "data outside the known fields"});
    };
    for (ByteRange& range : known) {
        // Tables of one shape share a vtable.
        if (!ranges.empty() && range.offset == ranges.back().offset && range.size == ranges.back().size) {
            ranges.back().meaning += "; " + range.meaning;
            continue;
        }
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
