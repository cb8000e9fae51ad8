#include "engine/formats/pte/wire.h"

#include "engine/support/json.h"

namespace passlens::pte {

std::string Budget::text(const flatbuffers::String* string)
{
    spend(sizeOf(string));
    std::string result = flatbuffers::GetString(string);
    if (!json::isUtf8(result))
        std::ranges::replace_if(result, [](unsigned char byte) { return byte > 127; }, '?');
    return result;
}

} // namespace passlens::pte
