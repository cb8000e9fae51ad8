#pragma once

#include "engine/support/progress.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct zip;

namespace passlens {

struct ZipMember {
    std::string name; ///< with forward slashes
    std::uint64_t index = 0;
    std::uint64_t size = 0;
    std::uint32_t crc = 0;
};

/// A member of an archive to be written: a copy of `original`, or else `pieces` one after another.
struct NewZipMember {
    std::string name;
    const ZipMember* original = nullptr;
    std::span<const std::string_view> pieces;
};

/// An open zip file. Failures throw Error with the cause alone: see aboutFile().
class ZipArchive {
public:
    explicit ZipArchive(const std::filesystem::path& path);

    /// The files in it, without folders and without the metadata that macOS adds.
    const std::vector<ZipMember>& members() const { return m_members; }
    /// A whole member, checked against its CRC. A zip bomb, or one that is larger than `limit`, is refused unread.
    /// The string has `spare` more bytes of capacity.
    std::string read(const ZipMember& member, std::size_t limit, std::size_t spare = 0) const;
    /// Writes another archive, uncompressed as PyTorch does. Copied members are streamed.
    void writeCopy(const std::filesystem::path& path, const std::vector<NewZipMember>& members,
                   const Progress& progress) const;

private:
    using Handle = std::unique_ptr<zip, void (*)(zip*)>;
    static Handle open(const std::filesystem::path& path, int flags);

    Handle m_handle;
    std::uintmax_t m_size;
    std::vector<ZipMember> m_members;
};

} // namespace passlens
