#include "engine/formats/pte/wire.h"

#include "engine/support/text.h"

namespace passlens::pte {

std::string Budget::text(const flatbuffers::String* string)
{
    spend(sizeOf(string));
    return asUtf8(flatbuffers::GetString(string));
}

} // namespace passlens::pte
