// Predicts ExecuTorch's edge graph without running PyTorch. Each call is replaced by its template. What takes more
// than that is functionalization: PyTorch turns a write to a view into a scatter into what it is a view of, and takes
// every view of that tensor anew when it is next read. So each node here knows its base, and the version of the base
// for which its feed was made.

#include "engine/prediction/lowering.h"
#include "engine/graph/effects.h"
#include "engine/graph/operators.h"
#include "engine/prediction/conditions.h"
#include "engine/prediction/edge_builder.h"
#include "engine/prediction/recurrent.h"
#include "engine/prediction/size_products.h"
#include "engine/prediction/views.h"
#include "engine/support/error.h"

#include <algorithm>
#include <utility>

namespace passlens {
namespace {

class Lowering {
    using Feed = EdgeBuilder::Feed;
    using Feeds = EdgeBuilder::Feeds;

public:
    Lowering(const Program& program, const Backend* backend, const Progress& progress)
        : m_program(program)
        , m_progress(progress)
        , m_aliases(program, GraphId::Top)
        , m_builder(backend, program.nodes.size())
        , m_states(program.nodes.size())
        , m_isTrained(program.nodes.size())
    {
    }

    std::vector<Verdict> run() &&
    {
        for (const Feed& result : lowerGraph(GraphId::Top, {}))
            m_builder.keep(result);
        std::vector<Verdict> calls = std::move(m_builder).finish();
        for (Verdict& call : calls)
            call.isApproximate |= state(call.node).isApproximate;
        return calls;
    }

private:
    struct State {
        Feed feed;
        Feeds items; ///< of a tuple; or, for a list, the feeds of its template's steps
        const Template* pattern = nullptr;
        std::optional<NodeId> same; ///< the node whose very tensor this one yields
        std::optional<NodeId> viewed; ///< the node of which it is a view
        NodeId base{}; ///< at the end of that chain
        std::size_t version = 0;
        bool isApproximate = false; ///< it may decompose in another way
    };

    State& state(NodeId id) { return m_states[indexOf(id)]; }
    NodeId canonical(NodeId id) { return state(id).same.value_or(id); }

    /// Takes the view anew, and those that it is taken of, if their base has been written to.
    Feed read(NodeId id)
    {
        id = canonical(id);
        // Only a made-up graph has views that read other views besides their own.
        constexpr int deepest = 100;
        if (++m_depth > deepest)
            throw Error("views of tensors that are written to depend on one another more than {} deep", deepest);
        std::vector<NodeId> stale;
        for (NodeId view = id; state(view).version != state(state(view).base).version; view = *state(view).viewed)
            stale.push_back(view);
        for (auto view = stale.rbegin(); view != stale.rend(); ++view) {
            state(*view).version = state(state(*view).base).version;
            const Node& node = m_program.node(*view);
            node.calls(getItemTarget) ? lowerItem(*view) : lowerOperator(*view, node.operatorName());
        }
        // Each item of a list that is a view takes the whole list anew.
        for (const NodeId view : stale)
            state(view).version -= yieldsList(state(view)) ? 1 : 0;
        --m_depth;
        return state(id).feed;
    }

    Feeds read(const Argument* argument)
    {
        Feeds feeds;
        if (argument)
            argument->forEachNode([&](NodeId input) { feeds.push_back(read(input)); });
        return feeds;
    }

    Feeds readAll(const Node& node)
    {
        Feeds feeds;
        node.forEachInput([&](NodeId input) { feeds.push_back(read(input)); });
        return feeds;
    }

    static const NodeId* firstInput(const Node& node)
    {
        return node.arguments.empty() ? nullptr : node.arguments.front().value.get<NodeId>();
    }

    /// `operands` stand for the graph's first inputs.
    Feeds lowerGraph(GraphId graph, const std::vector<const Argument*>& operands)
    {
        std::size_t operand = 0;
        for (const NodeId id : m_program.graph(graph).nodes) {
            const Node& node = m_program.node(id);
            m_progress.report("Checking", static_cast<double>(indexOf(id)), static_cast<double>(m_states.size()));
            m_builder.spend();
            m_builder.setOrigin(id, m_isNested);
            state(id) = {.base = id};
            m_isTrained[indexOf(id)] = node.value->requiresGrad;
            if (node.op == Node::Op::Output)
                return readAll(node);
            if (node.op == Node::Op::Placeholder && operand < operands.size()) {
                if (const auto* outer = operands[operand++]->get<NodeId>())
                    state(id).same = canonical(*outer);

            } else if (node.isCall()) {
                lowerCall(id);
            } else {
                state(id).feed.readsInput =
                    node.op == Node::Op::Placeholder && (!node.isWeight() || m_aliases.isWritten(id));
            }
        }
        return {};
    }

    void lowerCall(NodeId id)
    {
        const Node& node = m_program.node(id);
        const std::string_view name = node.operatorName();
        const OperatorTraits traits = operatorTraits(name).value_or(OperatorTraits());
        const NodeId* first = firstInput(node);
        if (name == "aten._assert_tensor_metadata.default"
            || (name.starts_with("aten._assert") && m_builder.drops(name)))
            return;
        // A size that the export has fixed after all is a plain number in the edge graph.
        if (node.value->kind == Value::Kind::SymInt && node.value->scalar.isStatic()
            && (name.starts_with("aten.sym_") || name.starts_with("operator.")))
            return;
        if (name.starts_with("higher_order."))
            return lowerNested(id);
        if (first && name == "aten.detach_.default") {
            state(id).same = canonical(*first);
            return;
        }
        if (state(id).items = unrollRecurrent(m_builder, m_program, node, argumentsOf(node)); !state(id).items.empty())
            return;

        const std::string twin = traits.isInPlace && isAten(node) ? pureTwinOf(name) : std::string();
        if (first && !twin.empty()) {
            lowerOperator(id, twin);
            // Such as unsqueeze_, which changes how a tensor is seen and none of its data.
            if (!operatorTraits(twin)->isView)
                write(*first, id);
            return;
        }
        node.calls(getItemTarget) ? lowerItem(id) : lowerOperator(id, name);
        if (traits.isInPlace || (traits.isImpure && node.value->kind == Value::Kind::None))
            m_builder.keep(state(id).feed);
        if (first
            && (node.calls(getItemTarget) ? state(canonical(*first)).viewed.has_value()
                                          : yieldsView(m_program, node, state(id).pattern))) {
            state(id).viewed = canonical(*first);
            state(id).base = state(canonical(*first)).base;
            state(id).version = state(state(id).base).version;
            m_isTrained[indexOf(id)] = m_isTrained[indexOf(*first)] && name != "aten.detach.default";
        }
    }

    static bool isAten(const Node& node) { return node.target.starts_with("torch.ops.aten."); }

    EdgeBuilder::Arguments argumentsOf(const Node& node)
    {
        return [this, &node](std::string_view key) { return read(argumentAt(node, key)); };
    }

    void lowerOperator(NodeId id, std::string_view name)
    {
        using Kind = Decompositions::Choice::Kind;
        const Node& node = m_program.node(id);

        const bool isFinal = !isAten(node) || m_builder.keepsWhole(name)
                             || (m_builder.rewritesIntegers(name) && !isFloatingPoint(node.value->dtype));
        const auto [kind, pattern] =
            isFinal ? Decompositions::Choice() : m_builder.decompositions().choose(name, m_program, node, m_isTrained);
        State& own = state(id);
        own.pattern = pattern;
        if (!pattern) {
            Feeds inputs = readAll(node);
            // A number that is not fixed, given where a tensor is expected, is first made into one.
            const Argument* other = isAten(node) && name.ends_with(".Tensor") ? argumentAt(node, "1other") : nullptr;
            if (const NodeId* number = other ? other->get<NodeId>() : nullptr;
                number && !m_program.node(*number).value->scalar.isStatic())
                inputs.back() = m_builder.add("aten.scalar_tensor.default", {read(*number)});
            own.feed = m_builder.add(name, inputs, kind != Kind::Unknown && isKnownOperator(name));
            if (!m_isNested)
                m_sizes.remember(node.value->scalar, own.feed);
            return;
        }
        own.isApproximate |= kind == Kind::Likely;

        // Sizes, and tensors that the template's sample did without.
        Feeds others;
        for (const NamedArgument& given : node.arguments) {
            const auto isThis = [&](std::string_view key) { return argumentAt(node, key) == &given.value; };
            if (std::ranges::none_of(pattern->arguments, isThis))
                std::ranges::copy(read(&given.value), std::back_inserter(others));
        }
        const Feeds sizes = m_builder.takesSizes() && !m_isNested ? m_sizes.readBy(node, *pattern, m_builder) : Feeds();
        const Feeds steps = m_builder.addSteps(*pattern, argumentsOf(node), others, {}, sizes);
        own.items.clear();
        for (const Template::Reference& result : pattern->results)
            own.items.push_back(EdgeBuilder::resolve(result, steps, argumentsOf(node)));
        own.feed = own.items.front();
        if (yieldsList(own))
            own.items = steps;
    }

    static bool yieldsList(const State& call)
    {
        return call.pattern && std::ranges::any_of(call.pattern->steps, &Template::Step::isPerItem);
    }

    void lowerItem(NodeId id)
    {
        const Node& node = m_program.node(id);
        const Feeds inputs = readAll(node);
        const State* whole = firstInput(node) ? &state(canonical(*firstInput(node))) : nullptr;
        const auto* position = node.arguments.size() > 1 ? node.arguments[1].value.get<std::int64_t>() : nullptr;
        if (!whole || !position || whole->items.empty()) {
            state(id).feed = m_builder.add("getitem", inputs);
        } else if (yieldsList(*whole)) {
            const EdgeBuilder::Arguments arguments = argumentsOf(m_program.node(canonical(*firstInput(node))));
            const Feeds steps = m_builder.addSteps(*whole->pattern, arguments, {}, whole->items);
            state(id).feed = EdgeBuilder::resolve(whole->pattern->results.front(), steps, arguments);
        } else {
            state(id).feed = whole->items[std::min<std::size_t>(*position, whole->items.size() - 1)];
        }
    }

    void write(NodeId target, NodeId writer)
    {
        Feed content = state(writer).feed;
        NodeId view = canonical(target);
        // A whole buffer is not copied to: the new content takes its place.
        if (const Node& node = m_program.node(writer);
            m_program.node(view).isWeight() && node.calls("torch.ops.aten.copy_.default"))
            content = readAll(node).back();
        for (; state(view).viewed; view = *state(view).viewed) {
            m_builder.spend();
            if (const std::string_view scatter = scatterInto(m_program.node(view)); !scatter.empty())
                content = m_builder.addTypical(scatter, {read(*state(view).viewed), content});
            else if (state(view).pattern && !state(view).pattern->steps.empty())
                content = m_builder.add(state(view).pattern->steps.back().operatorName, {content});
        }
        state(view).feed = content;
        ++state(view).version;
        state(writer).same = canonical(target);
        // An input or a buffer that is written to becomes a result.
        if (!m_program.node(view).isCall())
            m_builder.keep(content);
    }

    /// Decomposition dissolves no_grad and autocast. Branches and loops stay, with all that is in them.
    void lowerNested(NodeId id)
    {
        const Node& node = m_program.node(id);
        const bool dissolves = node.operatorName().starts_with("higher_order.wrap");
        std::vector<GraphId> bodies;
        std::vector<const Argument*> operands;
        for (const NamedArgument& given : node.arguments) {
            const auto* input = given.value.get<NodeId>();
            if (input && m_program.node(*input).body)
                bodies.push_back(*m_program.node(*input).body);
            else if (!bodies.empty())
                operands.push_back(&given.value);
        }
        if (dissolves && bodies.size() == 1) {
            state(id).items = lowerGraph(bodies.front(), operands);
            state(id).feed = state(id).items.empty() ? Feed() : state(id).items.front();
            return;
        }
        Feeds inputs = readAll(node);
        const bool wasNested = std::exchange(m_isNested, true);
        for (const GraphId body : bodies) {
            for (const Feed& result : lowerGraph(body, {}))
                inputs.push_back(result);
        }
        m_isNested = wasNested;
        m_builder.setOrigin(id, m_isNested);
        state(id).feed = m_builder.add(node.operatorName(), inputs);
    }

    const Program& m_program;
    const Progress& m_progress;
    Aliases m_aliases;
    EdgeBuilder m_builder;
    SizeProducts m_sizes;
    std::vector<State> m_states; ///< by node
    std::vector<bool> m_isTrained; ///< by node: a parameter or a view of one, which changes how matmul decomposes

    bool m_isNested = false;
    int m_depth = 0; ///< of read()
};

} // namespace

std::vector<Verdict> lowerToEdge(const Program& program, const Backend* backend, const Progress& progress)
{
    return Lowering(program, backend, progress).run();
}

} // namespace passlens
