#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace passlens {

struct Module;
using ModulePtr = std::shared_ptr<const Module>;

/// One call of an nn.Module, shared by the nodes that it made. A module that is called twice is two of these.
struct Module {
    ModulePtr parent;
    std::string path; ///< "model.layers.0"
    std::string type; ///< "transformers.LlamaDecoderLayer"
    /// True where this stands for no module but for the nodes of one rewrite, and `path` is their label.
    bool isReplacement = false;
};

struct SourceLine {
    std::string file;
    int line = 0;
    std::string code;
    std::string function;

    /// "model.py:41"
    std::string location() const;
    /// Whether it is in Python itself, in PyTorch, or in the export's tools.
    bool isInLibrary() const;
};

/// The frames of a stack trace as Python prints it, the outermost first.
std::vector<SourceLine> framesIn(std::string_view trace);
/// The innermost frame outside Python, PyTorch, ExecuTorch and torchao, unless the model itself lives in one of those.
std::optional<SourceLine> usersLineIn(std::string_view trace);

/// Where a node came from in the user's model: torch.fx's `meta`, less the value. Cheap to copy.
struct Origin {
    ModulePtr module; ///< the innermost one; null at the model's top level or where unknown
    std::shared_ptr<const std::string> stackTrace;
    /// The whole metadata as the file holds it, to be written back. It lives as long as the program's Source.
    std::string_view record;
    /// ExecuTorch's `debug_handle`, by which a built program refers to the node. 0 where there is none.
    std::uint32_t handle = 0;
    /// The name, in the export, of the node that this one comes from. Null where PyTorch did not say.
    std::shared_ptr<const std::string> exported;
    bool isUnquantized = false; ///< a quantizer looked at it and left it in float

    /// The innermost real module, or null.
    const Module* owner() const;
    std::vector<SourceLine> frames() const { return stackTrace ? framesIn(*stackTrace) : std::vector<SourceLine>(); }
    /// The user's line among those.
    std::optional<SourceLine> sourceLine() const { return stackTrace ? usersLineIn(*stackTrace) : std::nullopt; }
    /// The owner's path, and the source line as "model.py:41". Each is empty where it is not known.
    std::string modulePath() const { return owner() ? owner()->path : ""; }
    std::string location() const;
};

} // namespace passlens
