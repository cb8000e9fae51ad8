#include "engine/formats/open.h"

#include "engine/formats/pt2/pt2.h"
#include "engine/formats/pte/pte.h"
#include "engine/formats/recording.h"
#include "engine/formats/text/text.h"
#include "engine/specs/spec.h"
#include "engine/support/error.h"
#include "engine/support/file_kinds.h"
#include "engine/support/files.h"

#include <algorithm>

namespace passlens {
namespace {

using namespace std::string_view_literals;

struct Reader {
    Signature signature;
    void (*read)(const std::filesystem::path&, const OpenOptions&, const StageSink&);
};

constexpr Reader readers[] = {
    {{0, "PK\x03"}, readPt2},
    {{0, "PK\x05"}, readPt2},
    {{0, "{\"passlens_recording\""}, readRecording},
    {{0, "\xef\xbb\xbf{\"passlens_recording\""}, readRecording},
    {{3, "\0ET"sv}, readPte}, // with the high byte of the root's offset, which no text has
    {{3, "\0BP"sv}, readPte},
};

} // namespace

void openStages(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink)
{
    constexpr std::size_t signatureLength = 64;
    aboutFile(path == "-" ? "standard input" : path, [&] {
        const std::string start = isStream(path) ? "" : readStart(path, signatureLength);
        for (const Reader& reader : readers) {
            if (reader.signature.matches(start))
                return reader.read(path, options, sink);
        }
        // A log can start with anything, so only what is plainly not text is refused unread.
        const bool isBinary = start.find_first_of("\0\x01\x02\x08"sv) != std::string::npos;
        if (const SpecKind* kind = isBinary ? Spec::kindOfFile(path) : nullptr)
            throw Error("this is a {} compile spec, which holds no graph. Read it with `passlens-cli spec decode`",
                        kind->vendor);
        const std::string text = isBinary ? start : readWhole(path, maxTextBytes);
        if (std::ranges::any_of(readers, [&](const Reader& reader) { return reader.signature.matches(text); }))
            throw Error("only printed graphs can come through a pipe. Give this as a file");
        if (isBinary || !readPrintedGraphs(text, path, options.progress, sink))
            throw Error(
                "{}", describeOtherFile(std::string_view(text).substr(0, signatureLength))
                          .value_or("this is not a .pt2, a .pte or a recording, and there is no printed graph in it"));
    });
}

Program openProgram(const std::filesystem::path& path, const OpenOptions& options)
{
    Program last;
    openStages(path, options, [&](Stage stage) {
        if (stage.program)
            last = std::move(*stage.program);
    });
    return last;
}

} // namespace passlens
