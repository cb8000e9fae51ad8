#include "engine/graph/search.h"

#include "engine/support/text.h"

#include <algorithm>
#include <cctype>
#include <unordered_set>

namespace passlens {
namespace {

/// Lower case, with no spaces inside shapes, so that "[1, 8]" and "[1,8]" are the same word.
std::string normalized(std::string_view text)
{
    std::string result;
    int depth = 0;
    for (const char letter : lowerCase(text)) {
        depth += (letter == '[') - (letter == ']');
        if (letter != ' ' || !(depth > 0 || result.ends_with(',')))
            result += letter;
    }
    return result;
}

std::string describe(const Value& value)
{
    return normalized(value.text()) + (value.isTensor() ? " torch." + dtypeName(value.dtype) : "");
}

bool isNameLetter(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

/// Whether `line` has an operator such as "aten.add.Tensor", also when written "aten::add" or without its overload.
bool mentions(const std::string& line, std::string_view name)
{
    const std::size_t dot = name.find('.');
    const std::string_view packet = name.substr(0, name.find('.', dot + 1));
    for (std::size_t at = line.find(packet); at != std::string::npos; at = line.find(packet, at + 1)) {
        const std::string_view rest = std::string_view(line).substr(at + packet.size());
        const bool hasOverload = rest.size() > 1 && rest[0] == '.' && isNameLetter(rest[1]);
        const std::string_view overload = hasOverload ? name.substr(packet.size()) : "";
        if (rest.starts_with(overload) && (rest.size() == overload.size() || !isNameLetter(rest[overload.size()])))
            return true;
    }
    return false;
}

} // namespace

SearchIndex::SearchIndex(const Comparison& comparison, const std::vector<std::pair<NodeId, std::string>>& notes)
    : m_comparison(comparison)
{
    const Timeline& timeline = comparison.timeline();
    std::unordered_map<const Value*, std::string> values;
    std::unordered_map<const std::string*, std::string> locations;
    std::unordered_map<NodeId, std::size_t> entryOf;
    for (const Side side : {Side::After, Side::Before}) {
        for (const NodeId id : comparison.program(side).executionOrder()) {
            if (!entryOf.try_emplace(id, m_entries.size()).second)
                continue;
            const Node& node = comparison.latest(id);
            const auto [value, isNewValue] = values.try_emplace(node.value.get());
            if (isNewValue)
                value->second = describe(*node.value);
            const auto [location, isNewLine] = locations.try_emplace(node.origin.stackTrace.get());
            if (isNewLine)
                location->second = lowerCase(node.origin.location()) + " ";
            std::string text = joined(std::array<std::string_view, 6>{node.name, timeline.everything.node(id).name,
                                                                      node.target, node.attribute, value->second, ""},
                                      " ")
                               + node.origin.modulePath();
            for (const Module* module = node.origin.module.get(); module; module = module->parent.get())
                text.append(" ").append(lastPart(module->type, '.'));
            m_entries.push_back({id, lowerCase(text), location->second});
        }
    }
    const auto addWords = [&](NodeId id, std::string_view words) {
        if (const auto entry = entryOf.find(id); entry != entryOf.end())
            m_entries[entry->second].text += " " + normalized(words);
    };
    for (const auto& [id, note] : notes)
        addWords(id, note);
    for (const PassRun& pass : timeline.passes) { // a node answers to every name that it has had
        for (const Edit& edit : pass.renames)
            addWords(edit.id, edit.after->name);
    }
}

std::vector<NodeId> SearchIndex::find(std::string_view query) const
{
    query = trimmed(query);
    query.remove_prefix(query.starts_with('%') && query.find(' ') == std::string_view::npos ? 1 : 0);
    if (query.empty())
        return {};
    const std::string text = normalized(query);
    std::vector<std::string> words;
    for (const std::string_view word : split(text, ' ')) // so that model.py:13 is not line 130
        words.push_back(std::string(word)
                        + (word.find(".py:") != std::string::npos && !word.ends_with(':') ? " " : ""));

    std::vector<NodeId> found;
    for (const Entry& entry : m_entries) {
        if (std::ranges::all_of(words, [&](const std::string& word) {
                return (word.find(".py") == std::string::npos ? entry.text : entry.line).find(word)
                       != std::string::npos;
            }))
            found.push_back(entry.node);
    }
    std::ranges::stable_partition(found, [&](NodeId id) { return m_comparison.latest(id).name == query; });
    for (const Side side : {Side::After, Side::Before}) {
        if (found.empty() && query.find_first_of(" :'\"") != std::string_view::npos)
            found = nodesNamedIn(query, m_comparison.program(side));
    }
    return found;
}

std::vector<NodeId> nodesNamedIn(std::string_view line, const Program& program)
{
    const std::vector<NodeId> order = program.executionOrder();
    std::unordered_multimap<std::string_view, NodeId> byName;
    for (const NodeId id : order)
        byName.emplace(program.node(id).name, id);
    // Words such as "input" and "to" are names of nodes too. They count only where the line marks them as names.
    std::vector<NodeId> found;
    std::unordered_set<std::string_view> seen;
    for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
        end = std::find_if_not(line.begin() + start, line.end(), isNameLetter) - line.begin();
        const std::string_view word = line.substr(start, end - start);
        const char before = start > 0 ? line[start - 1] : ' ';
        const bool isMarked =
            std::string_view("%'\"`").find(before) != std::string_view::npos
            || lowerCase(line.substr(start - std::min<std::size_t>(start, 5), std::min<std::size_t>(start, 5)))
                   == "node ";
        const bool isPartOfOperator = before == '.' || (before == ':' && start > 1 && line[start - 2] == ':');
        if (!(isMarked || (word.find('_') != std::string_view::npos && !isPartOfOperator)) || !seen.insert(word).second)
            continue;
        const std::size_t count = found.size();
        for (auto [each, last] = byName.equal_range(word); each != last; ++each)
            found.push_back(each->second);
        std::sort(found.begin() + count, found.end());
    }
    if (!found.empty())
        return found;

    std::string dotted(line);
    for (std::size_t at = dotted.find("::"); at != std::string::npos; at = dotted.find("::", at))
        dotted.replace(at, 2, ".");
    std::unordered_map<std::string_view, bool> isMentioned;
    for (const NodeId id : order) {
        const Node& node = program.node(id);
        const auto [verdict, isNew] = isMentioned.try_emplace(node.target);
        if (isNew)
            verdict->second = node.op == Node::Op::CallFunction && mentions(dotted, node.operatorName());
        if (verdict->second)
            found.push_back(id);
    }
    return found;
}

std::vector<NodeId> trace(const Comparison& comparison, NodeId start, Direction direction)
{
    std::vector<NodeId> found{start};
    for (const Side side : {Side::Before, Side::After}) {
        const Program& program = comparison.program(side);
        if (!program.find(start))
            continue;
        // Execution order is topological, so one sweep is enough.
        std::vector<bool> isReached(program.nodes.size());
        isReached[indexOf(start)] = true;
        std::vector<NodeId> order = program.graph(program.node(start).graph).nodes;
        if (direction == Direction::Inputs)
            std::ranges::reverse(order);
        for (const NodeId id : order) {
            program.node(id).forEachInput([&](NodeId input) {
                const auto [from, to] = direction == Direction::Inputs ? std::pair(id, input) : std::pair(input, id);
                if (isReached[indexOf(from)] && !isReached[indexOf(to)]) {
                    isReached[indexOf(to)] = true;
                    found.push_back(to);
                }
            });
        }
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

} // namespace passlens
