#include "app/cli/terminal.h"

#include "engine/support/text.h"

#include <fmt/format.h>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace passlens::cli {

void say(std::string_view line)
{
    fmt::print("{}\n", elided(line, line.size()));
}

void printJson(const json::Text& result)
{
    fmt::print("{}\n", result.str());
}

void printRanking(const Ranking& ranking)
{
    std::vector<std::string> lines(ranking.rows.size() + 1);
    for (std::size_t column = 0; column < ranking.columns.size() && !ranking.rows.empty(); ++column) {
        const auto text = [&](std::size_t line) {
            return line == 0 ? ranking.columns[column] : ranking.rows[line - 1].cells[column].text;
        };
        std::size_t width = 0;
        for (std::size_t line = 0; line < lines.size(); ++line)
            width = std::max(width, characterCount(text(line)));
        for (std::size_t line = 0; line < lines.size(); ++line)
            lines[line] += fmt::format(fmt::runtime(ranking.rows[0].cells[column].number ? "{:>{}}  " : "{:<{}}  "),
                                       text(line), width);
    }
    for (const std::string& line : lines)
        say(line.substr(0, line.find_last_not_of(' ') + 1));
}

void complain(std::string_view line)
{
    fmt::print(stderr, "passlens-cli: {}\n", elided(line, line.size()));
}

ProgressLine::~ProgressLine()
{
    if (m_isShown)
        std::fputs("\r\x1b[K", stderr);
}

Progress ProgressLine::progress()
{
    if (!isatty(fileno(stderr)))
        return {};
    return Progress([this](std::string_view task, double fraction) {
        if (Clock::now() < m_nextUpdate)
            return;
        m_nextUpdate = Clock::now() + interval;
        m_isShown = true;
        fmt::print(stderr, "\r\x1b[K{} {:.0f}%", task, 100 * fraction);
    });
}

} // namespace passlens::cli
