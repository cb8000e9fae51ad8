#include "widgets/core/table.h"

#include <QHeaderView>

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

    void setRows(int rows)
    {
        m_rows = 0; // the old rows' data is gone already
        beginResetModel();
        m_rows = rows;
        endResetModel();
    }

private:
    int m_rows = 0;
    int m_columns;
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

void Table::setRowCount(int rows)
{
    m_model->setRows(rows);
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
