#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace passlens {

/// A program or one of its commands, as its parser declares it. The manual page and shell completion come from this.
struct Usage {
    struct Option {
        std::vector<std::string> flags; ///< with their dashes; none for a positional argument
        std::string value; ///< "OUT.pt2", or the choices as "light|dark". Empty for a switch.
        std::string description;
        bool isRequired = false;
    };

    std::string name;
    std::string description;
    std::string footer; ///< paragraphs, and examples on indented lines
    std::vector<Option> options;
    std::vector<Usage> commands;
};

/// In the format of man(7).
std::string manualPage(const Usage& program);

struct Completion {
    std::string word;
    std::string description;
};

/// What the last of `words`, which follow the program's name, may become. Nothing where it is the name of a file.
std::optional<std::vector<Completion>> completions(const Usage& program, std::span<const std::string> words);

/// Serves the two calls that come from the installer and the shell, and returns the exit code if this is one:
/// `--manual-page`, and `--complete WORD...`, which prints lines of "word<tab>description" or exits with 1 for a file.
std::optional<int> describeSelf(const Usage& program, int argc, char** argv);

} // namespace passlens
