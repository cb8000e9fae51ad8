#include "app/cli/commands.h"
#include "app/cli/step_report.h"
#include "app/cli/terminal.h"
#include "engine/checks/check.h"
#include "engine/support/error.h"

#include <algorithm>
#include <map>
#include <utility>

namespace passlens::cli {
namespace {

std::string moduleOf(const Node& node)
{
    return node.origin.owner() ? node.origin.owner()->path : "";
}

void printCheckJson(const Program& program, const CheckOptions& options, const CheckResult& result)
{
    const auto finding = [&](const Finding& each) {
        const Node& node = program.node(each.node);
        const std::optional<SourceLine> line = node.origin.sourceLine();
        return located(program, node)
            .addString("rule", each.rule)
            .addString("severity", severityName(each.severity))
            .addString("message", each.message)
            .addString("remedy", each.remedy)
            .add("remedy_pass", each.remedyPass.empty() ? "null" : json::quoted(each.remedyPass))
            .addString("module", moduleOf(node))
            .add("source", line ? json::quoted(fmt::format("{}:{}", line->file, line->line)) : "null")
            .text();
    };
    json::Object counts;
    json::Object costs;
    std::vector<std::string_view> unknown;
    for (const CpuOperator& each : result.cpu) {
        counts.addNumber(each.partitionerName(), static_cast<std::int64_t>(each.count));
        costs.addNumber(each.partitionerName(), static_cast<std::int64_t>(each.cost));
        if (!each.isKnown)
            unknown.push_back(each.name);
    }
    json::Object report("target", json::quoted(options.target->name));
    report.addString("subject", result.subject)
        .addString("caveat", result.caveat)
        .add("partitions", result.partitions ? std::to_string(*result.partitions) : "null")
        .add("cpu", counts.text())
        .add("costs", costs.text())
        .add("unknown", json::array(unknown, json::quoted))
        .add("findings", json::array(result.findings, finding));
    fmt::print("{}\n", report.text());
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
                        moduleOf(node).empty() ? "" : " in module " + moduleOf(node),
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
        say("Partitions it costs  Calls  Operator on the CPU");
        for (const CpuOperator& each : result.cpu)
            say(fmt::format("{:19}  {:5}  {}{}", each.cost, each.count, each.name, each.isKnown ? "" : " (unknown)"));
        say("");
    }
    const auto total = [&](Severity severity) {
        return counted(std::ranges::count(result.findings, severity, &Finding::severity), severityName(severity));
    };
    say(fmt::format("{}: {}{}{}, {}, {}.", result.subject, result.summary(), result.partitions ? ". " : "",
                    total(Severity::Error), total(Severity::Warning), total(Severity::Note)));
    say(result.caveat);
}

} // namespace

CheckOptions checkOptions(const Request& request)
{
    if (request.target.empty() && request.chipset.empty())
        return {};
    CheckOptions options = checkOptionsFor(request.chipset.empty() ? request.target : request.chipset);
    if (!request.target.empty() && checkOptionsFor(request.target).target != options.target)
        throw Error("{} is a chipset for --target {}, not {}", request.chipset, options.target->name, request.target);
    options.release = request.release;
    return options;
}

bool check(const Request& request)
{
    const CheckOptions options = checkOptions(request);
    if (!options.target)
        throw Error("check needs --target (enn, qnn or static) or --chipset");
    const Timeline& timeline = *loadTimeline(request);
    const Program program = timeline.at(finalPosition(request, timeline));
    const CheckResult result =
        aboutFile(request.file, [&] { return passlens::check(program, options, ProgressLine().progress()); });
    request.json ? printCheckJson(program, options, result) : printCheck(program, result, request.showsAll);

    const bool hasTooMany = request.maxPartitions && result.partitions > request.maxPartitions;
    if (hasTooMany)
        complain(fmt::format("{}: {} are more than --max-partitions allows", request.file,
                             counted(*result.partitions, "partition")));
    const Severity least = request.failOn == "note"      ? Severity::Note
                           : request.failOn == "warning" ? Severity::Warning
                                                         : Severity::Error;
    return hasTooMany
           || std::ranges::any_of(result.findings, [&](const Finding& each) { return each.severity >= least; });
}

} // namespace passlens::cli
