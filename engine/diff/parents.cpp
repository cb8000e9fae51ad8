#include "engine/diff/parents.h"

#include "engine/diff/fingerprints.h"

#include <algorithm>
#include <unordered_map>

namespace passlens {
namespace {

/// "view" for view, view_copy and view_copy.out, which are one call in three dialects.
std::string_view stemOf(const Node& node)
{
    std::string_view name = node.shortOperatorName();
    name = name.substr(0, name.find('.'));
    name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
    name.remove_suffix(name.ends_with("_copy") ? 5 : name.ends_with('_') ? 1 : 0);
    return name;
}

std::uint64_t placeInSource(const Node& node)
{
    return node.origin.stackTrace ? hashedText(hashedText(1, *node.origin.stackTrace), node.origin.modulePath()) : 0;
}

} // namespace

std::vector<Replacement> parentsIn(const Step& step, const std::function<std::uint64_t(NodeId)>& roots)
{
    struct Candidates {
        std::vector<NodeId> nodes;
        std::size_t used = 0;
    };
    std::unordered_map<std::uint64_t, Candidates> candidates;
    std::optional<NodeId> untraced; // the subject, where the graphs have no source lines
    for (const bool survives : {false, true}) { // a removed node is the likelier parent
        for (const Edit& edit : step.edits) {
            if (!edit.before || !edit.before->isCall() || (edit.after != nullptr) != survives)
                continue;
            if (!survives && !edit.before->origin.stackTrace && (!untraced || edit.id == step.subject))
                untraced = edit.id;
            for (const std::uint64_t key : {roots(edit.id), placeInSource(*edit.before)}) {
                if (key == 0)
                    continue;
                if (!survives)
                    candidates[hashedText(key, stemOf(*edit.before))].nodes.push_back(edit.id);
                candidates[key].nodes.push_back(edit.id);
            }
        }
    }

    std::vector<Replacement> parents;
    for (const Edit& edit : step.edits) {
        const Node* node = edit.before ? nullptr : edit.after.get();
        if (!node || !node->isCall() || node->isDelegate()
            || (node->isBookkeeping() && node->target.ends_with("alloc")))
            continue;
        const std::uint64_t key = roots(edit.id) != 0 ? roots(edit.id) : placeInSource(*node);
        // Equal calls come from one another in order.
        if (const auto same = candidates.find(hashedText(key, stemOf(*node))); same != candidates.end()) {
            auto& [nodes, used] = same->second;
            parents.push_back({nodes[std::min(used++, nodes.size() - 1)], edit.id});
        } else if (const auto any = candidates.find(key); any != candidates.end()) {
            parents.push_back({any->second.nodes.front(), edit.id});
        } else if (untraced && key == 0 && !node->calls(getItemTarget)) {
            parents.push_back({*untraced, edit.id});
        }
    }
    return parents;
}

} // namespace passlens
