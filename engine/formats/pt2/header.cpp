// The parts of an ExportedProgram that stand outside its graphs: its version and its symbols' ranges.

#include "engine/formats/pt2/source.h"
#include "engine/support/error.h"

#include <cmath>

namespace passlens::pt2 {
namespace {

constexpr std::int64_t newestMajorVersion = 8;

void readVersion(Source& source)
{
    const json::Value root = source.document.root();
    const json::Value version = root["schema_version"];
    const std::int64_t major = (version.isObject() ? version["major"] : version).integer();
    const std::int64_t minor = version.isObject() ? version["minor"].integer() : 0;
    const std::string number = version.isObject() ? fmt::format("{}.{}", major, minor) : std::to_string(major);
    if (major < 1 || major > newestMajorVersion)
        throw Error("schema version {} is unknown. This version of passlens reads 1 to {}", number, newestMajorVersion);

    const std::optional<json::Value> torch = root.find("torch_version");
    source.producer = fmt::format("PyTorch {}, schema {}", torch ? torch->string() : "2.4 or older", number);
    source.dialect.hasArgumentKinds = std::pair(major, minor) >= std::pair<std::int64_t, std::int64_t>(8, 3);
    source.dialect.quotesInfinity = std::pair(major, minor) >= std::pair<std::int64_t, std::int64_t>(8, 14);
}

void readRanges(Source& source)
{
    const std::optional<json::Value> ranges = source.document.root().find("range_constraints");
    if (!ranges)
        return;
    for (const json::Value range : ranges->object()) {
        const auto bound = [&](std::string_view field) -> std::optional<std::int64_t> {
            constexpr double infinite = 9e18; // old versions write the limits of int64
            const std::optional<json::Value> value = range.find(field);
            return value && std::abs(value->number()) < infinite ? std::optional<std::int64_t>(value->number())
                                                                 : std::nullopt;
        };
        source.ranges.push_back({Size{0, range.key()}.text(), bound("min_val"), bound("max_val")});
    }
}

} // namespace

void readHeader(Source& source)
{
    readVersion(source);
    readRanges(source);
}

} // namespace passlens::pt2
