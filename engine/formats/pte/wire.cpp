#include "engine/formats/pte/wire.h"

#include "engine/support/text.h"

#include <map>

namespace passlens::pte {

Bytes bytesOf(const flatbuffers::Vector<std::uint8_t>* vector, std::string_view buffer, const Bytes& file)
{
    return vector ? file.part(reinterpret_cast<const char*>(vector->data()) - buffer.data(), vector->size()) : Bytes();
}

DType dtypeOfScalarType(int scalarType)
{
    constexpr int boolean = 11;
    if (scalarType >= 0 && scalarType <= boolean)
        return static_cast<DType>(scalarType + 1);
    static const std::map<int, DType> later = {
        {15, DType::BFloat16},       {23, DType::Float8E5M2}, {24, DType::Float8E4M3FN}, {25, DType::Float8E5M2FNUZ},
        {26, DType::Float8E4M3FNUZ}, {27, DType::UInt16},     {28, DType::UInt32},       {29, DType::UInt64}};
    const auto found = later.find(scalarType);
    return found == later.end() ? DType::Unknown : found->second;
}

std::string Budget::text(const flatbuffers::String* string)
{
    spend(sizeOf(string));
    return asUtf8(flatbuffers::GetString(string));
}

} // namespace passlens::pte
