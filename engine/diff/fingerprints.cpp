#include "engine/diff/fingerprints.h"

#include "engine/diff/changes.h"

#include <algorithm>

namespace passlens {
namespace {

/// What a node must share with its partner, besides the graph.
std::string kindOf(const Node& node, bool keepsWeightNames)
{
    if (node.isCall())
        return std::string(node.operatorName());
    if (node.op == Node::Op::GetAttr && node.target.starts_with("lowered_module"))
        return "delegate";
    if (!node.isWeight())
        return {};
    // Without their names, two weights of different types have nothing in common.
    std::string name(keepsWeightNames ? lastingName(node) : "");
    std::ranges::replace(name, '.', '_');
    return keepsWeightNames ? name + " " + node.value->text() : "";
}

void describeGraph(const Program& program, const Graph& graph, const std::vector<std::uint64_t>& graphKeys,
                   const std::vector<std::uint64_t>& anchorKeys, bool keepsWeightNames,
                   std::vector<Fingerprint>& prints)
{
    for (const NodeId id : graph.nodes) {
        Fingerprint& print = prints[indexOf(id)];
        const Node& node = *(print.node = &program.node(id));
        const std::uint64_t kind = node.body ? hashed(1, graphKeys[indexOf(*node.body)]) : 0;
        print.label = hashedText(hashed(graphKeys[indexOf(node.graph)], kind),
                                 node.isCall() || anchorKeys[indexOf(id)] == 0 ? kindOf(node, keepsWeightNames) : "");
        print.signature =
            hashedText(hashed(print.label, anchorKeys[indexOf(id)]), node.isCall() ? constantsText(node) : "");
        print.above.fill(print.signature);
        node.forEachInput([&](NodeId input) {
            Fingerprint& source = prints[indexOf(input)];
            print.inputs.push_back(indexOf(input));
            if (source.users.empty() || source.users.back() != indexOf(id))
                source.users.push_back(indexOf(id));
            for (int depth = 0; depth < Fingerprint::reach; ++depth)
                print.above[depth] =
                    hashed(print.above[depth], depth == 0 ? source.signature : source.above[depth - 1]);
        });
    }
    // Users have no order, so their hashes are added up.
    for (auto id = graph.nodes.rbegin(); id != graph.nodes.rend(); ++id) {
        Fingerprint& print = prints[indexOf(*id)];
        print.allBelow = hashed(print.allBelow, print.signature);
        for (std::uint64_t& hash : print.below)
            hash = hashed(hash, print.signature);
        for (std::size_t slot = 0; slot < print.inputs.size(); ++slot) {
            Fingerprint& source = prints[print.inputs[slot]];
            source.allBelow += hashed(print.allBelow, slot);
            for (int depth = 0; depth < Fingerprint::reach; ++depth)
                source.below[depth] += hashed(depth == 0 ? print.signature : print.below[depth - 1], slot);
        }
    }
}

} // namespace

std::uint64_t hashed(std::uint64_t seed, std::uint64_t value)
{
    std::uint64_t hash = (seed * 0x9e3779b97f4a7c15 + value + 1) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ (hash >> 29)) * 0x94d049bb133111eb;
    return hash ^ (hash >> 32);
}

std::uint64_t hashedText(std::uint64_t seed, std::string_view text)
{
    for (const unsigned char letter : text)
        seed = (seed ^ letter) * 0x100000001b3;
    return hashed(seed, text.size());
}

std::vector<Fingerprint> fingerprints(const Program& program, const std::vector<std::uint64_t>& graphKeys,
                                      const std::vector<std::uint64_t>& anchorKeys, bool keepsWeightNames)
{
    std::vector<Fingerprint> prints(program.nodes.size());
    for (const Graph& graph : program.graphs)
        describeGraph(program, graph, graphKeys, anchorKeys, keepsWeightNames, prints);
    return prints;
}

} // namespace passlens
