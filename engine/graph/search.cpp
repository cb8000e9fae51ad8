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

SearchIndex::SearchIndex(const Timeline& timeline)
    : m_program(timeline.everything)
{
    std::unordered_map<const Value*, std::string> values;
    for (const Graph& graph : m_program.graphs) {
        for (const NodeId id : graph.nodes) {
            const Node& node = m_program.node(id);
            const auto [value, isNew] = values.try_emplace(node.value.get());
            if (isNew)
                value->second = describe(*node.value);
            std::string text = node.name + " " + node.target + " " + node.attribute + " " + value->second;
            if (const Module* module = node.origin.owner())
                text += " " + module->path;
            for (const Module* module = node.origin.module.get(); module; module = module->parent.get())
                text.append(" ").append(lastPart(module->type, '.'));
            m_entries.push_back({id, lowerCase(text)});
            m_byName.emplace(node.name, id);
        }
    }
    // A node answers to every name that it has had.
    std::vector<std::size_t> entryOf(m_program.nodes.size());
    for (std::size_t index = 0; index < m_entries.size(); ++index)
        entryOf[indexOf(m_entries[index].node)] = index;
    const auto addNames = [&](const std::vector<Edit>& edits) {
        for (const Edit& edit : edits) {
            if (!edit.before || !edit.after || edit.before->name == edit.after->name)
                continue;
            m_entries[entryOf[indexOf(edit.id)]].text += " " + lowerCase(edit.after->name);
            m_byName.emplace(edit.after->name, edit.id);
        }
    };
    for (const PassRun& pass : timeline.passes)
        addNames(pass.renames);
    for (const Step& step : timeline.steps)
        addNames(step.edits);
}

std::vector<NodeId> SearchIndex::find(std::string_view query, const Comparison& comparison) const
{
    query = trimmed(query);
    query.remove_prefix(query.starts_with('%') && query.find(' ') == std::string_view::npos ? 1 : 0);
    if (query.empty())
        return {};
    const std::string text = normalized(query);
    const std::vector<std::string_view> words = split(text, ' ');
    const auto isGone = [&](NodeId id) {
        return !comparison.program(Side::Before).find(id) && !comparison.program(Side::After).find(id);
    };

    std::vector<NodeId> found;
    for (const Entry& entry : m_entries) {
        const auto isInEntry = [&](std::string_view word) { return entry.text.find(word) != std::string::npos; };
        if (std::ranges::all_of(words, isInEntry) && !isGone(entry.node))
            found.push_back(entry.node);
    }
    std::ranges::stable_partition(found, [&](NodeId id) { return comparison.latest(id).name == query; });
    if (found.empty() && query.find_first_of(" :'\"") != std::string_view::npos) {
        found = namedIn(query);
        std::erase_if(found, isGone);
    }
    return found;
}

std::vector<NodeId> SearchIndex::namedIn(std::string_view line) const
{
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
        for (auto [each, last] = m_byName.equal_range(word); each != last; ++each)
            found.push_back(each->second);
        std::sort(found.begin() + count, found.end());
    }
    if (!found.empty())
        return found;

    std::string dotted(line);
    for (std::size_t at = dotted.find("::"); at != std::string::npos; at = dotted.find("::", at))
        dotted.replace(at, 2, ".");
    std::unordered_map<std::string_view, bool> isMentioned;
    for (const Entry& entry : m_entries) {
        const Node& node = m_program.node(entry.node);
        const auto [verdict, isNew] = isMentioned.try_emplace(node.target);
        if (isNew)
            verdict->second = node.op == Node::Op::CallFunction && mentions(dotted, node.operatorName());
        if (verdict->second)
            found.push_back(entry.node);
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
