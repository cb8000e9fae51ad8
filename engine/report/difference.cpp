#include "engine/report/difference.h"

#include "engine/report/outcomes.h"
#include "engine/support/text.h"

#include <algorithm>
#include <array>
#include <deque>
#include <fmt/format.h>

namespace passlens {
namespace {

/// For each later item, the earlier one with the same key. The keys are tried in turn, and an empty key matches
/// nothing.
template <typename Item, typename KeysOf>
std::vector<std::optional<std::size_t>> partnersOf(const std::vector<Item>& before, const std::vector<Item>& after,
                                                   const KeysOf& keysOf)
{
    std::vector<std::optional<std::size_t>> partners(after.size());
    std::vector<bool> isTaken(before.size());
    for (std::size_t turn = 0; turn < std::tuple_size_v<decltype(keysOf(before.front(), true))>; ++turn) {
        std::map<std::string, std::deque<std::size_t>> waiting;
        for (std::size_t place = 0; place < before.size(); ++place) {
            if (std::string key = keysOf(before[place], true)[turn]; !isTaken[place] && !key.empty())
                waiting[std::move(key)].push_back(place);
        }
        for (std::size_t place = 0; place < after.size(); ++place) {
            const auto same = partners[place] ? waiting.end() : waiting.find(keysOf(after[place], false)[turn]);
            if (same == waiting.end() || same->second.empty())
                continue;
            partners[place] = same->second.front();
            isTaken[same->second.front()] = true;
            same->second.pop_front();
        }
    }
    return partners;
}

/// The same code on the same line, the same code in the same file, and the same line with other code.
std::array<std::string, 3> keysOf(const SourceLine& line)
{
    return {line.location() + line.code,
            line.code.empty() ? "" : fmt::format("{}\n{}", lastPart(line.file, '/'), line.code), line.location()};
}

/// The check that finds a rule's findings. Empty if reading the graph does.
std::string_view checkBehind(const Finding& finding)
{
    const std::string_view rule = finding.rule;
    return rule.starts_with("runtime-")                         ? "runtime"
           : rule == rules::accuracy || rule.ends_with("-loss") ? "accuracy"
                                                                : "";
}

/// Such as a recording and a bare program. Their findings and lines cannot be paired one by one.
bool onlyOneHasLines(const Explanation& before, const Explanation& after)
{
    return before.lines.empty() != after.lines.empty();
}

void compareFindings(const Explanation& before, const Explanation& after, Difference& difference)
{
    const auto partners = partnersOf(before.findings, after.findings, [&](const Diagnosis& each, bool isEarlier) {
        const bool namesMethods = before.methods.size() > 1 && after.methods.size() > 1;
        const std::string start =
            fmt::format("{}\n{}\n", each.finding.rule, namesMethods ? (isEarlier ? before : after).methodOf(each) : "");
        std::array keys = each.line ? keysOf(*each.line) : std::array<std::string, 3>{each.cause(), each.title()};
        // A line with other code and other operators on the CPU has a new finding.
        keys.back() += keys.back().empty() ? "" : each.title();
        for (std::string& key : keys)
            key.insert(0, key.empty() ? "" : start);
        return keys;
    });
    std::array<std::set<std::string_view>, 2> seen; // the rules of before and after, if findings go by those alone
    for (std::size_t side = 0; side < 2 && onlyOneHasLines(before, after); ++side) {
        for (const Diagnosis& each : (side == 0 ? before : after).findings)
            seen[side].insert(each.finding.rule);
    }
    std::vector<bool> remains(before.findings.size());
    for (std::size_t place = 0; place < partners.size(); ++place) {
        const Diagnosis& each = after.findings[place];
        (partners[place] || seen[0].contains(each.finding.rule) ? difference.remaining : difference.added)
            .push_back(each);
        if (partners[place])
            remains[*partners[place]] = true;
    }
    // What nobody looked for afterwards has not been fixed.
    std::set<std::string_view> repeated{""};
    for (const Check& check : after.checks)
        repeated.insert(check.hasRun() ? std::string_view(check.name) : "");
    const bool isLowered = std::ranges::any_of(after.methods, &ExplainedMethod::hasDelegation);
    for (std::size_t place = 0; place < remains.size(); ++place) {
        const Diagnosis& each = before.findings[place];
        if (remains[place] || seen[1].contains(each.finding.rule))
            continue;
        if (repeated.contains(checkBehind(each.finding)) && (isLowered || !ruleOf(each.finding).isAboutCosts()))
            difference.fixed.push_back(each);
        else
            difference.caveats.push_back(fmt::format("{} at {} was not checked again.", each.finding.rule,
                                                     each.source.empty() ? each.node->name : each.source));
    }
}

void compareLines(const Explanation& before, const Explanation& after, Difference& difference)
{
    const auto absent = [](const Explanation& explanation) {
        return LineFigures{.milliseconds = explanation.lines.empty() || !explanation.lines.front().milliseconds
                                               ? std::nullopt
                                               : std::optional(0.0)};
    };
    const auto partners =
        partnersOf(before.lines, after.lines, [](const LineFigures& each, bool) { return keysOf(each.line); });
    std::vector<bool> remains(before.lines.size());
    for (std::size_t place = 0; place < partners.size(); ++place) {
        difference.lines.push_back({after.lines[place].line,
                                    partners[place] ? before.lines[*partners[place]] : absent(before),
                                    after.lines[place]});
        if (partners[place])
            remains[*partners[place]] = true;
    }
    for (std::size_t place = 0; place < remains.size(); ++place) {
        if (!remains[place])
            difference.lines.push_back({before.lines[place].line, before.lines[place], absent(after)});
    }
    std::ranges::stable_sort(difference.lines, std::greater(), [](const LineChange& each) {
        const bool isTimed = each.before.milliseconds && each.after.milliseconds;
        return std::pair(isTimed ? std::abs(*each.after.milliseconds - *each.before.milliseconds) : 0,
                         std::max(each.before.cpuCalls, each.after.cpuCalls)
                             - std::min(each.before.cpuCalls, each.after.cpuCalls));
    });
}

} // namespace

Difference compare(const Explanation& before, const Explanation& after)
{
    Difference difference{outcomesOf(before, after)};
    compareFindings(before, after, difference);
    if (onlyOneHasLines(before, after))
        difference.caveats.emplace_back("Only one of the two has source lines, so findings were matched by rule.");
    else
        compareLines(before, after, difference);
    difference.caveats.emplace_back("The outputs of the two were not compared with each other.");
    return difference;
}

} // namespace passlens
