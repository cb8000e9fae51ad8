#pragma once

#include "engine/graph/ids.h"

#include <optional>
#include <string>
#include <vector>

namespace passlens {

/// Where one call runs.
struct Verdict {
    NodeId node{}; ///< the call, or the node that decomposes into it
    std::string operatorName; ///< as Node::operatorName() gives it, but "getitem" for that
    std::uint32_t partition = 0; ///< counted from 1 in execution order; 0 is the CPU
    std::vector<std::uint32_t> inputs; ///< the places of the earlier verdicts whose results it reads
    bool isAccepted = false; ///< the backend takes it. In a branch or a loop it runs on the CPU all the same.
    bool isNested = false; ///< it is in a branch or a loop
    bool isKnown = true; ///< our tables have its operator
    bool readsInput = true; ///< it depends on an input of the model, and not on constants alone
    bool isApproximate = false; ///< a prediction had to assume something about it
    bool isFatal = false; ///< the backend throws when it sees the call, so the lowering fails
    std::string reason; ///< why it was refused; empty if nobody said
    std::string remedy; ///< advice, where the source of the verdict has some
    std::string cure; ///< the kind of the cure that this advice leads up to, unless that is a pass
    std::string curePass; ///< the pass of ours that rewrites it into something that the backend takes
    std::string formula; ///< a sentence on how the user's code can do the same as that pass, where that is simple
};

/// Calls that one delegate runs together.
struct Partition {
    std::string backend; ///< "XnnpackBackend"
    std::optional<NodeId> call; ///< of its delegate
    std::string target; ///< "enn" or "qnn", if it was compiled with that vendor's spec
    std::vector<std::string> chipsets; ///< that its spec names
    std::string track; ///< of a recording, which holds the backend's passes on it
    std::vector<NodeId> nodes; ///< that went into its delegate, as far as they are known
};

/// "P3". Partitions are counted from 1, in the order in which they run.
inline std::string partitionName(std::size_t number)
{
    return "P" + std::to_string(number);
}

/// The verdicts on all calls of a program, whoever gave them.
struct Delegation {
    enum class Basis { Recorded, Built, Predicted };

    Basis basis = Basis::Built;
    std::string subject; ///< "Samsung ENN in ExecuTorch 1.4.1"
    std::string caveat;
    std::vector<Verdict> verdicts; ///< in execution order
    std::vector<Partition> partitions;
    std::string backend; ///< of the first partitioner that ran, or the target's name. Empty if that is not known.
    bool hasPartitioner = true; ///< false where only the calls matter, and not where they run
    std::string curePipeline; ///< the pipeline of ours for this backend, if several of its passes have a cure here
    std::size_t curedCalls = 0; ///< the calls that those passes have a cure for
};

} // namespace passlens
