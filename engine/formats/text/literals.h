#pragma once

#include "engine/formats/draft.h"

namespace passlens::text {

/// How a form of printed graph writes its arguments.
enum class Syntax {
    Graph, ///< nodes have a %, and strings no quotes
    Python, ///< nodes are bare names, and strings are quoted
};

/// The content of the brackets that open at `open`, in Python. Throws Error if they do not close.
std::string_view bracketed(std::string_view text, std::size_t open);
/// The items of a list without its brackets. Commas inside brackets and quotes do not count.
std::vector<std::string_view> splitItems(std::string_view text, Syntax syntax);

/// Throws Error for a name that the draft does not have, or brackets that are nested too deep.
Argument parseLiteral(std::string_view text, Syntax syntax, const ProgramDraft& draft, int depth = 0);
/// Adds a call's arguments from a printed tuple and a printed dict.
void addArguments(Node& node, std::string_view tuple, std::string_view dict, Syntax syntax, const ProgramDraft& draft);
/// Ends the draft's graph with what follows the word `return`, unless that is a log's prose.
/// Any text after the results is left alone.
void addOutput(std::string_view text, ProgramDraft& draft);
/// The place after the first word `return`, or npos.
std::size_t findReturn(std::string_view line);

/// From an annotation such as `f32[2, s0]`, `Sym(s0)` or `(f32[2], i64[2])`. Value::none() for anything else.
ValuePtr parseType(std::string_view text, int depth = 0);

bool isNameCharacter(char letter);
bool isName(std::string_view text);

} // namespace passlens::text
