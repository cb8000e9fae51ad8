// From the JSON of an ExportedProgram to a Program, with the nodes and names that torch.export.load would give.
// The file has no getitem, get_attr or output nodes: they follow from results, graph arguments and `outputs`.

#include "engine/formats/pt2/arguments.h"
#include "engine/formats/pt2/origins.h"
#include "engine/formats/pt2/signature.h"
#include "engine/formats/pt2/values.h"
#include "engine/graph/names.h"
#include "engine/graph/operators.h"
#include "engine/support/error.h"
#include "engine/support/text.h"

namespace passlens::pt2 {
namespace {

/// What all graphs of a file share while it is read.
struct Context {
    Source& source;
    const Progress& progress;
    Program program;
    std::vector<std::shared_ptr<Node>> nodes; ///< the program's nodes, while they may still change
    OriginReader origins;
    std::unordered_map<std::string_view, ValuePtr> values; ///< by their text
};

/// The name that an input or a result of a node declares. Nothing for a constant or a list.
std::optional<std::string> declaredName(json::Value record)
{
    if (const auto name = record.find("name"))
        return name->string();
    const json::Value content = record.arm();
    if (content.rawKey() == "as_name")
        return content.string();
    return content.isObject() ? declaredName(content) : std::nullopt;
}

bool isList(json::Value result)
{
    return !result.find("name") && result.arm().raw().starts_with('[') && result.arm().rawKey() != "as_none";
}

class GraphReader {
public:
    GraphReader(Context& context, json::Value record, std::string name)
        : m_context(context)
        , m_record(record)
        , m_id(static_cast<GraphId>(context.program.graphs.size()))
        , m_scope{[this](const std::string& wanted) { return find(wanted); },
                  [this](json::Value nested) { return nest(nested); }}
    {
        context.program.graphs.push_back({std::move(name)});
        context.source.graphRecords.push_back(record);
    }

    GraphId read(const std::vector<std::string>& constantNames = {})
    {
        readValues();
        std::size_t position = 0;
        for (const json::Value input : m_record["inputs"].array()) {
            const bool isNamed = position < constantNames.size() && !constantNames[position].empty();
            readInput(input, isNamed ? constantNames[position] : fmt::format("arg{}", position));
            ++position;
        }
        const json::Value nodes = m_record["nodes"].array();
        for (const json::Value node : nodes) {
            if (m_id == GraphId::Top)
                m_context.progress.report("Reading", node.raw().data() - nodes.raw().data(), nodes.raw().size());
            readNode(node);
        }
        readOutput();
        return m_id;
    }

    std::optional<NodeId> find(const std::string& name) const
    {
        const auto found = m_entries.find(name);
        return found == m_entries.end() ? std::nullopt : found->second.node;
    }

private:
    struct Entry {
        ValuePtr value = Value::none();
        std::string_view record; ///< in the graph's table, with its key
        std::optional<NodeId> node;
    };

    /// Current files name nearly every node, so the names are gathered only when one has to be made up.
    Names& names()
    {
        const std::vector<NodeId>& nodes = m_context.program.graph(m_id).nodes;
        for (; m_namedCount < nodes.size(); ++m_namedCount)
            m_names.reserve(at(nodes[m_namedCount]).name);
        return m_names;
    }

    Node& at(NodeId id) { return *m_context.nodes[indexOf(id)]; }

    NodeId add(Node node, std::optional<json::Value> record = {})
    {
        const auto id = static_cast<NodeId>(m_context.nodes.size());
        node.graph = m_id;
        m_context.nodes.push_back(std::make_shared<Node>(std::move(node)));
        m_context.source.nodeRecords.push_back({record});
        m_context.program.graphs[indexOf(m_id)].nodes.push_back(id);
        return id;
    }

    /// Gives a node the name by which others refer to it, and the value that the tables have for that name.
    void declare(NodeId id, std::string name, json::Value place)
    {
        Entry& entry = m_entries[name];
        if (entry.node)
            place.fail(fmt::format("declares '{}' a second time", elided(name, 100)));
        if (entry.value == Value::none())
            place.fail(fmt::format("declares '{}', whose type is missing from the graph", elided(name, 100)));
        entry.node = id;
        m_context.source.nodeRecords[indexOf(id)].value = entry.record;
        at(id).value = entry.value;
        at(id).name = std::move(name);
    }

    void readValues()
    {
        for (const auto& [field, kind] : valueTables) {
            const std::optional<json::Value> table = m_record.find(field);
            if (!table)
                continue;
            m_entries.reserve(m_entries.size() + table->size());
            for (const json::Value record : table->object()) {
                ValuePtr& shared = m_context.values[record.raw()];
                if (!shared || shared->kind != kind) {
                    shared = readValue(record, kind);
                    m_context.source.valueRecords.emplace(shared, record.raw());
                    m_context.source.dialect.wrapsTensorMeta |= record.find("meta").has_value();
                }
                m_entries[record.key()] = {shared, record.rawWithKey()};
            }
        }
    }

    void readInput(json::Value record, const std::string& constantName)
    {
        const std::optional<std::string> name = declaredName(record);
        const std::string& target = name ? *name : constantName;
        const NodeId id =
            add({.op = Node::Op::Placeholder, .name = name ? *name : names().claim(target), .target = target});
        if (name)
            declare(id, *name, record);
    }

    NodeId nest(json::Value record)
    {
        const std::string target = record["name"].string();
        const std::string name = names().claim(target);
        const std::string outer = m_id == GraphId::Top ? "" : m_context.program.graph(m_id).name + ".";
        const GraphId body = GraphReader(m_context, record["graph"], outer + name).read();
        return add({.op = Node::Op::GetAttr, .name = name, .target = target, .origin = m_origin, .body = body});
    }

    /// Without a `kind`, PyTorch passes by keyword whatever has a default.
    bool isKeyword(json::Value input, const Node& node, const std::string& name)
    {
        if (name.empty() || name == "from" || node.operatorName() == node.target)
            return false;
        if (const auto kind = input.find("kind"); kind && kind->integer() != 0)
            return kind->integer() == 2;
        const std::optional<OperatorTraits> traits = operatorTraits(node.operatorName());
        return traits ? std::ssize(node.arguments) >= traits->requiredArguments : isHigherOrder(node);
    }

    static bool isHigherOrder(const Node& node) { return node.target.starts_with("torch.ops.higher_order."); }

    void readNode(json::Value record)
    {
        Node node{.target = record["target"].string()};
        if (node.target.starts_with("_operator."))
            node.target.erase(0, 1);
        if (constexpr std::string_view edge = "executorch.exir.dialects.edge."; node.target.starts_with(edge))
            node.target.insert(edge.size(), "_"); // an ETRecord has "ops" where a graph prints "_ops"
        if (node.target == getItemTarget)
            record["target"].fail("is getitem, which follows from a node's results and is never saved");
        const std::optional<json::Value> metadata = record.find("metadata");
        node.origin = m_origin = metadata ? m_context.origins.read(*metadata) : Origin();

        const json::Value inputs = record["inputs"].array();
        node.arguments.reserve(inputs.size());
        for (const json::Value input : inputs) {
            std::string name = input["name"].string();
            const bool keyword = isKeyword(input, node, name);
            node.arguments.push_back({std::move(name), readArgument(input["arg"], m_scope), keyword});
        }

        const json::Value results = record["outputs"].array();
        const std::optional<json::Value> single = record.find("is_hop_single_tensor_return");
        const bool isAlone = results.size() == 1;
        const bool isNone = isAlone && results.begin().find("as_none");
        const bool isWrapped = isHigherOrder(node) && !(single && single->boolean());
        const auto resultName = isAlone && !isWrapped ? declaredName(results.begin()) : std::nullopt;

        const std::optional<json::Value> ownName = record.find("name");
        m_context.source.dialect.hasNodeNames |= ownName.has_value();
        if (ownName || resultName)
            node.name = ownName ? ownName->string() : *resultName;
        else
            node.name = names().claimFor(node.target);
        if (isNone)
            node.name = names().claimFor(node.target + "_unused");

        const NodeId id = add(std::move(node), record);
        if (!resultName && at(id).calls("memory.alloc")) // in an ETRecord, an out argument names the whole list
            m_entries[at(id).name].node = id;
        if (resultName)
            declare(id, *resultName, results);
        else if (isAlone && isList(results.begin()) && (!single || single->boolean()))
            unpack(id, results.begin().arm(), Value::Kind::List);
        else if (!isNone && results.size() > 0)
            unpack(id, results, Value::Kind::Tuple);
    }

    /// Adds a getitem node for each of a node's results.
    void unpack(NodeId producer, json::Value results, Value::Kind kind)
    {
        std::vector<ValuePtr> items;
        for (const json::Value result : results) {
            const std::optional<std::string> name = declaredName(result);
            const NodeId id = add({.name = name ? *name : names().claim(isList(result) ? "getitem" : "as_none"),
                                   .target = std::string(getItemTarget),
                                   .arguments = {{"a", producer}, {"b", std::int64_t{std::ssize(items)}}},
                                   .origin = m_origin});
            if (name)
                declare(id, *name, result);
            else if (isList(result))
                unpack(id, result.arm(), Value::Kind::List);
            items.push_back(at(id).value);
        }
        at(producer).value = Value::tuple(std::move(items), kind);
    }

    void readOutput()
    {
        Sequence results{Sequence::Kind::Tuple};
        const Scope flat{m_scope.find, [](json::Value nested) -> NodeId { nested.fail("cannot be a graph"); }};
        for (const json::Value result : m_record["outputs"].array())
            results.items.push_back(readArgument(result, flat));
        const std::optional<json::Value> single = m_record.find("is_single_tensor_return");
        const bool isBare = single && single->boolean() && results.items.size() == 1;
        add({.op = Node::Op::Output,
             .name = m_entries.contains("output") ? names().claim("output") : "output",
             .target = "output",
             .arguments = {{"", isBare ? results.items.front() : results}}});
    }

    Context& m_context;
    json::Value m_record;
    GraphId m_id;
    Scope m_scope;
    Names m_names;
    std::size_t m_namedCount = 0; ///< the nodes that m_names knows
    std::unordered_map<std::string, Entry> m_entries;
    Origin m_origin; ///< of the call that is being read
};

} // namespace

Program readProgram(const std::shared_ptr<Source>& source, const Progress& progress)
{
    readHeader(*source);
    const json::Value module = source->document.root()["graph_module"];

    Context context{*source, progress};
    GraphReader top(context, module["graph"], "main");
    top.read(constantNames(module["signature"]));
    for (const Weight& weight : weights(module["signature"])) {
        const std::optional<NodeId> id = top.find(weight.node);
        if (!id)
            module["signature"].fail(fmt::format("refers to the missing node '{}'", elided(weight.node, 100)));
        context.nodes[indexOf(*id)]->input = weight.input;
        context.nodes[indexOf(*id)]->attribute = weight.attribute;
    }

    source->interface = interfaceOf(module);
    source->nodes.assign(context.nodes.begin(), context.nodes.end());
    context.program.nodes = source->nodes;
    context.program.source = source;
    return std::move(context.program);
}

} // namespace passlens::pt2
