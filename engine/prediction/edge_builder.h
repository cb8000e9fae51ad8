#pragma once

#include "engine/prediction/decompositions.h"
#include "engine/prediction/lowering.h"

#include <functional>

namespace passlens {

/// Adds calls and whole templates to an edge graph, with the backend's clean-up applied on the way.
class EdgeBuilder {
public:
    /// Where a value comes from: a call, or else an input or a constant of the model.
    struct Feed {
        std::optional<std::uint32_t> call;
        bool readsInput = false;
    };
    using Feeds = std::vector<Feed>;
    /// The feeds of a template's argument, by its key.
    using Arguments = std::function<Feeds(std::string_view)>;

    EdgeBuilder(const Backend* backend, std::size_t nodeCount);

    /// What the following calls are made for.
    void setOrigin(NodeId origin, bool isNested);
    Decompositions& decompositions() { return m_decompositions; }
    /// Whether the operator reaches the partitioner as it is, though it could be decomposed.
    bool keepsWhole(std::string_view operatorName) const;

    bool rewritesIntegers(std::string_view operatorName) const
    {
        return m_backend && m_backend->has(operatorName, Backend::Trait::Integers);
    }

    bool drops(std::string_view operatorName) const
    {
        return m_backend && m_backend->has(operatorName, Backend::Trait::Removed);
    }
    bool takesSizes() const { return m_backend && m_backend->accepts("sym_size.int"); }

    /// Adds a call as it is.
    Feed add(std::string_view operatorName, const Feeds& inputs, bool isKnown = true);
    /// Adds a call whose arguments are not known, decomposed in its typical way.
    Feed addTypical(std::string_view operatorName, const Feeds& inputs);
    /// Adds a template's steps, and gives the feed of each. With the feeds of an earlier call as `shared`, only the
    /// steps for one more item are added. The last step also reads `others`, and each view reads `sizes`.
    Feeds addSteps(const Template& pattern, const Arguments& arguments, const Feeds& others, const Feeds& shared = {},
                   const Feeds& sizes = {});
    static Feed resolve(const Template::Reference& reference, const Feeds& steps, const Arguments& arguments);

    /// Saves a call from being dropped as dead.
    void keep(const Feed& feed);
    /// Counts one unit of work against the limit.
    void spend(std::size_t work = 1);
    std::vector<Verdict> finish() &&;

private:
    void foldStridesAfterMeans();

    const Backend* m_backend;
    std::size_t m_allowance;
    Decompositions m_decompositions;
    std::vector<Verdict> m_calls;
    std::vector<bool> m_isLive; ///< by call
    NodeId m_origin{};
    bool m_isNested = false;
};

} // namespace passlens
