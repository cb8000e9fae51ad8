#pragma once

#include "engine/formats/pte/pte.h"
#include "engine/formats/pte/wire.h"

namespace passlens::pte {

/// Gives the bytes of a tensor that the program stores.
using FindData = std::function<Bytes(const wire::Tensor& tensor, std::uint64_t size)>;

/// Follows a method's instructions, and gives its graph without a source. `summary` must have its delegates and its
/// arenas, and gets the rest.
Program readMethod(const wire::Method& method, Method& summary, const FindData& findData, Budget& budget,
                   const Progress& progress);

} // namespace passlens::pte
