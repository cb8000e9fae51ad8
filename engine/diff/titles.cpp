#include "engine/diff/titles.h"

#include "engine/diff/changes.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <map>

namespace passlens {
namespace {

std::string_view kindName(const Node& node, bool isQualified)
{
    if (node.op == Node::Op::CallModule) // without the number that tells one observer from the next
        return std::string_view(node.target)
            .substr(0, std::max<std::size_t>(node.target.find_last_not_of("0123456789_.") + 1, 1));
    if (node.isCall())
        return isQualified ? node.operatorName() : node.shortOperatorName();
    return node.body ? "nested graph" : node.isWeight() ? "weight" : node.op == Node::Op::Output ? "output" : "input";
}

/// "sigmoid and mul", "4 permute, 2 view and bmm"
std::string operatorList(const std::vector<const Node*>& nodes, bool isQualified = false)
{
    constexpr std::size_t mostKinds = 4;
    std::map<std::string_view, std::size_t> counts;
    std::vector<std::string_view> kinds;
    for (const Node* node : nodes) {
        const std::string_view name = kindName(*node, isQualified);
        if (counts[name]++ == 0)
            kinds.push_back(name);
    }
    std::vector<std::string> parts;
    std::size_t named = 0;
    for (const std::string_view kind : std::span(kinds).first(std::min(kinds.size(), mostKinds))) {
        const bool isNoun = kind == "weight" || kind == "input" || kind == "nested graph";
        parts.push_back(counts[kind] == 1 ? std::string(kind)
                        : isNoun          ? counted(counts[kind], kind)
                                          : fmt::format("{} {}", counts[kind], kind));
        named += counts[kind];
    }
    if (named < nodes.size())
        parts.push_back(counted(nodes.size() - named, "other"));
    const std::string last = parts.back();
    parts.pop_back();
    return parts.empty() ? last : joined(parts) + " and " + last;
}

} // namespace

std::string titleOf(const Step& step)
{
    std::vector<const Node*> removed;
    std::vector<const Node*> added;
    for (const Edit& edit : step.edits) {
        if (!edit.before || !edit.after)
            (edit.after ? added : removed).push_back(edit.after ? edit.after.get() : edit.before.get());
    }
    if (!removed.empty() && !added.empty()) {
        const bool onlyNamespacesDiffer = operatorList(removed) == operatorList(added);
        return operatorList(removed, onlyNamespacesDiffer) + " became " + operatorList(added, onlyNamespacesDiffer);
    }
    if (const std::vector<const Node*>& some = added.empty() ? removed : added; !some.empty())
        return operatorList(some) + (some.size() > 1 ? " were " : " was ") + (added.empty() ? "removed" : "inserted");

    const Edit& first = step.edits.front();
    const Changes changes = changesBetween(*first.before, *first.after);
    const std::string what = first.after->isCall() ? std::string(first.after->shortOperatorName()) : first.after->name;
    return what
           + (changes.constants ? " has other arguments"
              : changes.dtype   ? " has another dtype"
              : changes.shape   ? " has another shape"
              : changes.layout  ? " has another memory layout"
                                : " reads other nodes");
}

} // namespace passlens
