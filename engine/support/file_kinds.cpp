#include "engine/support/file_kinds.h"

#include <fmt/format.h>

namespace passlens {
namespace {

using namespace std::string_view_literals;

struct OtherFile {
    Signature signature;
    std::string_view description;
};

constexpr std::string_view etDump = "an ETDump, which `passlens-cli explain` opens";

constexpr OtherFile otherFiles[] = {
    {{0, "version https://git-lfs"}, "a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch it"},
    {{3, "\0ET"sv}, "an ExecuTorch program (.pte). `passlens-cli info` shows its delegates and their specs"},
    {{4, "FT0"}, "an ExecuTorch data file (.ptd), which `passlens-cli explain` opens"},
    {{4, "ED0"}, etDump},
    {{8, "ED0"}, etDump}, // after its size, as the runtime writes it
    {{4, "BP0"}, "an ExecuTorch bundled program (.bpte), which `passlens-cli info` opens"},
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

} // namespace passlens
