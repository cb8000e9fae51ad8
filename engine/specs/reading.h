#pragma once

#include "engine/specs/byte_map.h"
#include "engine/specs/spec_value.h"

#include <map>

namespace passlens {

/// All that the bytes of a spec say when they are taken as one kind.
struct SpecReading {
    static constexpr std::size_t maxParts = 10'000;

    SpecValue root;
    std::vector<ByteRange> ranges; ///< in no order, and they may overlap
    std::map<std::string, std::size_t> offsets; ///< of the numbers that the file spells out, by path
    std::vector<std::string> unknownFields; ///< those beyond the schema: "slot 13", "slot 3 of soc_info"
    /// How much does not fit this kind: unknown fields and choices, and missing tables and strings.
    std::size_t oddities = 0;
};

/// Verifies the bytes first. Throws Error if they are damaged.
SpecReading readSpec(const SpecKind& kind, std::string_view bytes);

} // namespace passlens
