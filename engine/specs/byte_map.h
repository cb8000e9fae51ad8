#pragma once

#include "engine/specs/spec_kind.h"

#include <optional>

namespace passlens {

/// Some bytes of an encoded spec, and what they mean.
struct ByteRange {
    std::size_t offset = 0;
    std::size_t size = 0;
    std::string meaning;
    std::optional<std::size_t> field; ///< the position in SpecKind::fields of the field that they hold or point to
};

/// Ranges in order that cover every byte once. Throws Error if the bytes are damaged.
std::vector<ByteRange> mapBytes(const SpecKind& kind, std::string_view bytes);

} // namespace passlens
