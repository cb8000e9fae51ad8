#include "engine/formats/text/literals.h"

#include "engine/support/error.h"
#include "engine/support/text.h"

#include <algorithm>
#include <cctype>

namespace passlens::text {
namespace {

constexpr int maxDepth = 32;
constexpr std::size_t none = std::string_view::npos;

void requireShallow(int depth)
{
    if (depth > maxDepth)
        throw Error("brackets are nested more than {} deep", maxDepth);
}

/// Calls `visit(position, depth)` for each character outside quotes, until it returns true, and gives that position.
template <typename Visit>
std::size_t scan(std::string_view text, std::size_t start, Syntax syntax, const Visit& visit)
{
    int depth = 0;
    char quote = 0;
    for (std::size_t i = start; i < text.size(); ++i) {
        const char letter = text[i];
        if (quote) {
            i += letter == '\\' ? 1 : 0;
            quote = letter == quote ? '\0' : quote;
        } else if (syntax == Syntax::Python && (letter == '\'' || letter == '"')) {
            quote = letter;
        } else {
            depth +=
                (letter == '(' || letter == '[' || letter == '{') - (letter == ')' || letter == ']' || letter == '}');
            requireShallow(depth);
            if (visit(i, depth))
                return i;
        }
    }
    return none;
}

/// Where the bracket at `open` closes, or `none`.
std::size_t closingBracket(std::string_view text, std::size_t open, Syntax syntax)
{
    return scan(text, open, syntax, [](std::size_t, int depth) { return depth == 0; });
}

std::string_view inside(std::string_view text)
{
    return text.substr(1, text.size() - 2);
}

bool isQuoted(std::string_view text)
{
    return text.size() >= 2 && (text.front() == '\'' || text.front() == '"') && text.back() == text.front();
}

std::string withoutQuotes(std::string_view text)
{
    if (!isQuoted(text))
        return std::string(text);
    std::string result;
    for (std::size_t i = 1; i + 1 < text.size(); ++i) {
        const bool isEscape = text[i] == '\\' && i + 2 < text.size();
        i += isEscape ? 1 : 0;
        result += isEscape && text[i] == 'n' ? '\n' : text[i];
    }
    return result;
}

/// "cuda:0" from "device(type='cuda', index=0)".
std::string deviceIn(std::string_view call)
{
    return joined(splitItems(inside(call.substr(call.find('('))), Syntax::Python), ":",
                  [](std::string_view item) { return withoutQuotes(lastPart(item, '=')); });
}

Sequence parseSequence(std::string_view text, Syntax syntax, const ProgramDraft& draft, int depth)
{
    Sequence sequence{text[0] == '('   ? Sequence::Kind::Tuple
                      : text[0] == '[' ? Sequence::Kind::List
                                       : Sequence::Kind::Dict};
    for (std::string_view item : splitItems(inside(text), syntax)) {
        if (sequence.kind == Sequence::Kind::Dict) {
            const std::size_t colon = item.find(": ");
            sequence.keys.push_back(withoutQuotes(item.substr(0, colon)));
            item = colon == none ? "" : item.substr(colon + 2);
        }
        sequence.items.push_back(parseLiteral(item, syntax, draft, depth + 1));
    }
    return sequence;
}

} // namespace

bool isNameCharacter(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

bool isName(std::string_view text)
{
    return !text.empty() && !std::isdigit(static_cast<unsigned char>(text[0]))
           && std::ranges::all_of(text, isNameCharacter);
}

std::string_view bracketed(std::string_view text, std::size_t open)
{
    const std::size_t close = closingBracket(text, open, Syntax::Python);
    if (close == none || close == open)
        throw Error("the line is cut short");
    return text.substr(open + 1, close - open - 1);
}

std::vector<std::string_view> splitItems(std::string_view text, Syntax syntax)
{
    std::vector<std::string_view> items;
    std::size_t start = 0;
    scan(text, 0, syntax, [&](std::size_t i, int depth) {
        // An unquoted string, such as an einsum's "ij,jk->ik", has no space after its commas.
        if (text[i] == ',' && depth == 0 && (syntax == Syntax::Python || i + 1 == text.size() || text[i + 1] == ' ')) {
            items.push_back(trimmed(text.substr(start, i - start)));
            start = i + 1;
        }
        return false;
    });
    if (!trimmed(text.substr(start)).empty())
        items.push_back(trimmed(text.substr(start)));
    return items;
}

Argument parseLiteral(std::string_view text, Syntax syntax, const ProgramDraft& draft, int depth)
{
    requireShallow(depth);
    if (text.find_first_of("([{") == 0 && closingBracket(text, 0, syntax) == text.size() - 1)
        return parseSequence(text, syntax, draft, depth);
    if (text.starts_with('%') && isName(text.substr(1)))
        return draft.require(text.substr(1));
    if (text == "None")
        return {};
    if (text == "True" || text == "False")
        return text == "True";
    if (const auto integer = numberIn<std::int64_t>(text))
        return *integer;
    if (const auto number = numberIn<double>(text))
        return *number;
    if (const auto dtype = text.starts_with("torch.") ? dtypeSpelled(text.substr(6)) : std::nullopt)
        return *dtype;
    if (syntax == Syntax::Graph || isQuoted(text))
        return syntax == Syntax::Graph ? std::string(text) : withoutQuotes(text);
    if ((text.starts_with("device(") || text.starts_with("torch.device(")) && text.ends_with(')'))
        return Constant{Constant::Kind::Device, deviceIn(text)};
    if (isName(text) && text != "Ellipsis")
        return draft.require(text);
    constexpr std::string_view operators = "torch.ops."; // print(graph) leaves it out
    return Constant{Constant::Kind::Object,
                    std::string(text.substr(text.starts_with(operators) ? operators.size() : 0))};
}

void addArguments(Node& node, std::string_view tuple, std::string_view dict, Syntax syntax, const ProgramDraft& draft)
{
    if (!tuple.starts_with('(') || !tuple.ends_with(')') || !dict.starts_with('{') || !dict.ends_with('}'))
        throw Error("the line is cut short");
    for (const std::string_view part : {tuple, dict}) {
        Sequence sequence = parseSequence(part, syntax, draft, 0);
        const bool isKeyword = sequence.kind == Sequence::Kind::Dict;
        for (std::size_t i = 0; i < sequence.items.size(); ++i)
            node.arguments.push_back({isKeyword ? sequence.keys[i] : "", std::move(sequence.items[i]), isKeyword});
    }
}

void addOutput(std::string_view text, ProgramDraft& draft)
{
    std::string_view results = text.substr(0, std::ranges::find_if_not(text, isNameCharacter) - text.begin());
    const std::string_view rest = text.substr(results.size());
    if (text.find_first_of("([{") == 0)
        results = text.substr(0, bracketed(text, 0).size() + 2);
    else if (const std::string& last = draft.lastName();
             !last.empty() && text.starts_with(last) && !draft.find(results))
        results = text.substr(0, last.size()); // the log runs on without a space
    else if (results != last
             && ((results != "None" && !draft.find(results))
                 || (rest.size() > 1 && rest[0] == ' ' && isNameCharacter(rest[1]))))
        return;
    draft.add({Node::Op::Output, "output", "output", {{"", parseLiteral(results, Syntax::Python, draft)}}});
}

std::size_t findReturn(std::string_view line)
{
    constexpr std::string_view word = "return ";
    for (std::size_t at = line.find(word); at != none; at = line.find(word, at + 1)) {
        if (at == 0 || !isNameCharacter(line[at - 1]))
            return at + word.size();
    }
    return none;
}

ValuePtr parseType(std::string_view text, int depth)
{
    const std::size_t open = text.find_first_of("([");
    const std::size_t close = open == none ? none : closingBracket(text, open, Syntax::Graph);
    if (close == none)
        return Value::none();
    requireShallow(depth);
    const std::string_view content = text.substr(open + 1, close - open - 1);
    Value value;
    if (open == 0) {
        value.kind = Value::Kind::Tuple;
        for (const std::string_view item : splitItems(content, Syntax::Python))
            value.items.push_back(parseType(item, depth + 1));
    } else if (text.starts_with("Sym(")) {
        value.kind = Value::Kind::SymInt;
        value.scalar = {-1, std::string(content)};
    } else if (const std::optional<DType> dtype = dtypeSpelled(text.substr(0, open))) {
        value.kind = Value::Kind::Tensor;
        value.dtype = *dtype;
        for (const std::string_view size : splitItems(content, Syntax::Python)) {
            const std::optional<std::int64_t> number = numberIn<std::int64_t>(size);
            value.shape.push_back({number.value_or(-1), number ? "" : std::string(size)});
        }
    }
    return std::make_shared<const Value>(std::move(value));
}

} // namespace passlens::text
