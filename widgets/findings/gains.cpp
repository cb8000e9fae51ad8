#include "widgets/findings/gains.h"

#include "engine/report/trials.h"
#include "engine/support/text.h"

namespace passlens {

void addTrialsGain(FindingCard::Context& context, const Diagnosis& finding, const std::vector<Trial>& trials)
{
    if (const Trial* trial = finding.finding.cure ? trialOf(*finding.finding.cure, trials) : nullptr) {
        context.isGain = trial->isKept;
        context.gain = outcomeOf(*trial, trials);
    }
}

void addLinesGain(FindingCard::Context& context, const Diagnosis& finding, const Difference& difference, bool isEarlier)
{
    const auto change = std::ranges::find_if(difference.lines, [&](const LineChange& each) {
        const SourceLine& line = (isEarlier ? each.before : each.after).line;
        return finding.line && line.line == finding.line->line && line.file == finding.line->file;
    });
    // With the same calls on the CPU, another time is only noise.
    if (change == difference.lines.end() || change->before.cpuCalls == change->after.cpuCalls
        || ruleOf(finding.finding).category != Rule::Category::Slow)
        return;
    std::vector<std::string> changes;
    addChange(changes, Metric::Unit::Milliseconds, change->before.milliseconds, change->after.milliseconds);
    addChange(changes, Metric::Unit::Count, change->before.cpuCalls, change->after.cpuCalls, " CPU calls");
    context.isGain = change->after.cpuCalls < change->before.cpuCalls;
    context.gain = "This line: " + joined(changes);
}

} // namespace passlens
