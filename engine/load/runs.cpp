#include "engine/load/runs.h"

#include "engine/load/xnnpack_events.h"

#include <algorithm>

namespace passlens {
namespace {

/// A run does not name its method, so it is known by the instructions that it executed.
class RunJudge {
public:
    RunJudge(const etdump::Source& profile, const pte::Source& program, const pte::Method& method)
        : m_profile(profile)
        , m_method(method)
    {
        const std::vector insides = program.cheapInsides(method);
        for (std::size_t i = 0; i < insides.size(); ++i) {
            // A recording made its own profile, so there the count could only raise a false alarm.
            const bool isKnown = insides[i] && profile.path != program.path
                                 && method.delegates[i].backend == "XnnpackBackend"
                                 && std::ranges::count(insides[i]->operators, "XNNScaledDotProductAttention") == 0;
            m_heavyNodes.push_back(!isKnown ? -1 : std::ranges::count_if(insides[i]->calls, [&](NodeId id) {
                return isHeavyInXnnpack(insides[i]->program.node(id).target);
            }));
        }
        m_delegateCalls =
            std::ranges::count_if(method.calls, [](const pte::Call& call) { return call.delegate.has_value(); });
        for (const std::string& name : profile.names) {
            m_isHeavy.push_back(isHeavyInXnnpack(name));
            m_stems.push_back(pte::stemOf(name));
        }
        for (const pte::Call& call : method.calls)
            m_ownStems.push_back(pte::stemOf(call.name));
    }

    /// Empty if the run may be one of the method.
    std::string objection(const etdump::Run& run) const
    {
        std::size_t delegates = 0;
        for (const etdump::Call& call : run.calls) {
            const auto own = std::ranges::lower_bound(m_method.calls, call.instruction, {}, &pte::Call::instruction);
            const auto ran = [&] {
                return call.isDelegate ? "a delegate" : call.name == 0 ? "a kernel" : m_profile.names[call.name];
            };
            if (own == m_method.calls.end() || own->instruction != call.instruction)
                return fmt::format("the run called {} at instruction {}, where {} has no call", ran(), call.instruction,
                                   m_method.name);
            if (own->delegate.has_value() != call.isDelegate
                || (call.name != 0 && m_stems[call.name] != m_ownStems[own - m_method.calls.begin()]))
                return fmt::format("the run called {} at instruction {}, where {} calls {}", ran(), call.instruction,
                                   m_method.name, own->name);
            delegates += call.isDelegate ? 1 : 0;
            const std::ptrdiff_t heavy = std::ranges::count_if(
                run.insideOf(call), [&](const etdump::Span& span) { return m_isHeavy[span.name]; });
            if (call.insideCount > 0 && m_heavyNodes[*own->delegate] >= 0 && heavy != m_heavyNodes[*own->delegate])
                return fmt::format(
                    "the delegate at instruction {} ran {} convolutions and matrix products, and holds {}",
                    call.instruction, heavy, m_heavyNodes[*own->delegate]);
        }
        // The runtime can be told to leave out the kernels.
        const bool isWhole = run.calls.size() == m_method.calls.size()
                             || (run.calls.size() == delegates && delegates == m_delegateCalls);
        return m_method.hasJumps || isWhole
                   ? ""
                   : fmt::format("the run made {} calls, and {} has {}. A run that failed also ends early",
                                 run.calls.size(), m_method.name, m_method.calls.size());
    }

private:
    const etdump::Source& m_profile;
    const pte::Method& m_method;
    std::vector<std::ptrdiff_t> m_heavyNodes; ///< by delegate; negative where unknown
    std::size_t m_delegateCalls = 0;
    std::vector<bool> m_isHeavy; ///< by the profile's names
    std::vector<std::string_view> m_stems; ///< likewise
    std::vector<std::string_view> m_ownStems; ///< by call
};

} // namespace

std::vector<std::size_t> runsOfMethod(const etdump::Source& profile, const pte::Source& program)
{
    const RunJudge judge(profile, program, program.method());
    std::vector<std::size_t> runs;
    for (std::size_t place = 0; place < profile.runs.size(); ++place) {
        if (judge.objection(profile.runs[place]).empty())
            runs.push_back(place);
    }
    // A run without calls fits any method, such as one that returns a constant.
    const auto isEmpty = [&](std::size_t place) { return profile.runs[place].calls.empty(); };
    if (!std::ranges::all_of(profile.runs, [](const etdump::Run& run) { return run.calls.empty(); }))
        std::erase_if(runs, isEmpty);
    if (runs.empty() && !profile.runs.empty() && profile.path != program.path) {
        const auto& longest =
            *std::ranges::max_element(profile.runs, {}, [](const etdump::Run& run) { return run.calls.size(); });
        throw Mismatch(program.path, profile.path, judge.objection(longest));
    }
    return runs;
}

std::string methodThatRan(const etdump::Source& profile, const pte::Source& program)
{
    constexpr std::size_t mostTries = 64;
    std::size_t tries = 0;
    const auto ran = [&](const pte::Method& method) {
        if (method.calls.empty() || ++tries > mostTries)
            return false;
        const RunJudge judge(profile, program, method);
        return std::ranges::any_of(
            profile.runs, [&](const etdump::Run& run) { return !run.calls.empty() && judge.objection(run).empty(); });
    };
    if (program.methods.size() == 1 || ran(program.method()))
        return program.model;
    const auto found = std::ranges::find_if(program.methods, ran);
    return found == program.methods.end() ? "" : found->name;
}

} // namespace passlens
