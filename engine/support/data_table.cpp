#include "engine/support/data_table.h"

#include "engine/support/embedded.h"
#include "engine/support/text.h"

#include <algorithm>
#include <stdexcept>

namespace passlens {

DataTable::DataTable(std::string_view name)
{
    for (const std::string_view line : split(trimmed(embeddedFile(name)), '\n')) {
        const std::size_t tab = line.find('\t');
        if (line.starts_with('#'))
            m_comment = trimmed(line.substr(1));
        else if (tab != std::string_view::npos)
            m_rows.push_back({line.substr(0, tab), trimmed(line.substr(tab + 1))});
    }
    if (m_rows.empty())
        throw std::logic_error("there is no table " + std::string(name));
}

std::span<const DataTable::Row> DataTable::rows(std::string_view key) const
{
    const auto found = std::ranges::equal_range(m_rows, key, {}, &Row::key);
    return {found.begin(), found.end()};
}

} // namespace passlens
