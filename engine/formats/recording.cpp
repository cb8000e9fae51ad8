// The file as a whole: its lines, its header and its tracks.

#include "engine/formats/recording.h"

#include "engine/formats/recorded_stages.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/text.h"

#include <algorithm>
#include <deque>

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
    const std::string executorch = recording::optionalString(header, "executorch");
    return "recorded with PyTorch " + recording::optionalString(header, "torch", "of an unknown version")
           + (executorch.empty() ? "" : " and ExecuTorch " + executorch);
}

} // namespace

void readRecording(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink)
{
    const std::string text = readWhole(path, json::maxBytes);
    const Lines lines = parseLines(text);
    const auto source = std::make_shared<Source>();
    source->path = std::filesystem::absolute(path);
    source->format = "recording";
    source->holdsLowering = source->holdsReasons = true;
    source->producer = producerIn(lines.front().second.root());

    recording::Graphs graphs;
    recording::Tracks tracks(graphs);
    std::uint64_t expandedSize = 0;
    forEachLine(lines, [&](json::Value line, std::size_t number) {
        graphs.extendTables(line);
        expandedSize += line.find("graphs") ? graphs.expandedSize(line["graphs"]) : 0;
        if (expandedSize > std::max(harmlessGraphBytes, mostRepetition * text.size()))
            throw Error("the stages repeat their nodes to more than {} times the size of the file", mostRepetition);
        tracks.note(line, number);
    });
    source->models = tracks.names();
    source->model = options.model.empty() && !source->models.empty() ? source->models.front() : options.model;
    source->loweredModel = tracks.lowered();
    // Each of these may be read on its own, so their number multiplies the work.
    constexpr std::size_t mostModels = 32;
    for (const std::string& name : source->models) {
        if (tracks.modelOf(name) == name && source->recordedModels.size() < mostModels && path != "-")
            source->recordedModels.push_back(name);
    }
    source->partitions = tracks.partitionsOf(tracks.modelOf(source->model));
    if (!options.model.empty() && std::ranges::count(source->models, options.model) == 0) {
        // A partition also answers to its short name.
        source->partitions = tracks.partitionsOf(tracks.lowered());
        const auto number = numberIn<std::size_t>(std::string_view(options.model).substr(1)).value_or(0);
        if (options.model != partitionName(number) || number == 0 || number > source->partitions.size())
            throw Error("there is no track '{}'. The tracks are: {}", options.model, joined(source->models));
        source->model = source->partitions[number - 1].track;
    }

    recording::Stages stages(graphs, tracks, source, sink);
    forEachLine(lines, [&](json::Value line, std::size_t number) {
        options.progress.report("Comparing stages", number, lines.back().first);
        stages.read(line, number);
    });
    stages.finish();
}

} // namespace passlens
