#include "app/usage/usage.h"
#include "engine/passes/pass.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens {
namespace {

/// One line that roff prints as it is.
std::string roff(std::string_view text)
{
    std::string result = text.starts_with('.') ? "\\&" : "";
    for (const char c : text) {
        result += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '`' ? "\\(ga" : c == '\'' ? "\\(aq" : std::string(1, c);
    }
    return result;
}

std::string entry(const std::string& term, std::string_view description)
{
    return fmt::format(".TP\n{}\n{}\n", term, roff(description));
}

std::string termOf(const Usage::Option& option, std::size_t flagCount)
{
    const std::string flags = joined(std::span(option.flags).first(std::min(flagCount, option.flags.size())), ", ",
                                     [](const std::string& flag) { return "\\fB" + roff(flag) + "\\fR"; });
    return option.value.empty() ? flags
                                : fmt::format("{}{}\\fI{}\\fR", flags, flags.empty() ? "" : " ", roff(option.value));
}

std::string synopsis(const Usage& command, const std::string& call)
{
    std::string line = "\\fB" + roff(call) + "\\fR";
    if (!command.commands.empty())
        line += " \\fICOMMAND\\fR";
    for (const Usage::Option& option : command.options) {
        if (option.isRequired)
            line += " " + termOf(option, 1);
        else if (option.flags.empty())
            line += " [" + termOf(option, 1) + "]";
    }
    return line + " [\\fIOPTION\\fR...]\n";
}

std::string optionList(const Usage& command, bool withHelp)
{
    std::string list;
    for (const Usage::Option& option : command.options) {
        if (!option.description.empty() && (withHelp || option.flags.empty() || option.flags.back() != "--help"))
            list += entry(termOf(option, option.flags.size()), option.description);
    }
    return list;
}

std::string commandList(const Usage& parent, const std::string& call)
{
    std::string list;
    for (const Usage& command : parent.commands) {
        const std::string name = call + " " + command.name;
        list += command.commands.empty()
                    ? fmt::format(".SS {}\n{}.PP\n{}.\n{}", roff(name.substr(name.find(' ') + 1)),
                                  synopsis(command, name), roff(command.description), optionList(command, false))
                    : commandList(command, name);
    }
    return list;
}

std::string footerSections(std::string_view footer)
{
    std::string examples;
    std::string notes;
    for (const std::string_view line : split(footer, '\n')) {
        if (line.starts_with(' '))
            examples += roff(trimmed(line)) + "\n";
        else if (!line.empty() && !line.ends_with(':'))
            notes += roff(line) + "\n";
    }
    return (notes.empty() ? "" : ".SH EXIT STATUS\n" + notes)
           + (examples.empty() ? "" : ".SH EXAMPLES\n.nf\n" + examples + ".fi\n");
}

std::string passList()
{
    std::string list;
    for (const Pass& pass : allPasses()) {
        list += entry("\\fB" + roff(pass.name) + "\\fR", pass.description);
        for (const PassOption& option : pass.options) {
            list +=
                fmt::format(".RS\n{}.RE\n", entry(fmt::format("\\fB{}\\fR={}", roff(option.name), option.defaultValue),
                                                  option.description));
        }
    }
    return list;
}

} // namespace

std::string manualPage(const Usage& program)
{
    std::string page = fmt::format(".TH {0} 1 \"\" \"passlens {1}\"\n.nh\n.ad l\n"
                                   ".SH NAME\n{0} \\- show what export passes do to a PyTorch model\n"
                                   ".SH SYNOPSIS\n{2}.SH DESCRIPTION\n{3}\n.SH OPTIONS\n{4}",
                                   roff(program.name), PASSLENS_VERSION, synopsis(program, program.name),
                                   roff(program.description), optionList(program, true));
    if (!program.commands.empty())
        page += ".SH COMMANDS\n" + commandList(program, program.name);
    return page + ".SH PASSES\nEach option is shown with its default.\n" + passList() + footerSections(program.footer)
           + fmt::format(".SH SEE ALSO\n.BR {} (1)\n.PP\nThe whole manual is in share/doc/passlens\\-cli.\n",
                         roff(program.name == "passlens" ? "passlens-cli" : "passlens"));
}

} // namespace passlens
