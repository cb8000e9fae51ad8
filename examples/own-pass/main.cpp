// own-pass IN.pt2 OUT.pt2: rewrites neg(x) as x * -1, for a backend that has no neg.
#include <engine/passlens.h>

#include <iostream>

using namespace passlens;

void replaceNeg(Rewriter& rewriter, const PassOptions&)
{
    for (const GraphId graph : rewriter.graphs()) {
        for (const NodeId id : rewriter.nodes(graph)) {
            const Node& neg = rewriter.node(id);
            if (!neg.calls("torch.ops.aten.neg.default"))
                continue;
            rewriter.beginStep(id, neg.name + " is now a multiplication by -1.");
            const Node product{.target = "torch.ops.aten.mul.Scalar",
                               .arguments = {neg.arguments.at(0), {"other", -1}},
                               .value = neg.value,
                               .origin = neg.origin};
            rewriter.replaceUses(id, rewriter.insertBefore(id, product));
            rewriter.erase(id);
        }
    }
}

int main(int argc, char** argv)
try {
    if (argc != 3)
        throw std::runtime_error("usage: own-pass IN.pt2 OUT.pt2");
    addPass({.name = "replace-neg", .description = "Rewrites neg as mul.", .run = replaceNeg});
    const Timeline timeline = rewriteFile(argv[1], {"replace-neg", "replace-arange-args"});
    for (const Step& step : timeline.steps)
        std::cout << step.reason << '\n';
    saveProgram(timeline.last(), argv[2]);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
