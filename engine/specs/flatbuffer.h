#pragma once

#include "engine/specs/spec_kind.h"

/// What specs need of the FlatBuffers library, whose headers stay in one file.
namespace passlens::flatbuffer {

/// `kind` with the parts that come from its schema filled in. The schema may not have unions, structs, deprecated
/// fields or tables that hold themselves.
SpecKind described(SpecKind kind);

/// Compiles JSON with the same code as flatc, which the vendors' generators run. So the bytes are theirs.
std::string compile(const SpecKind& kind, const std::string& json);

/// Whether the library's verifier accepts the bytes.
bool verify(const SpecKind& kind, std::string_view bytes);

} // namespace passlens::flatbuffer
