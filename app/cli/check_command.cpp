#include "app/cli/options.h"
#include "app/cli/step_report.h"
#include "app/cli/terminal.h"
#include "engine/checks/check.h"
#include "engine/support/error.h"

#include <algorithm>
#include <map>
#include <utility>

namespace passlens::cli {
namespace {

struct CheckRequest : Input, TargetFlags {
    std::string failOn = "error";
    std::optional<std::size_t> maxPartitions;
    bool showsAll = false;
    bool json = false;
};

json::Text checkJson(const Program& program, const CheckOptions& options, const CheckResult& result)
{
    const auto finding = [&](const Finding& each) {
        const Node& node = program.node(each.node);
        const std::optional<SourceLine> line = node.origin.sourceLine();
        return located(program, node)
            .add("rule", each.rule)
            .add("severity", severityName(each.severity))
            .add("message", each.message)
            .add("remedy", each.remedy)
            .add("remedy_pass", each.remedyPass.empty() ? json::Text() : each.remedyPass)
            .add("module", node.origin.modulePath())
            .add("source", line ? fmt::format("{}:{}", line->file, line->line) : json::Text());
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
        {"target", options.target->name},
        {"subject", result.delegation.subject},
        {"caveat", result.delegation.caveat},
        {"partitions", result.delegation.hasPartitioner ? result.delegation.partitions.size() : json::Text()},
        {"cpu", counts},
        {"costs", costs},
        {"unknown", unknown},
        {"findings", json::array(result.findings, finding)}};
}

void printFindings(const Program& program, const std::vector<Finding>& findings, bool showsAll)
{
    // Each layer of a deep model repeats the findings of the first.
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> repeats;
    for (const Finding& finding : findings)
        ++repeats[{finding.message, finding.remedy}];
    for (const Finding& finding : findings) {
        std::size_t& count = repeats[{finding.message, finding.remedy}];
        if (count == 0)
            continue;
        const Node& node = program.node(finding.node);
        const std::size_t more = showsAll || count <= 3 ? 0 : std::exchange(count, 0) - 1;
        say(fmt::format("{}: {}{}{} [{}]", severityName(finding.severity), placeOf(program, node),
                        node.origin.modulePath().empty() ? "" : " in module " + node.origin.modulePath(),
                        more > 0 ? fmt::format(", and {} more like it", more) : "", finding.rule));
        say("    " + finding.message);
        say("    " + finding.remedy);
    }
}

void printCheck(const Program& program, const CheckResult& result, bool showsAll)
{
    printFindings(program, result.findings, showsAll);
    if (!result.findings.empty())
        say("");
    if (!result.cpu.empty()) {
        printRanking(rankingOf(result));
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

int runCheck(const CheckRequest& request)
{
    const CheckOptions options = request.checkOptions();
    if (!options.target)
        throw Error("check needs --target (enn, qnn or static) or --chipset");
    const std::array severities{Severity::Note, Severity::Warning, Severity::Error};
    const auto* least = std::ranges::find(severities, request.failOn, severityName);
    if (least == severities.end())
        throw Error("--fail-on should be error, warning or note");
    const Timeline& timeline = *request.load();
    const Program program = timeline.at(request.position(timeline));
    const CheckResult result =
        aboutFile(request.file, [&] { return check(program, options, ProgressLine().progress()); });
    request.json ? printJson(checkJson(program, options, result)) : printCheck(program, result, request.showsAll);

    const std::size_t partitions = result.delegation.partitions.size();
    const bool hasTooMany = result.delegation.hasPartitioner && partitions > request.maxPartitions.value_or(partitions);
    if (hasTooMany)
        complain(fmt::format("{}: {} are more than --max-partitions allows", request.file,
                             counted(partitions, "partition")));
    return hasTooMany
           || std::ranges::any_of(result.findings, [&](const Finding& each) { return each.severity >= *least; });
}

} // namespace

Usage checkCommand()
{
    static CheckRequest given;
    const Usage::Options own = {
        {{"--fail-on"},
         "error|warning|note",
         "The least finding that gives exit code 1; error by default",
         &given.failOn},
        {{"--max-partitions"}, "N", "Give exit code 1 for more partitions than this", &given.maxPartitions},
        {{"--all"}, "", "Print each of the findings that repeat", &given.showsAll}};
    return {"check", "Predict what a chipset will do with a model",
            given.fileOptions() + given.options() + given.passOptions() + given.stopOption() + own
                + jsonOption(given.json),
            [] { return runCheck(given); }};
}

} // namespace passlens::cli
