#include "engine/formats/open.h"

#include "engine/formats/pt2/pt2.h"
#include "engine/formats/pte/pte.h"
#include "engine/formats/recording.h"
#include "engine/formats/text/text.h"
#include "engine/specs/spec.h"
#include "engine/support/error.h"
#include "engine/support/files.h"

#include <algorithm>

namespace passlens {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::size_t offset;
    std::string_view bytes;

    bool matches(std::string_view start) const
    {
        return start.size() >= offset && start.substr(offset).starts_with(bytes);
    }
};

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
};

struct OtherFile {
    Signature signature;
    std::string_view description;
};

constexpr std::string_view etDump =
    "an ETDump, which holds the profile of a run and no graph. Open the .pte that ran, or its ETRecord";

constexpr OtherFile otherFiles[] = {
    {{0, "version https://git-lfs"}, "a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch it"},
    {{3, "\0ET"sv}, "an ExecuTorch program (.pte). `passlens-cli info` shows its delegates and their specs"},
    {{4, "FT0"}, "an ExecuTorch data file (.ptd), which holds weights and no graph. Open the .pte that goes with it"},
    {{4, "ED0"}, etDump},
    {{8, "ED0"}, etDump}, // after its size, as the runtime writes it
    {{4, "BP0"},
     "an ExecuTorch bundled program (.bpte), with test cases around it. Open the .pte that it was made from"},
    {{4, "TFL3"}, "a LiteRT (TensorFlow Lite) model. Open the .pt2 that torch.export.save writes"},
    {{0, "GGUF"}, "a GGUF file, which holds weights and no graph"},
    {{8, "{\""}, "a safetensors file, which holds weights and no graph"},
    {{0, "\x80\x02"}, "a pickle from torch.save, which holds no exported graph. Save with torch.export.save"},
    {{0, "\x1f\x8b"}, "a gzip file. Unpack it first"},
    {{0, "\xff\xfe"}, "UTF-16 text, as PowerShell's > writes. Save it as UTF-8"},
    {{0, "{"}, "JSON text. Open the whole .pt2 archive instead"},
    {{0, "<"}, "a web page or other markup, as a failed download leaves behind"},
};

/// ONNX has no signature. Its first field is a small IR version, and the next is one of the model's other fields.
bool looksLikeOnnx(std::string_view start)
{
    return start.size() > 2 && start[0] == 0x08 && start[1] > 0 && start[1] < 32
           && "\x12\x1a\x22\x28\x32\x3a\x42"sv.find(start[2]) != std::string_view::npos;
}

} // namespace

std::optional<std::string> describeOtherFile(std::string_view start)
{
    if (start.empty())
        return "the file is empty";
    if (looksLikeOnnx(start))
        return "this is an ONNX model. Open the .pt2 that torch.export.save writes";
    if (start.find("\"passlens_recording\"") != std::string_view::npos)
        return "this recording has been edited: it has to start with {\"passlens_recording\", and hold one JSON object "
               "a line";
    for (const OtherFile& other : otherFiles) {
        if (other.signature.matches(start))
            return fmt::format("this is {}", other.description);
    }
    return std::nullopt;
}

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
