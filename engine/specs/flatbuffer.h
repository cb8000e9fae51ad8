#pragma once

#include "engine/specs/spec_kind.h"

/// What specs need of the FlatBuffers library, whose headers stay in one file.
namespace passlens::flatbuffer {

/// `kind` with the parts that come from its schema filled in.
SpecKind described(SpecKind kind);

/// Compiles JSON with the same code as flatc, which the vendors' generators run. So the bytes are theirs.
std::string compile(const SpecKind& kind, const std::string& json);

/// Where the parts of a buffer's root table are.
struct TableMap {
    std::size_t table = 0;
    std::size_t tableSize = 0;
    std::size_t vtable = 0;
    std::vector<std::size_t> fields; ///< by slot, the offset in the buffer; 0 for a field that is left out
};

/// Verifies the buffer first. Throws Error if it is damaged.
TableMap mapTable(const SpecKind& kind, std::string_view bytes);

std::int64_t readField(const SpecField& field, std::string_view bytes, std::size_t offset);
void writeField(const SpecField& field, std::string& bytes, std::size_t offset, std::int64_t value);

} // namespace passlens::flatbuffer
