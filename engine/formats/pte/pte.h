#pragma once

#include "engine/formats/open.h"
#include "engine/support/bytes.h"

namespace passlens {
namespace pte {

/// One of the settings that a delegate was compiled with.
struct CompileSpec {
    std::string key;
    std::string bytes;
    /// A vendor's options as JSON, printable bytes as they are, and any others in hex.
    std::string text;
    /// Each of a vendor's options that has a value, by its path. Empty for any other spec.
    std::vector<std::pair<std::string, std::string>> options;

    std::vector<std::string> warnings; ///< such as of fields that we do not know

    bool operator==(const CompileSpec&) const = default;
};

/// A part of a method that a backend compiled.
struct Delegate {
    std::string backend; ///< "QnnBackend"
    Bytes code; ///< as the backend compiled it
    std::vector<CompileSpec> specs;
    std::string target; ///< SpecKind::target of the vendor whose spec it has; else empty
    std::vector<std::string> chipsets; ///< that its spec names

    /// "QnnBackend for SM8650, 1.2 MiB"
    std::string title() const;
};

struct Method {
    std::string name;
    std::size_t nodeCount = 0; ///< of its graph
    std::vector<std::string> calls; ///< in order: "aten::relu.out", "delegate:QnnBackend"
    std::vector<Delegate> delegates;
    std::vector<std::uint64_t> arenas; ///< the bytes of each block of memory that the runtime must be given
    std::string constant; ///< what it returns, if it does nothing but return numbers or text
    bool hasDynamicShapes = false; ///< the sizes of such tensors are their upper bounds

    std::uint64_t plannedBytes() const;
};

struct DelegateCall {
    NodeId node;
    std::size_t delegate = 0; ///< its place in Method::delegates
};

/// What a built program holds besides the graph of the one method that was read, which is `model`.
struct Source : passlens::Source {
    std::vector<Method> methods; ///< in the order of `models`
    std::vector<DelegateCall> delegateCalls; ///< of the method that was read, in order
    std::vector<Bytes> constants; ///< weights in the file, outside the delegates' code
    std::uint64_t constantBytes = 0;

    std::map<std::string, std::uint64_t> weightChecksums() const override;
    std::string contentsOf(NodeId call) const override;

    std::optional<Program> readGraph(const std::string& name) const override;
    std::vector<Fact> facts(std::optional<NodeId> node) const override;
    void addFacts(json::Object& report) const override;
};

} // namespace pte

/// Reads an ExecuTorch program. Use openStages(), which also names the file in errors.
/// A kernel call has a target like "torch.ops.aten.relu.out", and a delegate call one like "delegate.QnnBackend".
void readPte(const std::filesystem::path& path, const OpenOptions& options, const StageSink& sink);

} // namespace passlens
