#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace passlens {

/// One of the built-in files of resources/tables: a line of comment, then rows that are sorted by their first column.
class DataTable {
public:
    struct Row {
        std::string_view key;
        std::string_view rest; ///< the other columns, with the tabs between them
    };

    /// Throws std::logic_error if there is no such table.
    explicit DataTable(std::string_view name);

    std::string_view comment() const { return m_comment; }
    std::span<const Row> rows() const { return m_rows; }
    /// In the file's order.
    std::span<const Row> rows(std::string_view key) const;

private:
    std::string_view m_comment;
    std::vector<Row> m_rows;
    std::unordered_map<std::string_view, std::pair<std::size_t, std::size_t>>
        m_places; ///< the first row, and the count
};

} // namespace passlens
