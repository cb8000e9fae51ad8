#pragma once

#include "engine/graph/program.h"

namespace passlens {

/// What a partitioner decides beyond the operator's name, from ExecuTorch 1.6 on.
struct VendorRules {
    /// Looks at the arguments and types of calls that have their verdict by name, and may change it.
    void (*judge)(const Program& program, std::vector<Verdict>& calls);
    /// Takes calls out of their partitions again.
    void (*prune)(const Program& program, std::vector<Verdict>& calls);
};

extern const VendorRules samsungRules;
extern const VendorRules qualcommRules;

inline void refuse(Verdict& call, std::string reason)
{
    call.isAccepted = false;
    call.partition = 0;
    call.reason = std::move(reason);
}

} // namespace passlens
