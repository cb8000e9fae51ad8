#pragma once

#include <optional>
#include <string>

namespace passlens {

/// An element type, numbered as in `.pt2` files. Numbers that are not listed here are carried along unchanged.
enum class DType : int {
    Unknown = 0,
    UInt8 = 1,
    Int8 = 2,
    Int16 = 3,
    Int32 = 4,
    Int64 = 5,
    Float16 = 6,
    Float32 = 7,
    Float64 = 8,
    Complex32 = 9,
    Complex64 = 10,
    Complex128 = 11,
    Bool = 12,
    BFloat16 = 13,
    UInt16 = 28,
    Float8E4M3FN = 29,
    Float8E5M2 = 30,
    Float8E4M3FNUZ = 31,
    Float8E5M2FNUZ = 32,
    Float8E8M0FNU = 33,
    UInt32 = 34,
    UInt64 = 35,
};

/// As in PyTorch, without the prefix: "float32".
std::string dtypeName(DType dtype);
/// As in PyTorch's annotations: "f32".
std::string dtypeAbbreviation(DType dtype);
/// From either of those spellings.
std::optional<DType> dtypeSpelled(std::string_view text);
/// As torch.is_floating_point: false for complex types.
bool isFloatingPoint(DType dtype);

} // namespace passlens
