// The structure of the substitutions, and their answer to damaged files. Their values are judged against PyG, in
// tests/python/gnn.

#include "engine/gnn/substitute/table.h"
#include "engine/passes/pipeline.h"

#include <QTest>

#include <random>

using namespace passlens;

namespace {

using Sizes = std::vector<std::int64_t>;

ValuePtr floats(const Sizes& shape)
{
    return Value::tensor(DType::Float32, shape);
}

ValuePtr integers(const Sizes& shape)
{
    return Value::tensor(DType::Int64, shape);
}

/// Writes a program node by node.
class Draft {
public:
    NodeId input(ValuePtr value) { return add({.op = Node::Op::Placeholder, .value = std::move(value)}); }

    NodeId call(const std::string& name, std::vector<NamedArgument> arguments, const ValuePtr& value)
    {
        if (name.starts_with("passlens."))
            arguments.push_back({"site", "my.site"});
        const NodeId id = add({.target = "torch.ops." + name, .arguments = std::move(arguments), .value = value});
        if (!value->hasItems())
            return id;
        return add(
            {.target = std::string(getItemTarget), .arguments = {{"a", id}, {"b", 0}}, .value = value->items[0]});
    }

    Program finish(std::vector<Argument> results)
    {
        add({.op = Node::Op::Output, .arguments = {{"", Sequence{Sequence::Kind::Tuple, std::move(results)}}}});
        return m_program;
    }

private:
    NodeId add(Node node)
    {
        const auto id = static_cast<NodeId>(m_program.nodes.size());
        node.name = "n" + std::to_string(indexOf(id));
        m_program.nodes.push_back(std::make_shared<const Node>(std::move(node)));
        m_program.graphs.front().nodes.push_back(id);
        return id;
    }

    Program m_program{.graphs = {{"main"}}};
};

/// One call of every opaque operator, and a gather, scatters and a reduction over padded edges.
Program everyOperator()
{
    Draft d;
    const NodeId x = d.input(floats({8, 3}));
    const NodeId batch = d.input(integers({8}));
    const NodeId edges = d.input(integers({2, 10}));
    const Argument weights = Argument::list({d.input(floats({5, 3})), d.input(floats({5, 3}))});
    const NodeId stacked = d.input(floats({2, 3, 5}));
    const NamedArgument flow{"flow", "source_to_target"};
    const auto pair = [&](std::vector<NamedArgument> more) {
        more.insert(more.end(), {{"x", x}, {"y", x}, {"batch_x", batch}, {"batch_y", batch}});
        return more;
    };

    const NodeId found = d.call("passlens.knn.default", pair({{"k", 2}, {"cosine", true}}), integers({2, 16}));
    const NodeId row = d.call("aten.select.int", {{"self", found}, {"dim", 0}, {"index", 1}}, integers({16}));
    const NodeId rows = d.call("aten.index_select.default", {{"self", x}, {"dim", 0}, {"index", row}}, floats({16, 3}));
    const NodeId column = d.call("aten.unsqueeze.default", {{"self", row}, {"dim", 1}}, integers({16, 1}));
    const NodeId index = d.call("aten.expand_as.default", {{"self", column}, {"other", rows}}, integers({16, 3}));
    const NodeId queries = d.call("aten.select.int", {{"self", found}, {"dim", 0}, {"index", 0}}, integers({16}));
    const NodeId weight = d.call("aten.select.int", {{"self", rows}, {"dim", 1}, {"index", 0}}, floats({16}));
    const auto reduce = [&](NodeId target, NodeId places, NodeId values, const Sizes& shape) {
        return d.call("aten.scatter_reduce.two",
                      {{"self", target}, {"dim", 0}, {"index", places}, {"src", values}, {"reduce", "amax"}},
                      floats(shape));
    };
    return d.finish({
        reduce(x, index, rows, {8, 3}),
        reduce(d.input(floats({8})), queries, weight, {8}),
        d.call("aten.index_add.default", {{"self", x}, {"dim", 0}, {"index", row}, {"source", rows}}, floats({8, 3})),
        d.call("aten.mean.default", {{"self", rows}}, floats({})),
        d.call("aten.view.default", {{"self", rows}, {"size", Argument::list({48})}}, floats({48})),
        d.call("passlens.knn_graph.default", {{"x", x}, {"k", 9}, {"loop", false}, flow, {"cosine", false}},
               integers({2, 56})),
        d.call("passlens.radius.default", pair({{"r", 0.5}, {"max_num_neighbors", 3}}), integers({2, 24})),
        d.call("passlens.radius_graph.default", {{"x", x}, {"r", 0.5}, {"loop", true}, {"max_num_neighbors", 32}, flow},
               integers({2, 64})),
        d.call("passlens.nearest.default", pair({}), integers({8})),
        d.call("passlens.knn_interpolate.default", {{"x", x}, {"pos_x", x}, {"pos_y", x}, {"k", 3}}, floats({8, 3})),
        d.call("passlens.fps.default",
               {{"x", x}, {"batch", batch}, {"batch_size", 2}, {"count", 3}, {"random_start", false}}, integers({6})),
        d.call("passlens.remove_self_loops.default", {{"edge_index", edges}}, Value::tuple({integers({2, 10})})),
        d.call("passlens.cluster_gcn_norm.default",
               {{"edge_index", edges}, {"num_nodes", 8}, {"diag_lambda", 0.5}, {"add_self_loops", true}},
               Value::tuple({integers({2, 18}), floats({18})})),
        d.call("passlens.mf_conv.default",
               {{"h", x},
                {"root", x},
                {"index", row},
                {"weights", weights},
                {"biases", Argument::list({})},
                {"root_weights", weights},
                {"node_dim", -2}},
               floats({8, 5})),
        d.call("passlens.hetero_linear.default", {{"x", x}, {"type_vec", batch}, {"weight", stacked}}, floats({8, 5})),
        d.call("passlens.instance_norm.default", {{"x", x}, {"batch", batch}, {"batch_size", 2}, {"eps", 1e-5}},
               floats({8, 3})),
    });
}

Timeline run(const Program& program, const std::vector<std::string>& settings = {})
{
    return Pipeline::parse({"static-shapes"}, settings).run(program);
}

std::vector<NodeId> opaqueNodes(const Program& program)
{
    std::vector<NodeId> ids = program.graph().nodes;
    std::erase_if(ids, [&](NodeId id) { return !program.node(id).operatorName().starts_with("passlens."); });
    return ids;
}

/// Changes one argument or one result's type to something arbitrary.
void damage(Program& program, std::mt19937& random)
{
    const Sizes numbers{0, 1, 2, 3, 8, 16, -1, -9, INT32_MAX, INT64_MAX, INT64_MIN};
    const auto number = [&] { return numbers[random() % numbers.size()]; };
    const std::size_t place = random() % (program.nodes.size() - 1);
    Node node = *program.nodes[place];
    if (node.arguments.empty() || random() % 3 == 0) {
        Value value = *node.value;
        value.dtype = std::array{DType::Float32, DType::Int64, DType::Bool, DType::Unknown}[random() % 4];
        value.shape.resize(random() % 4, Size{8});
        if (!value.shape.empty())
            value.shape[random() % value.shape.size()] = {number(), random() % 8 == 0 ? "Symbol('s0')" : ""};
        node.value = std::make_shared<const Value>(std::move(value));
    } else {
        const Argument earlier = static_cast<NodeId>(random() % place);
        const std::array<Argument, 7> values{
            Argument(), number(), 0.5, "text", earlier, Argument::list({earlier}), Argument::list({number()})};
        node.arguments[random() % node.arguments.size()].value = values[random() % values.size()];
    }
    program.nodes[place] = std::make_shared<const Node>(std::move(node));
}

} // namespace

class TestSubstitute : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachOperatorIsOneStepAndOneGroup()
    {
        const Timeline timeline = run(everyOperator());
        QVERIFY(opaqueNodes(timeline.last()).empty());
        QCOMPARE(std::ranges::count(timeline.findings, Severity::Error, &Finding::severity), 0);

        const PassRun& pass = *std::ranges::find(timeline.passes, "substitute-ops", &PassRun::name);
        QCOMPARE(pass.end - pass.begin, substitutions().size());
        for (const Step& step : std::span(timeline.steps).subspan(pass.begin, pass.end - pass.begin)) {
            QVERIFY(step.reason.starts_with("my.site "));
            std::set<ModulePtr> groups;
            for (const Edit& edit : step.edits) {
                if (!edit.before)
                    groups.insert(edit.after->origin.module);
            }
            QCOMPARE(groups.size(), 1U);
            QVERIFY((*groups.begin())->isReplacement);
        }
    }

    void eachEntryCanBeTurnedOff()
    {
        for (const Substitution& entry : substitutions()) {
            const Program result =
                run(everyOperator(), {"substitute-ops." + std::string(entry.option) + "=off"}).last();
            const std::vector<NodeId> left = opaqueNodes(result);
            QCOMPARE(left.size(), 1U);
            QVERIFY(result.node(left.front()).operatorName() == entry.operatorName);
        }
    }

    void failedReplacementLeavesNoTrace()
    {
        Draft d;
        const NodeId x = d.input(floats({8, 3}));
        const Program program = d.finish({d.call("passlens.nearest.default", {{"x", x}, {"y", x}}, integers({9}))});
        const Timeline timeline = run(program);
        QVERIFY(timeline.steps.empty());
        QCOMPARE(timeline.findings.size(), 1U);
        QCOMPARE(timeline.findings[0].position, 0U);
        QVERIFY(timeline.findings[0].message.ends_with("yield i64[8], where the file says i64[9]."));
    }

    void damagedNodeIsReplacedOrReported()
    {
        std::mt19937 random(1);
        int reported = 0;
        for (int round = 0; round < 2000; ++round) {
            Program program = everyOperator();
            for (int i = 0; i <= round % 3; ++i)
                damage(program, random);
            const Timeline timeline = run(program);
            for (const NodeId id : opaqueNodes(timeline.last())) {
                QVERIFY(std::ranges::count(timeline.findings, id, &Finding::node) > 0);
                ++reported;
            }
        }
        QVERIFY(reported > 1000);
    }
};

QTEST_APPLESS_MAIN(TestSubstitute)
#include "tst_substitute.moc"
