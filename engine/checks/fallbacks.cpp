// Ranks the operators on the CPU.
//
// Two operators often split the graph at the same place, so delegating only one of them saves no partition. The
// ranking therefore goes in rounds. Each round looks at the sets of operators that stand between two partitions, picks
// the set that saves the most partitions for each of its operators, and treats that set as delegated from then on.

#include "engine/checks/fallbacks.h"

#include "engine/graph/operators.h"
#include "engine/graph/partitions.h"
#include "engine/support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace passlens {
namespace {

/// Each trial takes a pass over the graph. This bounds the calls that all trials visit together.
constexpr std::size_t mostVisits = 20'000'000;
constexpr std::size_t none = SIZE_MAX;

using Team = std::set<std::size_t>; // places in the list of operators

class Trials {
public:
    Trials(const std::vector<Verdict>& calls, std::vector<std::size_t> operatorOf)
        : m_calls(calls)
        , m_operatorOf(std::move(operatorOf))
    {
    }

    bool isExhausted() const { return m_visits > mostVisits; }

    /// By call, its partition if the backend took these operators too.
    std::vector<std::uint32_t> partitionsWith(const Team& team)
    {
        m_visits += m_calls.size();
        std::vector<bool> isTaken;
        for (const Verdict& call : m_calls) {
            const bool follows = call.operatorName == "getitem" && !call.inputs.empty() && isTaken[call.inputs.front()]
                                 && !m_calls[call.inputs.front()].isAccepted;
            isTaken.push_back(call.isAccepted || follows || team.contains(m_operatorOf[isTaken.size()]));
        }
        return partitionsOf(m_calls, isTaken);
    }
    std::size_t countWith(const Team& team) { return std::ranges::max(partitionsWith(team)); }

    /// For each two partitions in a row, the operators on the way from one to the next.
    std::set<Team> barriers(const Team& taken)
    {
        const std::vector<std::uint32_t> partitions = partitionsWith(taken);
        std::vector<std::uint32_t> above = partitions; // the last partition that leads to a call
        std::vector<std::uint32_t> below(partitions.size(), UINT32_MAX); // and the first that it leads to
        for (std::size_t call = 0; call < m_calls.size(); ++call) {
            for (const std::uint32_t input : m_calls[call].inputs)
                above[call] = std::max(above[call], above[input]);
        }
        std::map<std::uint32_t, Team> teams;
        for (std::size_t call = m_calls.size(); call-- > 0;) {
            for (const std::uint32_t input : m_calls[call].inputs)
                below[input] = std::min(below[input], partitions[call] > 0 ? partitions[call] : below[call]);
            if (partitions[call] == 0 && m_operatorOf[call] != none && above[call] > 0
                && below[call] == above[call] + 1)
                teams[above[call]].insert(m_operatorOf[call]);
        }
        std::set<Team> distinct;
        for (auto& [partition, team] : teams)
            distinct.insert(std::move(team));
        return distinct;
    }

private:
    const std::vector<Verdict>& m_calls;
    std::vector<std::size_t> m_operatorOf; ///< by call
    std::size_t m_visits = 0;
};

/// Fills in the costs, and gives each operator's round.
std::vector<std::size_t> weighPartitions(std::vector<CpuOperator>& cpu, Trials trials)
{
    const std::size_t start = trials.countWith({});
    std::size_t now = start;
    for (std::size_t each = 0; each < cpu.size() && !trials.isExhausted(); ++each)
        cpu[each].cost = now - std::min(now, trials.countWith({each}));

    std::vector<std::size_t> rounds(cpu.size(), none);
    Team taken;
    for (std::size_t round = 0; !trials.isExhausted(); ++round) {
        Team best;
        std::size_t bestGain = 0;
        for (const Team& team : trials.barriers(taken)) {
            Team all = taken;
            all.insert(team.begin(), team.end());
            const std::size_t gain = trials.isExhausted() ? 0 : now - std::min(now, trials.countWith(all));
            if (gain * std::max<std::size_t>(best.size(), 1) > bestGain * team.size()) {
                best = team;
                bestGain = gain;
            }
        }
        if (best.empty())
            break;
        now -= bestGain;
        std::vector<std::size_t> needed(best.begin(), best.end());
        if (round > 0 && trials.countWith(best) + bestGain > start) // the gain builds on earlier rounds
            needed.insert(needed.end(), taken.begin(), taken.end());
        for (const std::size_t each : best) {
            taken.insert(each);
            rounds[each] = round;
            cpu[each].jointCost = bestGain;
            for (const std::size_t partner : needed) {
                if (partner != each)
                    cpu[each].partners.push_back(cpu[partner].name);
            }
        }
    }
    return rounds;
}

bool isFree(std::string_view name)
{
    return kernelOf(name) == Kernel::BuiltIn && !name.starts_with("higher_order.");
}

void addCall(CpuOperator& each, const Verdict& verdict, const Effort& effort)
{
    const std::string remedy = remedyFor(verdict);
    constexpr std::size_t mostRefusals = 50; // a reason may name a shape, and so differ for every call
    auto refusal = std::ranges::find_if(each.refusals, [&](const CpuOperator::Refusal& other) {
        return other.reason == verdict.reason && other.remedyPass == verdict.remedyPass;
    });
    if (refusal == each.refusals.end() && each.refusals.size() > mostRefusals)
        (--refusal)->reason = "several other reasons";
    else if (refusal == each.refusals.end())
        refusal = each.refusals.insert(refusal, {verdict.reason, remedy, verdict.remedyPass});
    if (verdict.readsInput) // the advice for a constant call fits only if all are constant
        refusal->remedy = remedy;
    refusal->nodes.push_back(verdict.node);
    const std::size_t id = indexOf(verdict.node);
    if (++each.count > 1 && each.nodes.back() == verdict.node)
        return;
    each.nodes.push_back(verdict.node);
    each.operations += id < effort.operations.size() ? effort.operations[id] : 0;
    if (id < effort.milliseconds.size()) {
        for (std::optional<double>* sum : {&each.milliseconds, &refusal->milliseconds})
            *sum = sum->value_or(0) + effort.milliseconds[id];
    }
}

} // namespace

std::string CpuOperator::partitionerName() const
{
    // These never become edge operators, and go by their bare Python names.
    const bool isBare = kernelOf(name) == Kernel::BuiltIn || name == "aten.scalar_tensor.default";
    return isBare ? name.substr(name.find('.') + 1) : name;
}

std::string CpuOperator::gain() const
{
    const std::size_t saved = std::max(cost, jointCost);
    if (saved == 0)
        return {};
    const std::string what = refusals.size() > 1 ? fmt::format("all {} calls of this operator", count) : "it";
    if (cost == saved)
        return fmt::format("Delegating {} would save {}.", what, counted(saved, "partition"));
    const std::size_t named = partners.size() > 5 ? 3 : partners.size();
    const auto shortName = [](const std::string& each) { return elided(Node{.target = each}.shortOperatorName(), 60); };
    return fmt::format("Delegating {} would save {}, but only together with {}{}.", what, counted(saved, "partition"),
                       joined(std::span(partners).first(named), ", ", shortName),
                       named < partners.size() ? " and " + counted(partners.size() - named, "more operator") : "");
}

std::string asSentence(std::string_view reason)
{
    return std::string(reason) + (reason.ends_with('.') ? "" : ".");
}

std::string remedyFor(const Verdict& verdict)
{
    if (isFree(verdict.operatorName))
        return "Nothing needs to be done: it only computes or checks a size, which takes almost no time.";
    if (!verdict.remedyPass.empty())
        return verdict.remedy;
    if (!verdict.readsInput && !verdict.isNested)
        return "That call depends on no input. Compute it once and keep it as a buffer, or run ExecuTorch's "
               "constant_prop_pass before you lower.";
    if (verdict.operatorName.starts_with("quantized_decomposed.")
        && verdict.operatorName.find("quantize_per") != std::string::npos)
        return "It converts between float and integers beside a partition. Delegate its neighbour or, at the model's "
               "inputs and outputs, use ExecuTorch's QuantizeInputs and QuantizeOutputs passes.";
    if (verdict.operatorName.starts_with("higher_order."))
        return "Compute both branches and choose with torch.where, or unroll the loop.";
    if (!verdict.remedy.empty())
        return verdict.remedy;
    // By words that the reasons of several backends share.
    constexpr std::pair<std::string_view, std::string_view> advice[] = {
        {"skip_", "Your partitioner's own options skip it. Remove it from them if it should be delegated."},
        {"static param", "The backend needs this operand as a constant weight. Use nn.Linear or F.linear, or keep the "
                         "operand as a buffer."},
        {"dtype", "The backend takes it only for some dtypes, usually float32. If it only prepares indices or a mask, "
                  "compute those outside the model."},
        {"dynamic", "Export with a fixed shape, and pad the inputs to it."},
    };
    const std::string reason = lowerCase(verdict.reason);
    for (const auto& [word, remedy] : advice) {
        if (reason.find(word) != std::string::npos)
            return std::string(remedy);
    }
    return "Write it with operators that the backend takes, or move it to the start or the end of the model.";
}

std::vector<RankedRefusal> rankedRefusals(const std::vector<CpuOperator>& cpu)
{
    std::vector<RankedRefusal> rows;
    for (const CpuOperator& each : cpu) {
        for (const CpuOperator::Refusal& refusal : each.refusals)
            rows.push_back({&each, &refusal});
    }
    std::ranges::stable_sort(rows, std::greater(), [](const RankedRefusal& row) {
        return std::pair(!row.owner->isFree, row.refusal->milliseconds.value_or(0));
    });
    return rows;
}

std::vector<CpuOperator> rankedCpuOperators(const Delegation& delegation, const Effort& effort)
{
    std::vector<CpuOperator> cpu;
    std::map<std::string_view, std::size_t> places;
    std::vector<std::size_t> operatorOf;
    for (const Verdict& verdict : delegation.verdicts) {
        operatorOf.push_back(none);
        if (verdict.partition > 0 || verdict.isNested || verdict.operatorName == "getitem")
            continue;
        const auto [place, isNew] = places.try_emplace(verdict.operatorName, cpu.size());
        if (isNew)
            cpu.push_back(
                {.name = verdict.operatorName, .isKnown = verdict.isKnown, .isFree = isFree(verdict.operatorName)});
        addCall(cpu[operatorOf.back() = place->second], verdict, effort);
    }
    if (cpu.empty())
        return cpu;
    const std::vector<std::size_t> rounds = weighPartitions(cpu, {delegation.verdicts, std::move(operatorOf)});
    const auto keyOf = [&](const CpuOperator& each) {
        return std::tuple(each.milliseconds.value_or(0), none - rounds[places[each.name]], !each.isFree,
                          each.operations, each.count);
    };
    std::ranges::stable_sort(cpu, std::greater(), keyOf);
    for (CpuOperator& each : cpu) {
        std::ranges::stable_sort(each.refusals, std::greater(), [](const CpuOperator::Refusal& refusal) {
            return std::pair(refusal.milliseconds.value_or(0), refusal.nodes.size());
        });
    }
    return cpu;
}

} // namespace passlens
