#include "engine/prediction/recurrent.h"

#include "engine/prediction/conditions.h"

namespace passlens {

EdgeBuilder::Feeds unrollRecurrent(EdgeBuilder& builder, const Program& program, const Node& node,
                                   const EdgeBuilder::Arguments& arguments)
{
    using Feeds = EdgeBuilder::Feeds;
    constexpr std::string_view overload = ".input";
    const std::string_view name = node.operatorName();
    if (!name.ends_with(overload))
        return {};
    const Template* cell =
        builder.decompositions().typical(std::string(name.substr(0, name.size() - overload.size())) + "_cell.default");
    const Argument* input = argumentAt(node, "0input");
    const Argument* layers = argumentAt(node, "4num_layers");
    if (!cell || !input || !input->get<NodeId>() || !layers || !layers->get<std::int64_t>())
        return {};
    const std::vector<Size>& shape = program.node(*input->get<NodeId>()).value->shape;
    const std::size_t timeAxis = meets(program, node, "8batch_first:=True") == true ? 1 : 0;
    if (shape.size() != 3 || !shape[timeAxis].isStatic())
        return {};
    const int directions = meets(program, node, "7bidirectional:=True") == true ? 2 : 1;

    Feeds sequence = arguments("0input");
    std::vector<Feeds> finalStates(cell->results.size());
    for (std::int64_t layer = 0; layer < *layers->get<std::int64_t>(); ++layer) {
        Feeds outputs;
        for (int direction = 0; direction < directions; ++direction) {
            const Feeds ordered =
                direction == 0
                    ? sequence
                    : Feeds{builder.add("aten.flip.default", {builder.addTypical("aten.linear.default", sequence)})};
            Feeds state = {builder.add("aten.select_copy.int", arguments("1hx"))};
            const EdgeBuilder::Arguments ofCell = [&](std::string_view key) {
                return key == "0input" ? ordered : key == "1hx" ? state : Feeds();
            };
            for (std::int64_t step = 0; step < shape[timeAxis].value; ++step) {
                const Feeds steps = builder.addSteps(*cell, ofCell, {});
                state.clear();
                for (const Template::Reference& result : cell->results)
                    state.push_back(EdgeBuilder::resolve(result, steps, ofCell));
                outputs.push_back(state.front());
            }
            for (std::size_t part = 0; part < state.size(); ++part)
                finalStates[part].push_back(state[part]);
        }
        sequence = {builder.add("aten.cat.default", outputs)};
    }
    Feeds results = {builder.add("aten.view_copy.default", sequence)};
    for (const Feeds& part : finalStates)
        results.push_back(builder.add("aten.cat.default", part));
    return results;
}

} // namespace passlens
