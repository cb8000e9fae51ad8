#pragma once

#include "engine/passes/builder/functions.h"
#include "engine/passes/fallbacks/call_site.h"
#include "engine/support/error.h"

namespace passlens {

/// The same computation as one call, spelled with operators that a backend takes.
struct Respelling {
    std::string reason; ///< for the step
    /// Adds the nodes, and gives the one that takes the call's place. It may outlive the match, so it captures by
    /// value.
    std::function<Tensor(Builder&)> formula;
    std::vector<NodeId> absorbed; ///< earlier calls that the formula no longer reads
    std::string remainder; ///< an operator that stays on the CPU all the same: "aten.sum.dim_IntList"
    std::optional<Finding> finding; ///< what the rewrite assumes
    std::vector<std::pair<NodeId, ValuePtr>> newValues; ///< of other nodes whose shapes change with it
    bool isForPeople = false; ///< the formula reads the call's one input and names no size, so a model can hold it

    // What the guards in guards.cpp need to know about the formula.
    bool fitsAnyShape = false; ///< it is right even where the shapes are not those that the file gives
    bool roundsDifferently = false; ///< a result that was exact may be off in its last digit
    bool mayChangeStrides = false; ///< of its result or of later ones, at least if an input has other strides
    bool onlyRemoves = false; ///< the call's readers get an earlier node
    bool makesQuantizedLayer = false; ///< the pass has checked the dequantize and quantize calls around it
    bool avoidsFault = false; ///< it is there to keep XNNPACK from going wrong, and joins no partitions
    bool staysOnCpu = false; ///< it is of use without a backend too
};

/// Nothing if the call is not the pass's pattern. Throws Error, with a reason that follows "since", if it is the
/// pattern and has to stay. It changes nothing, so it also tells a finding whether the pass would help.
using RespellingMatch = std::optional<Respelling> (*)(const CallSite&);

/// A pass that replaces each call that `match` and the guards accept, in every graph, with one step for each.
Pass respellingPass(std::string name, std::string description, RespellingMatch match,
                    std::vector<PassOption> options = {});

/// The formula as Python that computes `y` from `x`. Empty unless it is for people.
std::string codeOf(const CallSite& call, const Respelling& respelling);

inline constexpr std::string_view fallbackPurpose = "CPU fallbacks";

} // namespace passlens
