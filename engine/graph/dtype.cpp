#include "engine/graph/dtype.h"

#include <string_view>

namespace passlens {
namespace {

struct Spelling {
    DType dtype;
    const char* name;
    const char* abbreviation;
};

constexpr Spelling spellings[] = {
    {DType::Float32, "float32", "f32"},
    {DType::Int64, "int64", "i64"},
    {DType::Bool, "bool", "b8"},
    {DType::Float16, "float16", "f16"},
    {DType::BFloat16, "bfloat16", "bf16"},
    {DType::Float64, "float64", "f64"},
    {DType::Int8, "int8", "i8"},
    {DType::Int16, "int16", "i16"},
    {DType::Int32, "int32", "i32"},
    {DType::UInt8, "uint8", "u8"},
    {DType::UInt16, "uint16", "u16"},
    {DType::UInt32, "uint32", "u32"},
    {DType::UInt64, "uint64", "u64"},
    {DType::Complex32, "complex32", "c32"},
    {DType::Complex64, "complex64", "c64"},
    {DType::Complex128, "complex128", "c128"},
    {DType::Float8E4M3FN, "float8_e4m3fn", "f8e4m3fn"},
    {DType::Float8E5M2, "float8_e5m2", "f8e5m2"},
    {DType::Float8E4M3FNUZ, "float8_e4m3fnuz", "f8e4m3fnuz"},
    {DType::Float8E5M2FNUZ, "float8_e5m2fnuz", "f8e5m2fnuz"},
    {DType::Float8E8M0FNU, "float8_e8m0fnu", "f8e8m0fnu"},
};

std::string spell(DType dtype, const char* Spelling::* form)
{
    for (const Spelling& spelling : spellings) {
        if (spelling.dtype == dtype)
            return spelling.*form;
    }
    return "dtype" + std::to_string(static_cast<int>(dtype));
}

} // namespace

std::string dtypeName(DType dtype)
{
    return spell(dtype, &Spelling::name);
}

std::string dtypeAbbreviation(DType dtype)
{
    return spell(dtype, &Spelling::abbreviation);
}

std::optional<DType> dtypeSpelled(std::string_view text)
{
    for (const Spelling& spelling : spellings) {
        if (text == spelling.name || text == spelling.abbreviation)
            return spelling.dtype;
    }
    return std::nullopt;
}

bool isFloatingPoint(DType dtype)
{
    return dtypeName(dtype).find("float") != std::string::npos;
}

} // namespace passlens
