#include "engine/support/files.h"

#include "engine/support/error.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <iostream>
#include <random>
#include <unistd.h>

namespace fs = std::filesystem;

namespace passlens {
namespace {

std::string lastCause()
{
    return std::generic_category().message(errno);
}

std::atomic<int> heldSignal = 0;

/// While one exists, Ctrl+C and its kin only ask the save to stop. They take effect once it has cleaned up.
class HeldSignals {
public:
    HeldSignals()
    {
        for (auto& [number, handler] : m_handlers) {
            if (handler = std::signal(number, [](int caught) { heldSignal = caught; }); handler != SIG_DFL)
                std::signal(number, handler); // the program, or another save, deals with it
        }
    }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals()
    {
        for (const auto& [number, handler] : m_handlers) {
            if (handler == SIG_DFL && std::signal(number, SIG_DFL) && heldSignal == number)
                std::raise(number);
        }
    }

private:
    std::array<std::pair<int, void (*)(int)>, 3> m_handlers{{{SIGINT, {}}, {SIGTERM, {}}, {SIGHUP, {}}}};
};

void flushToDisk(const fs::path& path)
{
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
    if (!file || (fsync(fileno(file.get())) != 0 && errno != EINVAL)) // which says that the file system cannot
        throw Error("cannot save: {}", lastCause());
}

/// Also through a link to a file that does not exist yet.
fs::path finalTarget(const fs::path& path)
{
    fs::path target = fs::weakly_canonical(fs::absolute(path));
    while (fs::is_symlink(target))
        target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target));
    return target;
}

/// Removes whatever is left at its path.
struct Temporary {
    const HeldSignals signals; ///< a member, so that the file goes first
    fs::path path;
    ~Temporary()
    {
        std::error_code ignored;
        fs::remove(path, ignored);
    }
};

} // namespace

std::string readStart(const fs::path& path, std::size_t limit)
{
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found)
        throw Error("there is no such file");
    if (fs::is_directory(status))
        throw Error("this is a folder, not a file");
    if (!error && !fs::is_regular_file(status))
        throw Error("this is a pipe or a device, not a file");
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw Error("the file cannot be read: {}", lastCause());
    std::string bytes(limit, '\0');
    file.read(bytes.data(), static_cast<std::streamsize>(limit));
    if (file.bad())
        throw Error("the file cannot be read: {}", lastCause());
    bytes.resize(file.gcount());
    return bytes;
}

bool isStream(const fs::path& path)
{
    std::error_code ignored;
    return path == "-" || fs::is_fifo(path, ignored);
}

std::string readWhole(const fs::path& path, std::size_t limit)
{
    const auto require = [&](std::uintmax_t size) {
        if (size > limit)
            throw Error("the limit for this kind of file is {} MiB", limit >> 20);
    };
    if (!isStream(path)) {
        std::error_code error; // readStart() names the cause
        const std::uintmax_t size = fs::file_size(path, error);
        require(error ? 0 : size);
        return readStart(path, error ? 0 : size);
    }
    std::ifstream pipe(path == "-" ? fs::path() : path, std::ios::binary);
    std::istream& stream = path == "-" ? std::cin : pipe;
    std::string bytes;
    for (std::string piece(std::size_t{1} << 16, '\0'); stream.read(piece.data(), std::ssize(piece)).gcount() > 0;)
        require(bytes.append(piece, 0, stream.gcount()).size());
    return bytes;
}

void replaceFile(const fs::path& path, const std::function<void(const fs::path&)>& write)
{
    aboutFile(path, [&] {
        try {
            if (path.empty())
                throw Error("cannot save: the name is empty");
            const fs::path target = finalTarget(path);
            const fs::file_status status = fs::status(target);
            if (fs::exists(status) && !fs::is_regular_file(status))
                throw Error("cannot save here: this is a folder or a device, not a file");
            if (fs::exists(status) && (status.permissions() & fs::perms::owner_write) == fs::perms::none)
                throw Error("cannot save here: the file is read-only");
            if (!fs::is_directory(target.parent_path()))
                throw Error("cannot save here: there is no such folder");

            const Temporary temporary{{},
                                      target.parent_path() / fmt::format(".passlens-{:08x}", std::random_device()())};
            write(temporary.path);
            flushToDisk(temporary.path);
            if (fs::exists(status))
                fs::permissions(temporary.path, status.permissions());
            fs::rename(temporary.path, target);
        } catch (const fs::filesystem_error& error) {
            throw Error("cannot save: {}", error.code().message());
        }
    });
}

bool isSaveInterrupted()
{
    return heldSignal != 0;
}

void saveFile(const fs::path& path, std::string_view bytes)
{
    replaceFile(path, [&](const fs::path& temporary) {
        std::ofstream file(temporary, std::ios::binary);
        file << bytes;
        file.close();
        if (!file)
            throw Error("cannot save: {}", lastCause());
    });
}

} // namespace passlens
