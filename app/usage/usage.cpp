#include "app/usage/usage.h"

#include <fmt/core.h>

namespace passlens {

std::optional<int> describeSelf(const Usage& program, int argc, char** argv)
{
    const std::vector<std::string> words(argv, argv + argc);
    if (argc == 2 && words[1] == "--manual-page") {
        fmt::print("{}", manualPage(program));
        return 0;
    }
    if (argc < 3 || words[1] != "--complete")
        return {};
    const std::optional<std::vector<Completion>> found = completions(program, std::span(words).subspan(2));
    for (const Completion& each : found.value_or(std::vector<Completion>()))
        fmt::print("{}\t{}\n", each.word, each.description);
    return found ? 0 : 1;
}

} // namespace passlens
