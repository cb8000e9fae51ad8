// The entry points that libFuzzer calls. tests/fuzz/run sets the three variables that they read.

#include "engine/support/error.h"
#include "engine/support/json.h"
#include "engine/support/text.h"
#include "tests/fuzz/exercise.h"

#include <algorithm>
#include <csignal>
#include <ctime>
#include <random>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

namespace {

using namespace passlens;

std::string setting(const char* name)
{
    const char* value = std::getenv(name);
    return value ? value : throw Error("{} is not set. Use tests/fuzz/run", name);
}

void collect(json::Value value, std::vector<json::Value>& values)
{
    values.push_back(value);
    for (const json::Value item : value)
        collect(item, values);
}

/// Changes one value and keeps the text JSON, which a change of bytes seldom does. Throws Error if it is none.
std::string withOtherValue(std::string_view line, std::minstd_rand& random)
{
    constexpr std::string_view extremes[] = {
        "0",  "-1",   "1",    "2",    "7",        "4294967296",          "9223372036854775807",
        "[]", "null", "true", "\"\"", "Infinity", "-9223372036854775808"};
    const json::Document document{std::string(line)};
    std::vector<json::Value> values;
    collect(document.root(), values);
    const json::Value place = values[random() % values.size()];
    const std::string_view whole = document.root().raw();
    const auto replacing = [&](std::string_view old, std::string_view text) {
        const std::size_t start = old.data() - whole.data();
        return std::string(whole).replace(start, old.size(), text);
    };

    switch (random() % 6) {
    case 0:
        return replacing(place.raw(), extremes[random() % std::size(extremes)]);
    case 1: // leave out the first item, or repeat it
        if (place.size() > 1) {
            const auto startOf = [&](json::Value item) {
                return (place.isObject() ? item.rawWithKey() : item.raw()).data();
            };
            const std::string_view first(startOf(place.begin()), startOf(++place.begin()));
            return replacing(first, random() % 2 ? "" : fmt::format("{0}{0}", first));
        }
        [[fallthrough]];
    case 2: {
        std::string text(place.isString() ? place.raw().substr(1, place.raw().size() - 2) : "x");
        const std::size_t size = text.size();
        text.resize(size + 32);
        text.resize(LLVMFuzzerMutate(text.data(), size, text.size()));
        return replacing(place.raw(), json::quoted(text));
    }
    default: // what stands under the same key elsewhere
        std::erase_if(values, [&](json::Value other) {
            return other.rawKey() != place.rawKey() || other.isObject() != place.isObject();
        });
        return replacing(place.raw(), values[random() % values.size()].raw());
    }
}

std::string withOtherLine(std::string_view text, std::minstd_rand& random)
{
    std::vector<std::string_view> lines = split(text, '\n');
    std::string_view& line = lines[random() % lines.size()];
    std::string_view& other = lines[random() % lines.size()];
    std::string changed;
    if (line.starts_with('{') && (lines.size() == 1 || random() % 8 > 0))
        line = changed = withOtherValue(line, random);
    else if (random() % 2)
        std::swap(line, other);
    else
        line = changed = random() % 2 ? "" : fmt::format("{}\n{}", line, other);
    return joined(lines, "\n");
}

} // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity, unsigned seed)
{
    std::minstd_rand random(seed);
    const std::string_view text(data, size);
    if (text.starts_with('{') ? random() % 8 > 0 : random() % 4 == 0 && json::isUtf8(text)) {
        try {
            if (const std::string changed = withOtherLine(text, random); changed.size() <= capacity)
                return changed.copy(data, capacity);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): broken JSON gets the plain mutation
        }
    }
    return LLVMFuzzerMutate(data, size, capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    static const std::string reader = setting("FUZZ_READER");
    static const std::string folder = setting("FUZZ_SCRATCH");
    static const double seconds = std::stod(setting("FUZZ_SECONDS"));
    // libFuzzer's own limit is in wall time, which says little on a busy machine. This signal asks it to finish.
    if (static_cast<double>(std::clock()) > seconds * CLOCKS_PER_SEC)
        std::raise(SIGUSR1);
    test::exercise(reader, {data, size}, folder);
    return 0;
}
// NOLINTEND(readability-identifier-naming)
