#pragma once

#include <string_view>

namespace passlens {

/// The bytes of a table or compiled schema that the build put into the library, by file name. Empty if there is none.
std::string_view embeddedFile(std::string_view name);

} // namespace passlens
