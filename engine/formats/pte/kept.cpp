#include "engine/formats/pte/kept.h"

#include "engine/formats/pte/etdump.h"
#include "engine/formats/pte/ptd.h"
#include "engine/formats/pte/pte.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <array>
#include <fstream>

namespace passlens::pte {
namespace {

std::string fromBase64(json::Value value)
{
    static const auto digits = [] {
        constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        std::array<int, 256> table{};
        for (std::size_t byte = 0; byte < table.size(); ++byte)
            table[byte] = static_cast<int>(alphabet.find(static_cast<char>(byte)));
        return table;
    }();
    std::string bytes = value.string();
    std::size_t size = 0;
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < bytes.size() && bytes[i] != '='; ++i) {
        const int digit = digits[static_cast<unsigned char>(bytes[i])];
        if (digit < 0)
            value.fail("is not base64");
        bits = bits << 6 | digit;
        if (i % 4 != 0)
            bytes[size++] = static_cast<char>(bits >> 2 * (3 - i % 4));
    }
    bytes.resize(size);
    return bytes;
}

Bytes keptFile(json::Value record)
{
    constexpr std::int64_t largest = std::int64_t{1} << 44;
    const auto offsetOf = [](json::Value entry) { return numberIn<std::uint64_t>(entry.rawKey()).value_or(0); };
    Bytes::Kept kept;
    for (const json::Value piece : record["pieces"].object())
        kept.pieces[offsetOf(piece)] = fromBase64(piece);
    for (const json::Value checksum : record["checksums"].object())
        kept.checksums[offsetOf(checksum)] = checksum.integer();
    if (record["size"].integer() < 0 || record["size"].integer() > largest)
        record["size"].fail("is no size of a file");
    return {static_cast<std::uint64_t>(record["size"].integer()), std::move(kept)};
}

struct KeptLines {
    std::unique_ptr<json::Document> built;
    std::optional<json::Value> method;
    std::unique_ptr<json::Document> profile;
};

/// Passes over all other lines unparsed.
KeptLines findKeptLines(const std::filesystem::path& recording, const std::string& track)
{
    KeptLines found;
    bool isLatest = false;
    std::ifstream file(recording, std::ios::binary);
    for (std::string line; std::getline(file, line);) {
        const bool isBuilt = line.starts_with(R"({"built")");
        if (!isBuilt && !(isLatest && line.starts_with(R"({"etdump")")))
            continue;
        if (file.eof() && !trimmed(line).ends_with("}")) // torn by a process that died
            break;
        auto document = std::make_unique<json::Document>(std::string(trimmed(line)));
        const json::Value root = document->root();
        if (!isBuilt) {
            if (const auto method = root.find("method"); !method || method->string() == found.method->key())
                found.profile = std::move(document);
            continue;
        }
        isLatest = false;
        for (const json::Value method : root["built"]["methods"].object()) {
            if (!isLatest && method.find("track") && method["track"].string() == track) {
                found = {nullptr, method};
                isLatest = true;
            }
        }
        if (isLatest)
            found.built = std::move(document);
    }
    return found;
}

} // namespace

std::optional<Kept> readKept(const std::filesystem::path& recording, const std::string& track, const Progress& progress)
{
    const KeptLines lines = findKeptLines(recording, track);
    if (!lines.built)
        return std::nullopt;
    const json::Value built = lines.built->root()["built"];
    const json::Value method = *lines.method;
    Kept kept{readProgram(keptFile(built), recording, {method.key(), progress})};
    for (const json::Value file : built["data"].object())
        kept.data.push_back(ptd::readData(keptFile(file), file.key()));
    if (lines.profile)
        kept.profile = etdump::readProfile(fromBase64(lines.profile->root()["etdump"]), recording, {"", progress});
    kept.handles = readHandles(method.find("handles"), method.find("delegates"));
    for (const json::Value handle : method["origins"].object()) {
        for (const json::Value holder : handle.object())
            kept.holders[numberIn<std::uint32_t>(handle.rawKey()).value_or(0)].push_back(
                {holder.key(), holder.string()});
    }
    return kept;
}

} // namespace passlens::pte
