#include "engine/prediction/edge_builder.h"

#include "engine/support/error.h"

#include <algorithm>
#include <utility>

namespace passlens {

EdgeBuilder::EdgeBuilder(const Backend* backend, std::size_t nodeCount)
    : m_backend(backend)
    , m_allowance(2'000'000 + 200 * nodeCount)
{
}

void EdgeBuilder::setOrigin(NodeId origin, bool isNested)
{
    m_origin = origin;
    m_isNested = isNested;
}

bool EdgeBuilder::keepsWhole(std::string_view operatorName) const
{
    return m_backend
           && (m_backend->has(operatorName, Backend::Trait::Whole)
               || m_backend->has(operatorName, Backend::Trait::Rewritten));
}

void EdgeBuilder::spend(std::size_t work)
{
    if (work > m_allowance)
        throw Error("the graph is too large to check: decomposed, it would grow more than 200 times");
    m_allowance -= work;
}

EdgeBuilder::Feed EdgeBuilder::add(std::string_view operatorName, const Feeds& inputs, bool isKnown)
{
    spend(1 + inputs.size());
    if (m_backend && !m_isNested && !inputs.empty() && m_backend->has(operatorName, Backend::Trait::Removed))
        return inputs.front();
    operatorName.remove_suffix(operatorName.ends_with('!') && isKnown ? 1 : 0);

    Verdict call{.node = m_origin,
                 .operatorName = std::string(operatorName),
                 .isAccepted = m_backend && m_backend->accepts(operatorName),
                 .isNested = m_isNested,
                 .isKnown = isKnown,
                 .readsInput = false};
    for (const Feed& input : inputs) {
        call.readsInput = call.readsInput || input.readsInput;
        if (input.call)
            call.inputs.push_back(*input.call);
    }
    m_calls.push_back(std::move(call));
    m_isLive.push_back(operatorName.starts_with("aten._assert"));
    return {m_calls.size() - 1, m_calls.back().readsInput};
}

EdgeBuilder::Feed EdgeBuilder::addTypical(std::string_view operatorName, const Feeds& inputs)
{
    const Template* pattern = keepsWhole(operatorName) ? nullptr : m_decompositions.typical(operatorName);
    if (!pattern || pattern->has(operatorName))
        return add(operatorName, inputs);
    const Arguments byPosition = [&](std::string_view key) {
        const auto position = static_cast<std::size_t>(key.empty() ? inputs.size() : key.front() - '0');
        return position < inputs.size() ? Feeds{inputs[position]} : Feeds();
    };
    return resolve(pattern->results.front(), addSteps(*pattern, byPosition, inputs), byPosition);
}

EdgeBuilder::Feeds EdgeBuilder::addSteps(const Template& pattern, const Arguments& arguments, const Feeds& others,
                                         const Feeds& shared, const Feeds& sizes)
{
    // The templates hold what Samsung keeps whole, and any other target goes on to decompose that.
    static const Backend shapedFor("enn", "1.4");
    Feeds made;
    for (const Template::Step& step : pattern.steps) {
        if (!shared.empty() && !step.isPerItem) {
            made.push_back(shared[made.size()]);
            continue;
        }
        Feeds inputs;
        for (const Template::Reference& input : step.inputs)
            std::ranges::copy(input.step ? Feeds{made[*input.step]} : arguments(input.argument),
                              std::back_inserter(inputs));
        if (&step == &pattern.steps.back())
            inputs.insert(inputs.end(), others.begin(), others.end());
        if (step.operatorName == "aten.view_copy.default" || pattern.steps.size() == 1)
            inputs.insert(inputs.end(), sizes.begin(), sizes.end());
        const bool goesOn = shapedFor.has(step.operatorName, Backend::Trait::Whole);
        made.push_back(goesOn ? addTypical(step.operatorName, inputs) : add(step.operatorName, inputs));
        if (m_backend && m_backend->has(step.operatorName, Backend::Trait::Early) && made.back().call
            && m_calls[*made.back().call].operatorName == step.operatorName)
            m_calls[*made.back().call].isAccepted = false;
    }
    return made;
}

EdgeBuilder::Feed EdgeBuilder::resolve(const Template::Reference& reference, const Feeds& steps,
                                       const Arguments& arguments)
{
    if (reference.step)
        return steps[*reference.step];
    const Feeds given = arguments(reference.argument);
    return given.empty() ? Feed() : given.front();
}

void EdgeBuilder::keep(const Feed& feed)
{
    if (feed.call)
        m_isLive[*feed.call] = true;
}

/// An adaptive average pool of a channels-last image ends in a mean and an as_strided. The second is counted as more
/// of the first, which comes to the same as dropping it.
void EdgeBuilder::foldStridesAfterMeans()
{
    for (Verdict& call : m_calls) {
        const Verdict* mean = call.inputs.size() == 1 ? &m_calls[call.inputs.front()] : nullptr;
        if (mean && mean->operatorName == "aten.mean.dim" && m_backend->has(call.operatorName, Backend::Trait::Folded))
            std::tie(call.operatorName, call.isAccepted) = std::tie(mean->operatorName, mean->isAccepted);
    }
}

std::vector<Verdict> EdgeBuilder::finish() &&
{
    if (m_backend)
        foldStridesAfterMeans();
    std::vector<Verdict> all = std::exchange(m_calls, {});
    for (std::size_t index = all.size(); index-- > 0;) {
        for (const std::uint32_t input : all[index].inputs)
            m_isLive[input] = m_isLive[input] || m_isLive[index];
    }
    std::vector<std::uint32_t> renumbered(all.size());
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (!m_isLive[index])
            continue;
        renumbered[index] = static_cast<std::uint32_t>(m_calls.size());
        for (std::uint32_t& input : all[index].inputs)
            input = renumbered[input];
        m_calls.push_back(std::move(all[index]));
    }
    return std::move(m_calls);
}

} // namespace passlens
