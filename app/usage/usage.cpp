// The one file that sees CLI11, whose header is slow to compile.

#include "app/usage/usage.h"

#include "engine/support/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace passlens {
namespace {

constexpr int badInput = 2;

CLI::Option& declare(CLI::App& app, const Usage::Option& option)
{
    const std::string name = option.flags.empty() ? option.value : joined(option.flags, ",");
    if (bool* const* flag = std::get_if<bool*>(&option.target))
        return *app.add_flag(name, **flag, option.description);
    if (std::string* const* text = std::get_if<std::string*>(&option.target))
        return *app.add_option(name, **text, option.description)
                    ->take_last()
                    ->check([isFile = option.value.starts_with("OUT")](const std::string& given) {
                        return isFile && given.empty() ? "the file's name is empty" : "";
                    });
    if (const auto* list = std::get_if<std::vector<std::string>*>(&option.target))
        return *app.add_option(name, **list, option.description)
                    ->allow_extra_args(option.flags.empty())
                    ->delimiter(option.value == "A,B" ? ',' : '\0');
    return *app.add_option_function<std::size_t>(
                   name, [count = std::get<3>(option.target)](std::size_t given) { *count = given; },
                   option.description)
                ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""));
}

/// Also gives `usage` the options that the parser adds by itself.
void declare(CLI::App& app, Usage& usage, int& exitCode)
{
    app.footer(usage.footer)->require_subcommand(usage.commands.empty() ? 0 : 1);
    for (const Usage::Option& option : usage.options)
        declare(app, option).required(option.isRequired)->type_name(option.flags.empty() ? "" : option.value);
    if (usage.run)
        app.callback([&] { exitCode = usage.run(); });
    for (Usage& command : usage.commands)
        declare(*app.add_subcommand(command.name, command.description), command, exitCode);
    usage.options.push_back({{"-h", "--help"}, "", "Print this help message and exit"});
}

} // namespace

Usage::Options operator+(Usage::Options options, const Usage::Options& more)
{
    options.insert(options.end(), more.begin(), more.end());
    return options;
}

int runProgram(Usage program, const std::vector<std::string>& words)
{
    int exitCode = 0;
    CLI::App app(program.description, program.name);
    try {
        app.set_version_flag("--version", "passlens " PASSLENS_VERSION);
        declare(app, program, exitCode);
        program.options.push_back({{"--version"}, "", "Display program version information and exit"});
        if (words == std::vector<std::string>{"--manual-page"}) {
            fmt::print("{}", manualPage(program));
        } else if (words.size() > 1 && words[0] == "--complete") {
            const std::optional<std::vector<Completion>> found = completions(program, std::span(words).subspan(1));
            for (const Completion& each : found.value_or(std::vector<Completion>()))
                fmt::print("{}\t{}\n", each.word, each.description);
            exitCode = found ? 0 : 1;
        } else {
            app.parse(std::vector(words.rbegin(), words.rend()));
        }
        if (std::fflush(stdout) != 0)
            throw std::runtime_error("cannot write to standard output");
        return exitCode;
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : badInput;
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}: {}{}\n", program.name,
                   dynamic_cast<const std::logic_error*>(&error) ? "internal error: " : "",
                   elided(error.what(), SIZE_MAX));
        return badInput;
    }
}

} // namespace passlens
