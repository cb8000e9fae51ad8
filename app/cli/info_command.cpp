#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "engine/support/json_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace passlens::cli {
namespace {

struct Summary {
    std::vector<std::pair<std::string, std::size_t>> graphs;
    std::vector<NodeId> inputs;
    std::vector<NodeId> outputs;
    std::size_t weights = 0;
    std::vector<std::pair<std::string_view, std::size_t>> operators; ///< the most frequent first
};

Summary summarize(const Program& program)
{
    Summary summary{program.source->graphs};
    std::map<std::string_view, std::size_t> counts;
    for (const GraphId graph : program.graphIds()) {
        if (program.source->graphs.empty())
            summary.graphs.emplace_back(program.graph(graph).name, program.graph(graph).nodes.size());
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

json::Text infoJson(const Program& program, const Summary& summary)
{
    const auto graph = [](const auto& each) { return json::Object{{"name", each.first}, {"nodes", each.second}}; };
    const auto typed = [&](NodeId id) {
        return json::Object{{"name", program.node(id).name},
                            {"type", program.node(id).value->text()},
                            {"layout", program.node(id).value->layout()}};
    };
    const auto symbol = [](const SymbolRange& range) {
        return json::Object{{"name", range.symbol}, {"min", range.min}, {"max", range.max}};
    };
    json::Object operators;
    for (const auto& [name, count] : summary.operators)
        operators.add(name, count);
    const Source& source = *program.source;
    json::Object report{{"format", source.format},
                        {"producer", source.producer},
                        {"models", source.models},
                        {"graphs", json::array(summary.graphs, graph)},
                        {"inputs", json::array(summary.inputs, typed)},
                        {"outputs", json::array(summary.outputs, typed)},
                        {"weights", summary.weights},
                        {"symbols", json::array(source.ranges, symbol)},
                        {"operators", operators}};
    source.addFacts(report);
    return report;
}

void printInfo(const Program& program, const Summary& summary)
{
    say(fmt::format("Format    {} ({})", program.source->format, program.source->producer));
    for (const auto& [label, text, depth] : program.source->facts({}))
        say(depth == 0
                ? fmt::format("{:10}{}", label, text)
                : fmt::format("{:{}}{}{}{}", "", 2 * depth, label, label.empty() || text.empty() ? "" : " = ", text));
    if (program.source->models.size() > 1)
        say(fmt::format("Models    {} (this is {}; choose another with --model)", joined(program.source->models),
                        program.source->model));
    for (const auto& [name, nodes] : summary.graphs)
        say(fmt::format("Graph     {}: {}", name, counted(nodes, "node")));
    for (const auto& [label, nodes] : {std::pair("Input ", &summary.inputs), {"Output", &summary.outputs}}) {
        for (const NodeId id : *nodes)
            say(trimmed(fmt::format("{}    {} {} {}", label, program.node(id).name, program.node(id).value->text(),
                                    program.node(id).value->layout())));
    }
    for (const SymbolRange& range : program.source->ranges)
        say("Symbol    " + range.text());
    say(fmt::format("Weights   {}", summary.weights));
    say("Operators");
    for (const auto& [name, count] : summary.operators)
        say(fmt::format("{:8}  {}", count, name));
}

} // namespace

Usage infoCommand()
{
    static Input input;
    static bool isJson;
    return {"info", "Summarize a model: its graphs, inputs, outputs and operators",
            input.fileOptions() + jsonOption(isJson), [] {
                const Program& program = input.load()->initial;
                isJson ? printJson(infoJson(program, summarize(program))) : printInfo(program, summarize(program));
                return 0;
            }};
}

} // namespace passlens::cli
