// An ETRecord is a zip of programs in the JSON of a `.pt2`. Each is a member "STAGE" or "STAGE/METHOD", with pickles
// beside it that are never opened.

#include "engine/formats/pt2/etrecord.h"

#include "engine/formats/pt2/edge_stage.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <set>

namespace passlens::pt2 {
namespace {

constexpr std::string_view recordMarker = "ETRECORD_V0";
constexpr std::size_t maxRecordedStages = 64;

struct RecordedGraph {
    const ZipMember* member;
    std::string stage;
    std::string method; ///< empty where the record does not say
};

/// The folder that holds the record, or empty. Nothing for any other archive.
std::optional<std::string> rootOfRecord(const ZipArchive& archive)
{
    const auto marker = std::ranges::find(archive.members(), recordMarker,
                                          [](const ZipMember& member) { return lastPart(member.name, '/'); });
    return marker == archive.members().end()
               ? std::nullopt
               : std::optional(marker->name.substr(0, marker->name.size() - recordMarker.size()));
}

/// A member that is plain JSON, or the JSON `null` if the record lacks it.
std::string tableText(const ZipArchive& archive, const std::string& name)
{
    const auto member = std::ranges::find(archive.members(), name, &ZipMember::name);
    return member == archive.members().end() ? "null" : archive.read(*member, json::maxBytes, json::padding);
}

pte::Handles handlesOfMethod(const ZipArchive& archive, const std::string& root, const std::string& method)
{
    return aboutFile("debug_handle_map", [&] {
        const json::Document handles(tableText(archive, root + "debug_handle_map"));
        const json::Document delegates(tableText(archive, root + "delegate_map"));
        const auto entry = [&](const json::Document& table) {
            return table.root().isObject() ? table.root().find(method) : std::nullopt;
        };
        return pte::readHandles(entry(handles), entry(delegates));
    });
}

std::vector<RecordedGraph> recordedGraphs(const ZipArchive& archive, std::string_view root)
{
    std::set<std::string_view> names;
    for (const ZipMember& member : archive.members())
        names.insert(member.name);
    std::vector<RecordedGraph> graphs;
    for (const ZipMember& member : archive.members()) {
        if (!member.name.starts_with(root) || !names.contains(member.name + "_state_dict"))
            continue;
        const std::string name = member.name.substr(root.size());
        const std::size_t slash = name.rfind('/');
        graphs.push_back({&member, name.substr(0, slash), slash == std::string::npos ? "" : name.substr(slash + 1)});
    }
    return graphs;
}

/// A delegate call's first argument is its whole compiled code as JSON, of which only the backend is for people.
Program withBackendNames(Program program)
{
    constexpr std::string_view opening = R"({"backend_id": ")";
    for (NodePtr& node : program.nodes) {
        const std::string* code = node->arguments.empty() ? nullptr : node->arguments[0].value.get<std::string>();
        if (!code || !code->starts_with(opening))
            continue;
        Node named = *node;
        named.arguments[0] = {"backend",
                              code->substr(opening.size(), code->find('"', opening.size()) - opening.size())};
        node = std::make_shared<const Node>(std::move(named));
    }
    return program;
}

/// Graphs that the user added have no stated place, so their operators tell whether they come before the edge program.
int placeInLowering(const Stage& stage)
{
    if (stage.name == "exported_program")
        return 0;
    if (stage.name == "edge_dialect_exported_program")
        return 2;
    const auto isLowered = [](const NodePtr& node) { return node->target.find("executorch") != std::string::npos; };
    return std::ranges::any_of(stage.program->nodes, isLowered) ? 3 : 1;
}

} // namespace

std::optional<Program> RecordSource::readGraph(const std::string& name) const
{
    std::optional<Program> found;
    openStages(path, {model}, [&](const Stage& stage) { found = stage.name == name ? stage.program : found; });
    return found;
}

bool isEtRecord(const ZipArchive& archive)
{
    return rootOfRecord(archive).has_value();
}

bool readEtRecord(const ZipArchive& archive, const std::filesystem::path& path, const OpenOptions& options,
                  const StageSink& sink)
{
    const std::optional<std::string> root = rootOfRecord(archive);
    if (!root)
        return false;
    std::vector<RecordedGraph> graphs = recordedGraphs(archive, *root);
    if (graphs.empty())
        throw Error("this ETRecord holds no graph");

    std::set<std::string> methods;
    for (const RecordedGraph& graph : graphs)
        methods.insert(graph.method);
    methods.erase("");
    const std::string usual = methods.empty() || methods.contains("forward") ? "forward" : *methods.begin();
    methods.insert(usual);
    const std::string method = options.model.empty() ? usual : options.model;
    if (!methods.contains(method))
        throw Error("there is no method '{}'. The methods are: {}", method, joined(methods));
    std::erase_if(graphs,
                  [&](const RecordedGraph& each) { return (each.method.empty() ? usual : each.method) != method; });
    if (graphs.size() > maxRecordedStages)
        throw Error("this ETRecord has {} graphs of one method, and the limit is {}", graphs.size(), maxRecordedStages);

    std::vector<Stage> stages;
    std::vector<std::shared_ptr<RecordSource>> sources;
    std::size_t bytesLeft = json::maxBytes;
    for (const RecordedGraph& graph : graphs) {
        std::string text = archive.read(*graph.member, bytesLeft, json::padding);
        bytesLeft -= text.size();
        stages.push_back(aboutFile(graph.member->name, [&] {
            const auto source = sources.emplace_back(std::make_shared<RecordSource>(std::move(text)));
            Stage stage{graph.stage, withBackendNames(readProgram(source, options.progress))};
            source->path = std::filesystem::absolute(path);
            source->format = "etrecord";
            source->holdsLowering = true;
            source->producer = "ExecuTorch"; // its own copy of the schema does not name PyTorch's version
            source->models.assign(methods.begin(), methods.end());
            source->model = method;
            return stage;
        }));
        if (stages.back().name == "edge_dialect_exported_program") {
            RecordSource& edge = *sources.back();
            edge.isEdge = true;
            edge.handles = handlesOfMethod(archive, *root, method);
            nameExportedNodes(*stages.back().program, trimmed(tableText(archive, *root + "export_graph_id")));
            addVerdicts(stages.back(), edge);
        }
    }
    std::ranges::stable_sort(stages, {}, placeInLowering);
    const auto edge = std::ranges::find(sources, true, &RecordSource::isEdge);
    for (const auto& source : sources) {
        if (edge != sources.end() && source != *edge)
            source->partitions = (*edge)->partitions;
        for (const Stage& stage : stages)
            source->graphs.emplace_back(stage.name, stage.program->nodeCount());
    }
    for (Stage& stage : stages)
        sink(std::move(stage));
    return true;
}

} // namespace passlens::pt2
