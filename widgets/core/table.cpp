#include "widgets/core/table.h"

#include <QHeaderView>

#include <numeric>

namespace passlens {

class Table::Model : public QAbstractTableModel {
public:
    Model(int columns, Cells cells, QObject* parent)
        : QAbstractTableModel(parent)
        , m_columns(columns)
        , m_cells(std::move(cells))
    {
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_rows; }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_columns; }
    QVariant data(const QModelIndex& index, int role) const override
    {
        return index.isValid() ? m_cells(index.row(), index.column(), role) : QVariant();
    }

    QVariant headerData(int section, Qt::Orientation, int role) const override
    {
        return role == Qt::DisplayRole && section < std::ssize(m_headings) ? QString::fromStdString(m_headings[section])
                                                                           : QVariant();
    }

    void setRows(int rows, const std::vector<std::string>& headings)
    {
        m_rows = 0; // the old rows' data is gone already
        beginResetModel();
        m_rows = rows;
        m_headings = headings;
        m_columns = headings.empty() ? m_columns : static_cast<int>(headings.size());
        endResetModel();
    }

private:
    int m_rows = 0;
    int m_columns;
    std::vector<std::string> m_headings;
    Cells m_cells;
};

Table::Table(const QString& name, int columns, Cells cells)
    : m_model(new Model(columns, std::move(cells), this))
{
    QTableView::setModel(m_model);
    setAccessibleName(name);
    setFrameShape(NoFrame);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    horizontalHeader()->hide();
    horizontalHeader()->setMinimumSectionSize(1);
    horizontalHeader()->setStretchLastSection(true);
    horizontalHeader()->setResizeContentsPrecision(50);
    setRowFont(font(), 8);
}

void Table::setRowCount(int rows, const std::vector<std::string>& headings)
{
    m_model->setRows(rows, headings);
    horizontalHeader()->setHidden(headings.empty());
    m_wantedWidths.clear();
    for (int column = 0; column < std::ssize(headings); ++column) {
        const int heading = fontMetrics().horizontalAdvance(QString::fromStdString(headings[column])) + 12;
        m_wantedWidths.push_back(std::max(heading, sizeHintForColumn(column) + 8));
    }
    shareWidth();
}

void Table::resizeEvent(QResizeEvent* event)
{
    QTableView::resizeEvent(event);
    shareWidth();
}

void Table::shareWidth()
{
    constexpr int columnsInView = 4;
    const int count = std::min<int>(columnsInView, std::ssize(m_wantedWidths));
    const auto widthWith = [&](int limit) {
        return std::accumulate(m_wantedWidths.begin(), m_wantedWidths.begin() + count, 0,
                               [&](int sum, int wanted) { return sum + std::min(wanted, limit); });
    };
    int limit = viewport()->width();
    while (limit > 12 * fontMetrics().averageCharWidth() && widthWith(limit) > viewport()->width())
        --limit;
    for (int column = 0; column < std::ssize(m_wantedWidths); ++column)
        setColumnWidth(column, column < count ? std::min(m_wantedWidths[column], limit) : m_wantedWidths[column]);
}

void Table::fitColumns(std::initializer_list<int> columns)
{
    for (const int column : columns)
        setColumnWidth(column, sizeHintForColumn(column) + 14);
}

void Table::setRowFont(const QFont& font, int padding)
{
    setFont(font);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + padding);
}

} // namespace passlens
