#include "engine/formats/zip.h"

#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <zip.h>

#include <algorithm>

namespace passlens {
namespace {

/// A graph's JSON packs to about a fortieth. A member that is both large and far denser was made to waste memory.
constexpr std::uint64_t mostExpansion = 250;
constexpr std::uint64_t harmlessSize = std::uint64_t{4} << 20;

/// Carries a Progress through libzip's C callbacks, which an exception must not cross.
struct Watcher {
    const Progress& progress;
    std::exception_ptr failure;

    static void advance(zip_t*, double fraction, void* self)
    {
        auto& watcher = *static_cast<Watcher*>(self);
        try {
            watcher.progress.report("Saving", fraction);
        } catch (...) {
            watcher.failure = std::current_exception();
        }
    }
    static int shouldStop(zip_t*, void* self)
    {
        return static_cast<Watcher*>(self)->failure != nullptr || isSaveInterrupted();
    }
};

zip_source_t* sourceOf(zip_t* copy, zip_t* original, zip_uint64_t index)
{
#if LIBZIP_VERSION_MAJOR > 1 || LIBZIP_VERSION_MINOR >= 10
    return zip_source_zip_file(copy, original, index, ZIP_FL_COMPRESSED, 0, -1, nullptr);
#else
    return zip_source_zip(copy, original, index, 0, 0, -1);
#endif
}

bool isBadCopy(int code)
{
    return code == ZIP_ER_CRC || code == ZIP_ER_EOF || code == ZIP_ER_INCONS;
}

bool isContent(std::string_view name)
{
    const std::string_view file = lastPart(name, '/');
    return !file.empty() && file != ".DS_Store" && !name.starts_with("__MACOSX/");
}

zip_source_t* sourceOf(zip_t* archive, std::span<const std::string_view> pieces)
{
    std::vector<zip_buffer_fragment_t> fragments;
    for (const std::string_view piece : pieces) {
        if (!piece.empty())
            fragments.push_back({reinterpret_cast<zip_uint8_t*>(const_cast<char*>(piece.data())), piece.size()});
    }
    return zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
}

} // namespace

ZipArchive::Handle ZipArchive::open(const std::filesystem::path& path, int flags)
{
    int code = 0;
    Handle handle(zip_open(reinterpret_cast<const char*>(path.u8string().c_str()), flags, &code), zip_discard);
#ifdef ZIP_ER_TRUNCATED_ZIP // since libzip 1.11
    code = code == ZIP_ER_TRUNCATED_ZIP ? ZIP_ER_NOZIP : code;
#endif
    if (code == ZIP_ER_NOZIP)
        throw Error("the archive is cut short: its index is missing, as after an interrupted copy or download");
    if (!handle) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        const std::string cause = zip_error_strerror(&error);
        zip_error_fini(&error);
        throw Error("the archive cannot be opened: {}", cause);
    }
    return handle;
}

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : m_handle(open(path, ZIP_RDONLY))
    , m_size(std::filesystem::file_size(path))
{
    const zip_int64_t count = zip_get_num_entries(m_handle.get(), 0);
    for (zip_int64_t index = 0; index < count; ++index) {
        zip_stat_t stat;
        if (zip_stat_index(m_handle.get(), index, 0, &stat) != 0)
            throw Error("the archive is damaged: {}", zip_strerror(m_handle.get()));
        std::string name = stat.name;
        std::ranges::replace(name, '\\', '/');
        if (isContent(name))
            m_members.push_back({std::move(name), stat.index, stat.size, stat.crc});
    }
}

std::string ZipArchive::read(const ZipMember& member, std::size_t limit, std::size_t spare) const
{
    if (member.size > limit)
        throw Error("{} is {} MiB, and the limit is {} MiB", member.name, member.size >> 20, limit >> 20);
    zip_stat_t stat{};
    zip_stat_index(m_handle.get(), member.index, 0, &stat);
    if (member.size > harmlessSize && member.size / mostExpansion > std::min<std::uint64_t>(stat.comp_size, m_size))
        throw Error("{} would unpack to {} MiB, and the limit is {} times its packed size. If this is a real model, "
                    "zip it again without compression",
                    member.name, member.size >> 20, mostExpansion);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(m_handle.get(), member.index, 0),
                                                                 zip_fclose);
    if (!file)
        throw Error("{} cannot be unpacked: {}", member.name, zip_strerror(m_handle.get()));

    // In pieces, so that a size that the archive only claims costs no memory. libzip checks the CRC at the end.
    std::string content;
    content.reserve(member.size + spare);
    std::vector<char> piece(std::size_t{1} << 17);
    while (const zip_int64_t got = zip_fread(file.get(), piece.data(), piece.size())) {
        if (got < 0)
            throw Error("{} is damaged: {}", member.name, zip_file_strerror(file.get()));
        if (content.size() + got > member.size)
            throw Error("{} is damaged: it is longer than the archive says", member.name);
        content.append(piece.data(), got);
    }
    return content;
}

void ZipArchive::writeCopy(const std::filesystem::path& path, const std::vector<NewZipMember>& members,
                           const Progress& progress) const
{
    Watcher watcher{progress};
    Handle copy = open(path, ZIP_CREATE | ZIP_TRUNCATE);
    const auto check = [&](bool succeeded) {
        if (watcher.failure && !succeeded)
            std::rethrow_exception(watcher.failure);
        if (!succeeded && isBadCopy(zip_error_code_zip(zip_get_error(copy.get()))))
            throw Error("cannot save: the original is damaged, or changed while its weights were being copied");
        if (!succeeded)
            throw Error("cannot save: {}", zip_strerror(copy.get()));
    };

    for (const NewZipMember& member : members) {
        zip_source_t* source = member.original ? sourceOf(copy.get(), m_handle.get(), member.original->index)
                                               : sourceOf(copy.get(), member.pieces);
        check(source != nullptr);
        const zip_int64_t index = zip_file_add(copy.get(), member.name.c_str(), source, ZIP_FL_ENC_UTF_8);
        if (index < 0)
            zip_source_free(source);
        check(index >= 0);
        check(zip_set_file_compression(copy.get(), index, ZIP_CM_STORE, 0) == 0);
        // 1 January 1980, so that the same input gives the same bytes.
        check(zip_file_set_dostime(copy.get(), index, 0, 0x21, 0) == 0);
    }
    zip_register_progress_callback_with_state(copy.get(), 0.002, Watcher::advance, nullptr, &watcher);
    zip_register_cancel_callback_with_state(copy.get(), Watcher::shouldStop, nullptr, &watcher);
    check(zip_close(copy.get()) == 0);
    [[maybe_unused]] const zip_t* freedByClosing = copy.release();
}

} // namespace passlens
