#include "engine/graph/size.h"

#include "engine/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace passlens {
namespace {

struct Infix {
    std::string_view function;
    std::string_view sign;
    int binding;
};

constexpr Infix infixes[] = {
    {"Or", " | ", 1},
    {"And", " & ", 1},
    {"Equality", " == ", 2},
    {"Unequality", " != ", 2},
    {"LessThan", " <= ", 2},
    {"GreaterThan", " >= ", 2},
    {"StrictLessThan", " < ", 2},
    {"StrictGreaterThan", " > ", 2},
    {"Add", " + ", 3},
    {"FloorDiv", "//", 4},
    {"Mod", "%", 4},
    {"PythonMod", "%", 4},
    {"Rational", "/", 4},
    {"Mul", "*", 5},
    {"Pow", "**", 6},
};

struct Term {
    std::string text;
    int binding = 9;
};

/// Reads sympy's `srepr` form. Files before PyTorch 2.2 hold the short form already, and fail to parse.
class Parser {
public:
    explicit Parser(std::string_view text)
        : m_rest(text)
    {
    }

    std::optional<std::string> parse()
    {
        const std::optional<Term> whole = term(0);
        return whole && m_rest.empty() ? std::optional(whole->text) : std::nullopt;
    }

private:
    static constexpr int maxDepth = 64;

    bool take(char wanted)
    {
        const bool found = m_rest.starts_with(wanted);
        m_rest.remove_prefix(found ? 1 : 0);
        return found;
    }

    std::optional<Term> term(int depth)
    {
        const std::size_t length = std::min(m_rest.find_first_of("(),"), m_rest.size());
        std::string_view word = trimmed(m_rest.substr(0, length));
        m_rest.remove_prefix(length);
        if (!take('(')) {
            if (word.size() >= 2 && word.front() == '\'')
                word = word.substr(1, word.size() - 2);
            return Term{std::string(word)};
        }
        std::vector<Term> operands;
        do {
            std::optional<Term> operand = depth < maxDepth ? term(depth + 1) : std::nullopt;
            if (!operand)
                return std::nullopt;
            operands.push_back(std::move(*operand));
        } while (take(','));
        return take(')') ? std::optional(call(word, operands)) : std::nullopt;
    }

    static Term call(std::string_view function, const std::vector<Term>& operands)
    {
        if (function == "Symbol" || function == "Integer" || function == "Float")
            return operands.front();
        const Infix* infix = std::ranges::find(infixes, function, &Infix::function);
        if (infix == std::end(infixes))
            return {fmt::format("{}({})", function, joined(operands, ", ", [](const Term& t) { return t.text; }))};

        std::string text;
        for (const Term& operand : operands) {
            const std::string part = operand.binding <= infix->binding ? "(" + operand.text + ")" : operand.text;
            if (text.empty())
                text = part;
            else if (function == "Mul" && text == "-1")
                text = "-" + part;
            else if (function == "Add" && part.starts_with('-'))
                text += " - " + part.substr(1);
            else
                text += std::string(infix->sign) + part;
        }
        // A product on the right of // or % needs its brackets too.
        return {text, function == "Mul" ? 4 : infix->binding};
    }

    std::string_view m_rest;
};

} // namespace

std::string Size::text() const
{
    return isStatic() ? std::to_string(value) : Parser(expression).parse().value_or(expression);
}

std::vector<std::string> Size::symbols() const
{
    std::vector<std::string> found;
    std::set<std::string> seen;
    std::string word;
    for (const char letter : text() + ' ') {
        if (std::isalnum(static_cast<unsigned char>(letter)) || letter == '_') {
            word += letter;
            continue;
        }
        const bool isName = !word.empty() && std::isalpha(static_cast<unsigned char>(word.front())) && letter != '(';
        if (isName && seen.insert(word).second)
            found.push_back(word);
        word.clear();
    }
    return found;
}

std::string SymbolRange::text() const
{
    return fmt::format("{} {} {}", min ? fmt::format("{} ≤", *min) : "-∞ <", symbol,
                       max ? fmt::format("≤ {}", *max) : "< ∞");
}

} // namespace passlens
