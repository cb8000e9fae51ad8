#include "engine/support/data_table.h"

#include "engine/support/embedded.h"
#include "engine/support/text.h"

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
    m_places.reserve(m_rows.size());
    for (std::size_t place = 0; place < m_rows.size(); ++place)
        ++m_places.try_emplace(m_rows[place].key, place, 0).first->second.second;
}

std::span<const DataTable::Row> DataTable::rows(std::string_view key) const
{
    const auto found = m_places.find(key);
    return found == m_places.end() ? std::span<const Row>() : rows().subspan(found->second.first, found->second.second);
}

} // namespace passlens
