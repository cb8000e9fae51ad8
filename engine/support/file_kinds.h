#pragma once

#include <optional>
#include <string>

namespace passlens {

/// Bytes by which a kind of file is known.
struct Signature {
    std::size_t offset;
    std::string_view bytes;

    bool matches(std::string_view start) const
    {
        return start.size() >= offset && start.substr(offset).starts_with(bytes);
    }
};

/// Says what a file that starts with these bytes is, if it is a known kind that passlens cannot open as a model.
std::optional<std::string> describeOtherFile(std::string_view start);

} // namespace passlens
