#include "engine/passes/fallbacks/respelling.h"

#include "engine/graph/step_code.h"
#include "engine/passes/fallbacks/guards.h"

#include <algorithm>

namespace passlens {
namespace {

/// Erases a replaced call, and the calls without effects that only it kept alive. Assertions on their types go too.
void eraseReplaced(Rewriter& rewriter, NodeId replaced)
{
    const auto isAssertion = [&](NodeId user) {
        return isTypeAssertion(rewriter.node(user)) && rewriter.users(user).empty();
    };
    for (std::vector pending{replaced}; !pending.empty();) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!rewriter.contains(id) || !rewriter.node(id).isCall()
            || !std::ranges::all_of(rewriter.users(id), isAssertion))
            continue;
        const Effects effects = effectsOf(rewriter, rewriter.node(id));
        if (id != replaced && (effects.isImpure || effects.isUnknown || !effects.written.empty()))
            continue;
        while (!rewriter.users(id).empty())
            rewriter.erase(*rewriter.users(id).begin());
        rewriter.node(id).forEachInput([&](NodeId input) { pending.push_back(input); });
        rewriter.erase(id);
    }
}

void respell(Rewriter& rewriter, const CallSite& call, Respelling respelling)
{
    rewriter.beginStep(call.id(), std::move(respelling.reason));
    Builder builder(rewriter, call.id());
    NodeId result{};
    try {
        result = respelling.formula(builder).id();
    } catch (const Error&) {
        builder.discard();
        throw;
    }
    if (std::ranges::count(builder.added(), result) > 0) {
        rewriter.setValue(result, call.node().value);
        call.surroundings().replace(call.id(), result);
    } else {
        call.surroundings().merge(call.id(), result);
    }
    rewriter.replaceUses(call.id(), result);
    eraseReplaced(rewriter, call.id());
    for (auto& [id, value] : respelling.newValues)
        rewriter.setValue(id, std::move(value));
    if (respelling.finding) {
        respelling.finding->node = result;
        rewriter.report(std::move(*respelling.finding));
    }
}

std::optional<Respelling> guardedMatch(RespellingMatch match, const CallSite& call)
{
    std::optional<Respelling> respelling = match(call);
    if (respelling)
        requireHarmless(call, *respelling);
    return respelling;
}

void respellAll(Rewriter& rewriter, const PassOptions& options, RespellingMatch match)
{
    Surroundings surroundings(rewriter);
    for (const GraphId graph : rewriter.graphs()) {
        surroundings.shared.clear();
        for (const NodeId id : rewriter.nodes(graph)) {
            if (!rewriter.contains(id) || !rewriter.node(id).isCall())
                continue;
            const CallSite call(surroundings, options, id);
            try {
                if (std::optional<Respelling> respelling = guardedMatch(match, call))
                    respell(rewriter, call, std::move(*respelling));
            } catch (const Error& error) {
                rewriter.decline(id, fmt::format("It stays, since {}.", error.what()));
            }
        }
    }
}

} // namespace

std::string codeOf(const CallSite& call, const Respelling& respelling)
try {
    if (!respelling.isForPeople)
        return {};
    // The formula knows its input by id, so the two nodes keep theirs in a program of their own.
    const NodeId input = call.tensor().id();
    const auto output = static_cast<NodeId>(indexOf(std::max(input, call.id())) + 1);
    Node result = call.node();
    result.name = "y";
    result.graph = GraphId::Top;
    Program alone;
    alone.graphs = {{.nodes = {input, call.id(), output}}};
    alone.nodes.resize(indexOf(output) + 1);
    alone.nodes[indexOf(input)] = std::make_shared<const Node>(
        Node{.op = Node::Op::Placeholder, .name = "x", .value = call.tensor().node().value});
    alone.nodes[indexOf(call.id())] = std::make_shared<const Node>(std::move(result));
    alone.nodes.back() = std::make_shared<const Node>(
        Node{.op = Node::Op::Output, .name = "output", .arguments = {{.value = call.id()}}});

    Rewriter rewriter(std::move(alone));
    rewriter.beginPass({});
    rewriter.beginStep(call.id(), {});
    Builder builder(rewriter, call.id());
    rewriter.replaceUses(call.id(), respelling.formula(builder).id());
    rewriter.erase(call.id());
    const Timeline timeline = std::move(rewriter).finish();
    return codeOfStep(timeline.steps.front(), timeline.last(), true);
} catch (const Error&) {
    return {};
}

Pass respellingPass(std::string name, std::string description, RespellingMatch match, std::vector<PassOption> options)
{
    return {.name = std::move(name),
            .description = std::move(description),
            .options = std::move(options),
            .run = [match](Rewriter& rewriter, const PassOptions& given) { respellAll(rewriter, given, match); },
            .purpose = std::string(fallbackPurpose),
            .match = [match](const CallSite& call) { return guardedMatch(match, call); }};
}

} // namespace passlens
