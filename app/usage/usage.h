#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace passlens {

/// A program or one of its commands. The parser, the manual page and shell completion all come from this.
struct Usage {
    struct Option {
        /// Where what is given goes. A list takes the option any number of times.
        using Target = std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::size_t>*>;

        std::vector<std::string> flags; ///< with their dashes; none for a positional argument
        std::string value; ///< "OUT.pt2", or the choices as "light|dark". Empty for a switch.
        std::string description;
        Target target;
        bool isRequired = false;
    };
    using Options = std::vector<Option>;

    std::string name;
    std::string description;
    Options options;
    std::function<int()> run; ///< gives the exit code, and throws for bad input
    std::vector<Usage> commands;
    std::string footer; ///< paragraphs, and examples on indented lines
};

Usage::Options operator+(Usage::Options options, const Usage::Options& more);

/// In the format of man(7).
std::string manualPage(const Usage& program);

struct Completion {
    std::string word;
    std::string description;
};

/// What the last of `words`, which follow the program's name, may become. Nothing where it is the name of a file.
std::optional<std::vector<Completion>> completions(const Usage& program, std::span<const std::string> words);

/// Parses the command line, runs what it names, and gives the exit code, which is 2 for bad input or usage.
/// It also serves the installer and the shell: `--manual-page`, and `--complete WORD...`, which prints lines of
/// "word<tab>description" or exits with 1 for a file.
int runProgram(Usage program, const std::vector<std::string>& words);

} // namespace passlens
