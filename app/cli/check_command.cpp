#include "app/cli/options.h"
#include "app/cli/step_report.h"
#include "app/cli/terminal.h"
#include "engine/checks/check.h"
#include "engine/graph/costs.h"
#include "engine/report/explanation.h"
#include "engine/support/error.h"

#include <algorithm>
#include <map>
#include <utility>

namespace passlens::cli {
namespace {

struct CheckRequest : Input, TargetFlags, ReportFlag {
    std::string failOn = "error";
    std::optional<std::size_t> maxPartitions;
    std::string maxMemory;
    std::string maxSize;
    bool showsAll = false;
    bool json = false;
};

json::Text checkJson(const Timeline& timeline, const CheckOptions& options, const CheckResult& result)
{
    const Program& program = result.program;
    const auto finding = [&](const Finding& each) {
        const Node& node = *diagnosisOf(timeline, each, &program).node;
        const std::optional<SourceLine> line = node.origin.sourceLine();
        return located(program, node)
            .add("rule", each.rule)
            .add("severity", severityName(each.severity))
            .add("message", each.message)
            .add("remedy", each.remedy)
            .add("remedy_pass", each.remedyPass.empty() ? json::Text() : each.remedyPass)
            .add("module", node.origin.modulePath())
            .add("source", !each.source.empty() ? each.source
                           : line               ? fmt::format("{}:{}", line->file, line->line)
                                                : json::Text());
    };
    json::Object counts;
    json::Object costs;
    std::vector<std::string_view> unknown;
    for (const CpuOperator& each : result.cpu) {
        counts.add(each.partitionerName(), each.count);
        costs.add(each.partitionerName(), each.cost);
        if (!each.isKnown)
            unknown.push_back(each.name);
    }
    return json::Object{
        {"target", options.target ? options.target->name : json::Text()},
        {"subject", result.delegation.subject},
        {"caveat", result.delegation.caveat},
        {"partitions", result.delegation.hasPartitioner ? result.delegation.partitions.size() : json::Text()},
        {"cpu", counts},
        {"costs", costs},
        {"unknown", unknown},
        {"findings", json::array(result.findings, finding)}};
}

void printFindings(const Timeline& timeline, const Program& program, const std::vector<Finding>& findings,
                   bool showsAll)
{
    // Each layer of a deep model repeats the findings of the first.
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> repeats;
    for (const Finding& finding : findings)
        ++repeats[{finding.message, finding.remedy}];
    for (const Finding& finding : findings) {
        std::size_t& count = repeats[{finding.message, finding.remedy}];
        if (count == 0)
            continue;
        const Node& node = *diagnosisOf(timeline, finding, &program).node;
        const std::size_t more = showsAll || count <= 3 ? 0 : std::exchange(count, 0) - 1;
        say(fmt::format("{}: {}{}{} [{}]", severityName(finding.severity), placeOf(program, node),
                        node.origin.modulePath().empty() ? "" : " in module " + node.origin.modulePath(),
                        more > 0 ? fmt::format(", and {} more like it", more) : "", finding.rule));
        const std::string text = finding.message + "\n" + finding.remedy;
        for (const std::string_view line : split(trimmed(text), '\n'))
            say("    " + std::string(line));
    }
}

void printCheck(const Timeline& timeline, const CheckResult& result, bool showsAll)
{
    printFindings(timeline, result.program, result.findings, showsAll);
    if (!result.findings.empty())
        say("");
    if (!result.cpu.empty()) {
        Ranking ranking = rankingOf(result);
        ranking.columns.pop_back(); // the findings have the reasons
        printRanking(ranking);
        say("");
    }
    const auto total = [&](Severity severity) {
        return counted(std::ranges::count(result.findings, severity, &Finding::severity), severityName(severity));
    };
    say(fmt::format("{}: {}{}{}, {}, {}.", result.delegation.subject, result.summary(),
                    result.delegation.hasPartitioner ? ". " : "", total(Severity::Error), total(Severity::Warning),
                    total(Severity::Note)));
    say(result.delegation.caveat);
}

/// "1500", "64K" or "1.5M", where K is 1024 bytes.
std::optional<double> bytesIn(const std::string& text, std::string_view flag)
{
    if (text.empty())
        return {};
    const std::string lower = lowerCase(text);
    const std::size_t end = std::min(lower.find_first_not_of("0123456789."), lower.size());
    const std::string_view unit = trimmed(std::string_view(lower).substr(end));
    const std::optional<double> number = numberIn<double>(std::string_view(lower).substr(0, end));
    for (const auto& [prefix, factor] :
         {std::pair<std::string, double>("", 1), {"k", 1 << 10}, {"m", 1 << 20}, {"g", 1 << 30}}) {
        if (number && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib"))
            return *number * factor;
    }
    throw Error("{} should be a number of bytes, such as 1500, 64K or 1.5M", flag);
}

/// The limits that the program is over, as sentences.
std::vector<std::string> excesses(const CheckRequest& request, const Timeline& timeline, const CheckResult& result)
{
    std::vector<std::string> found;
    const std::size_t partitions = result.delegation.partitions.size();
    if (result.delegation.hasPartitioner && partitions > request.maxPartitions.value_or(partitions))
        found.push_back(counted(partitions, "partition") + " are more than --max-partitions allows");
    const auto gate = [&](const std::string& limit, std::string_view flag, std::optional<std::uint64_t> bytes,
                          std::string_view what) {
        const std::optional<double> most = bytesIn(limit, flag);
        if (most && !bytes)
            throw Error("{}: {} needs a built program: a .pte, or a recording that ends with to_executorch()",
                        request.file, flag);
        if (most && static_cast<double>(*bytes) > *most)
            found.push_back(fmt::format("{} is {} bytes, which is more than {} allows", what, *bytes, flag));
    };
    const Costs none;
    const Costs& costs = timeline.costs ? *timeline.costs : none;
    gate(request.maxMemory, "--max-memory", costs.memory ? std::optional(costs.memory->plannedBytes) : std::nullopt,
         "the planned memory");
    gate(request.maxSize, "--max-size", costs.size ? std::optional(costs.size->bytes) : std::nullopt, "the size");
    return found;
}

int runCheck(const CheckRequest& request)
{
    const CheckOptions options = request.checkOptions();
    const std::array severities{Severity::Note, Severity::Warning, Severity::Error};
    const auto* least = std::ranges::find(severities, request.failOn, severityName);
    if (least == severities.end() && request.failOn != "wrong-values")
        throw Error("--fail-on should be error, wrong-values, warning or note");
    const auto fails = [&](const Finding& each) {
        return least == severities.end() ? meansWrongValues(each) : each.severity >= *least;
    };
    const TimelinePtr& loaded = options.target ? request.load() : request.loadTogether();
    const Timeline& timeline = *loaded;
    CheckResult result = aboutFile(request.file, [&] {
        ProgressLine line;
        return request.stopAfter ? check(timeline.at(request.position(timeline)), options, line.progress())
                                 : check(timeline, options, line.progress());
    });
    if (!options.target) {
        if (result.delegation.basis == Delegation::Basis::Predicted && !timeline.initial.source->holdsReasons)
            throw Error("check needs --target (enn, qnn or static) or --chipset for a model that is not lowered yet");
        std::ranges::copy(timeline.findings, std::back_inserter(result.findings));
    }
    std::vector<std::string> over = excesses(request, timeline, result);
    for (const Diagnosis& each :
         options.target ? std::vector<Diagnosis>() : request.findingsBeside(timeline, options)) {
        if (fails(each.finding))
            over.push_back(fmt::format("in the track '{}': {}: {} [{}]", each.finding.track, each.source,
                                       each.finding.message, each.finding.rule));
    }
    request.write(loaded, request.position(timeline), request.files(), {}, options);
    request.json ? printJson(checkJson(timeline, options, result)) : printCheck(timeline, result, request.showsAll);
    for (const std::string& excess : over)
        complain(request.file + ": " + excess);
    return !over.empty() || std::ranges::any_of(result.findings, fails);
}

} // namespace

Usage checkCommand()
{
    static CheckRequest given;
    const Usage::Options own = {
        {{"--fail-on"},
         "error|wrong-values|warning|note",
         "The least finding that gives exit code 1; error by default",
         &given.failOn},
        {{"--max-partitions"}, "N", "Give exit code 1 for more partitions than this", &given.maxPartitions},
        {{"--max-memory"}, "BYTES", "Likewise for more planned memory than this, such as 64M", &given.maxMemory},
        {{"--max-size"}, "BYTES", "Likewise for a larger program, with its data files", &given.maxSize},
        {{"--all"}, "", "Print each of the findings that repeat", &given.showsAll}};
    return {"check", "Gate a build on its findings, or predict what a chipset will do with a model",
            given.fileOptions() + given.companionOptions() + given.TargetFlags::options() + given.ReportFlag::options()
                + given.passOptions() + given.stopOption() + own + jsonOption(given.json),
            [] { return runCheck(given); }};
}

} // namespace passlens::cli
