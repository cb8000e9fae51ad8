#include "app/cli/program_report.h"

#include "app/cli/terminal.h"
#include "engine/specs/spec.h"
#include "engine/support/json_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace passlens::cli {
namespace {

std::string delegateJson(const pte::Delegate& delegate)
{
    json::Object raw;
    json::Object decoded;
    for (const pte::CompileSpec& spec : delegate.specs) {
        raw.addString(spec.key, hexText(spec.bytes));
        decoded.add(spec.key, spec.options.empty() ? json::quoted(spec.text) : spec.text);
    }
    return json::Object()
        .addString("backend", delegate.backend)
        .add("size", std::to_string(delegate.size))
        .add("chipset", delegate.chipset.empty() ? "null" : json::quoted(delegate.chipset))
        .add("specs", raw.text())
        .add("decoded_specs", decoded.text())
        .text();
}

void printSpecs(const pte::Delegate& delegate)
{
    for (const pte::CompileSpec& spec : delegate.specs) {
        say(spec.options.empty() ? fmt::format("    {} = {}", spec.key, elided(spec.text, 400)) : "    " + spec.key);
        for (const auto& [path, value] : spec.options)
            say(fmt::format("      {} = {}", path, value));
    }
}

} // namespace

std::vector<ListedGraph> listedGraphs(const Request& request, const Program& program)
{
    std::vector<ListedGraph> graphs;
    if (const auto* built = dynamic_cast<const pte::Source*>(program.source.get())) {
        for (const pte::Method& method : built->methods)
            graphs.push_back({method.name, method.nodeCount});
    } else if (program.source->format == "etrecord") {
        openStages(request.file, {request.model},
                   [&](const Stage& stage) { graphs.push_back({stage.name, stage.program->nodeCount()}); });
    } else {
        for (const GraphId id : program.graphIds())
            graphs.push_back({program.graph(id).name, program.graph(id).nodes.size()});
    }
    return graphs;
}

std::optional<Program> listedProgram(const Request& request, const Source& source)
{
    std::optional<Program> found;
    if (source.format == "pte" && !request.graph.empty() && request.graph != "main")
        found = openProgram(request.file, {request.graph});
    if (source.format == "etrecord" && !request.graph.empty()) {
        openStages(request.file, {request.model}, [&](Stage stage) {
            if (stage.name == request.graph)
                found = std::move(stage.program);
        });
    }
    return found;
}

std::string methodsJson(const pte::Source& source)
{
    json::Object methods;
    for (const pte::Method& method : source.methods) {
        json::Object object;
        object.add("calls", json::array(method.calls, json::quoted))
            .add("delegates", json::array(method.delegates, delegateJson))
            .add("planned_memory", json::array(method.arenas, [](std::uint64_t size) { return std::to_string(size); }))
            .addBool("dynamic_shapes", method.hasDynamicShapes);
        methods.add(method.name, object.text());
    }
    return methods.text();
}

void printMethods(const pte::Source& source)
{
    const pte::Delegate* previous = nullptr;
    for (const pte::Method& method : source.methods) {
        if (!method.constant.empty()) {
            say(fmt::format("Method    {}: returns {}", method.name, elided(method.constant, 200)));
            continue;
        }
        say(fmt::format("Method    {}: {}, {}, {} of planned memory{}", method.name, counted(method.nodeCount, "node"),
                        counted(method.calls.size(), "call"), pte::sizeText(method.plannedBytes()),
                        method.hasDynamicShapes ? ", dynamic shapes at their upper bounds" : ""));
        for (const pte::Delegate& delegate : method.delegates) {
            const bool isRepeat = previous && !delegate.specs.empty() && delegate.specs == previous->specs;
            say(fmt::format("  {}, {}{}", delegate.title(), pte::sizeText(delegate.size),
                            isRepeat ? ", with the same specs" : ""));
            if (!isRepeat)
                printSpecs(delegate);
            previous = &delegate;
        }
    }
    say(fmt::format("Stored    {} of weights outside the delegates' code", pte::sizeText(source.constantBytes)));
    if (source.methods.size() > 1)
        say(fmt::format("The rest is about {}. Choose another method with --model.", source.model));
}

} // namespace passlens::cli
