#include "app/cli/commands.h"
#include "app/cli/program_report.h"
#include "app/cli/terminal.h"
#include "engine/support/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace passlens::cli {
namespace {

struct Summary {
    std::vector<ListedGraph> graphs;
    std::vector<NodeId> inputs;
    std::vector<NodeId> outputs;
    std::size_t weights = 0;
    std::vector<std::pair<std::string_view, std::size_t>> operators; ///< the most frequent first
};

Summary summarize(const Request& request, const Program& program)
{
    Summary summary{listedGraphs(request, program)};
    std::map<std::string_view, std::size_t> counts;
    for (const GraphId graph : program.graphIds()) {
        for (const NodeId id : program.graph(graph).nodes) {
            const Node& node = program.node(id);
            if (node.isCall())
                ++counts[node.operatorName()];
            else if (node.isWeight())
                ++summary.weights;
            else if (graph == GraphId::Top && node.op == Node::Op::Placeholder)
                summary.inputs.push_back(id);
            else if (graph == GraphId::Top && node.op == Node::Op::Output)
                node.forEachInput([&](NodeId result) { summary.outputs.push_back(result); });
        }
    }
    summary.operators.assign(counts.begin(), counts.end());
    std::ranges::stable_sort(summary.operators, std::greater(), [](const auto& each) { return each.second; });
    return summary;
}

void printJson(const Program& program, const Summary& summary)
{
    const auto* built = dynamic_cast<const pte::Source*>(program.source.get());
    const auto graph = [](const ListedGraph& each) {
        return json::Object().addString("name", each.name).add("nodes", std::to_string(each.nodes)).text();
    };
    const auto typed = [&](NodeId id) {
        const Node& node = program.node(id);
        return json::Object().addString("name", node.name).addString("type", node.value->text()).text();
    };
    const auto symbol = [](const SymbolRange& range) {
        const auto bound = [](std::optional<std::int64_t> value) { return value ? std::to_string(*value) : "null"; };
        return json::Object()
            .addString("name", range.symbol)
            .add("min", bound(range.min))
            .add("max", bound(range.max))
            .text();
    };
    json::Object operators;
    for (const auto& [name, count] : summary.operators)
        operators.addNumber(name, static_cast<std::int64_t>(count));

    json::Object report;
    report.addString("format", program.source->format)
        .addString("producer", program.source->producer)
        .add("models", json::array(program.source->models, json::quoted))
        .add("graphs", json::array(summary.graphs, graph))
        .add("inputs", json::array(summary.inputs, typed))
        .add("outputs", json::array(summary.outputs, typed))
        .addNumber("weights", static_cast<std::int64_t>(summary.weights))
        .add("symbols", json::array(program.source->ranges, symbol))
        .add("operators", operators.text());
    if (built)
        report.add("methods", methodsJson(*built)).add("weight_bytes", std::to_string(built->constantBytes));
    fmt::print("{}\n", report.text());
}

void printText(const Program& program, const Summary& summary)
{
    say(fmt::format("Format    {} ({})", program.source->format, program.source->producer));
    const auto* built = dynamic_cast<const pte::Source*>(program.source.get());
    if (built)
        printMethods(*built);
    else if (program.source->models.size() > 1)
        say(fmt::format("Models    {} (this is {})", joined(program.source->models), program.source->model));
    for (const ListedGraph& graph : built ? std::vector<ListedGraph>() : summary.graphs)
        say(fmt::format("Graph     {}: {}", graph.name, counted(graph.nodes, "node")));
    for (const NodeId id : summary.inputs)
        say(trimmed(fmt::format("Input     {} {}", program.node(id).name, program.node(id).value->text())));
    for (const NodeId id : summary.outputs)
        say(fmt::format("Output    {} {}", program.node(id).name, program.node(id).value->text()));
    for (const SymbolRange& range : program.source->ranges)
        say("Symbol    " + range.text());
    say(fmt::format("Weights   {}", summary.weights));
    say("Operators");
    for (const auto& [name, count] : summary.operators)
        say(fmt::format("{:8}  {}", count, name));
}

} // namespace

void info(const Request& request)
{
    const Program& program = loadTimeline(request)->initial;
    (request.json ? printJson : printText)(program, summarize(request, program));
}

} // namespace passlens::cli
