#pragma once

#include "engine/graph/program.h"

#include <unordered_map>

namespace passlens {

/// What one call of an ATen operator becomes in ExecuTorch's edge dialect: a small graph from decompositions.tsv.
struct Template {
    /// An earlier step, or else an argument of the call.
    struct Reference {
        std::optional<std::size_t> step;
        std::string_view argument; ///< a key for argumentAt()
    };
    struct Step {
        std::string_view operatorName;
        std::vector<Reference> inputs;
        bool isPerItem = false; ///< in a call that yields a list, it is made anew for each item
    };

    std::vector<Step> steps;
    std::vector<Reference> results; ///< for a list, one that stands for every item
    std::vector<std::string_view> arguments; ///< all that it names, also those whose data it does not read
    bool isExact = true;

    /// Whether a step's operator starts with `start`.
    bool has(std::string_view start) const;
};

/// Finds templates, and keeps those that it has parsed. For one thread.
class Decompositions {
public:
    struct Choice {
        enum class Kind {
            Stays, ///< the operator does not decompose
            Exact,
            Likely, ///< it depends on more than the table or the file tells
            Unknown,
        };
        Kind kind = Kind::Stays;
        const Template* pattern = nullptr;
    };

    /// For a call of `operatorName` with the node's arguments. The last is as for meets().
    Choice choose(std::string_view operatorName, const Program& program, const Node& node,
                  const std::vector<bool>& isTrained);
    /// For a call whose arguments are not known. Null if there is none.
    const Template* typical(std::string_view operatorName);

private:
    const Template& parsed(std::string_view text);

    std::unordered_map<const char*, Template> m_parsed;
};

/// The operator that yields what one such as aten.add_.Tensor writes in place. Empty if PyTorch has none.
std::string pureTwinOf(std::string_view operatorName);

} // namespace passlens
