#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <new>
#include <stdexcept>

namespace passlens {

/// Bad input or a failed write, with a message meant for the user. Our own mistakes are std::logic_error instead.
class Error : public std::runtime_error {
public:
    template <typename... Values>
    explicit Error(fmt::format_string<Values...> format, Values&&... values)
        : std::runtime_error(fmt::format(format, std::forward<Values>(values)...))
    {
    }
};

/// Runs `work`, and puts the file's name in front of any failure.
template <typename Work>
auto aboutFile(const std::filesystem::path& path, const Work& work)
{
    try {
        return work();
    } catch (const Error& error) {
        throw Error("{}: {}", path.string(), error.what());
    } catch (const std::bad_alloc&) {
        throw Error("{}: there is not enough memory for this file", path.string());
    }
}

} // namespace passlens
