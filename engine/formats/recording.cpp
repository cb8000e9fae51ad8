// The file as a whole: its lines, its header and its tracks.

#include "engine/formats/recording.h"

#include "engine/formats/recorded_stages.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <algorithm>
#include <deque>
#include <set>

namespace passlens {
namespace {

constexpr std::int64_t newestRecordingVersion = 1;
/// A stage names its nodes by number, so a small file can stand for a vast amount of work.
constexpr std::uint64_t mostRepetition = 1000;
constexpr std::uint64_t harmlessGraphBytes = std::uint64_t{16} << 20;

using Lines = std::deque<std::pair<std::size_t, json::Document>>; // with their numbers

Lines parseLines(std::string_view text)
{
    if (constexpr std::string_view byteOrderMark = "\xef\xbb\xbf"; text.starts_with(byteOrderMark))
        text.remove_prefix(byteOrderMark.size());
    Lines lines;
    for (std::size_t number = 1, start = 0, end = 0; start < text.size(); start = end + 1, ++number) {
        end = std::min(text.find('\n', start), text.size());
        try {
            if (const std::string_view line = trimmed(text.substr(start, end - start)); !line.empty())
                lines.emplace_back(number, std::string(line));
        } catch (const Error& error) {
            if (end < text.size() || lines.empty()) // only the last line can be torn by a process that dies
                throw Error("line {}: {}", number, error.what());
        }
    }
    if (lines.empty())
        throw Error("the file is empty");
    return lines;
}

template <typename Visit>
void forEachLine(const Lines& lines, const Visit& visit)
{
    for (const auto& [number, line] : lines) {
        try {
            visit(line.root(), number);
        } catch (const Error& error) {
            throw Error("line {}: {}", number, error.what());
        }
    }
}

std::string producerIn(json::Value header)
{
    if (const std::int64_t version = header["passlens_recording"].integer();
        version < 1 || version > newestRecordingVersion)
        throw Error("recording version {} is unknown. This version of passlens reads 1 to {}", version,
                    newestRecordingVersion);
    return "recorded with PyTorch " + recording::optionalString(header, "torch", "of an unknown version");
}

} // namespace

void readRecording(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink)
{
    const std::string text = readWhole(path, json::maxBytes);
    const Lines lines = parseLines(text);
    const auto source = std::make_shared<Source>();
    source->path = std::filesystem::absolute(path);
    source->format = "recording";
    source->producer = producerIn(lines.front().second.root());

    recording::Graphs graphs;
    std::set<std::string> tracks;
    std::uint64_t expandedSize = 0;
    forEachLine(lines, [&](json::Value line, std::size_t) {
        graphs.extendTables(line);
        if (!line.find("graphs"))
            return;
        expandedSize += graphs.expandedSize(line["graphs"]);
        if (expandedSize > std::max(harmlessGraphBytes, mostRepetition * text.size()))
            throw Error("the stages repeat their nodes to more than {} times the size of the file", mostRepetition);
        if (tracks.insert(recording::trackOf(line)).second)
            source->models.push_back(recording::trackOf(line));
    });
    source->model = options.model.empty() && !tracks.empty() ? source->models.front() : options.model;
    if (!options.model.empty() && !tracks.contains(options.model))
        throw Error("there is no track '{}'. The tracks are: {}", options.model, joined(source->models));

    recording::Stages stages(graphs, source, sink);
    forEachLine(lines, [&](json::Value line, std::size_t number) {
        options.progress.report("Comparing stages", number, lines.back().first);
        stages.read(line);
    });
    stages.finish();
}

} // namespace passlens
