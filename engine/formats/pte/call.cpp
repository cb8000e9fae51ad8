#include "engine/formats/pte/call.h"

#include "engine/support/text.h"

namespace passlens::pte {

std::string_view stemOf(std::string_view name)
{
    const std::vector<std::string_view> parts = split(lastPart(name, ':'), '.');
    return parts[parts.size() > 2 ? parts.size() - 2 : 0];
}

} // namespace passlens::pte
