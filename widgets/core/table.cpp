#include "widgets/core/table.h"

#include "widgets/core/theme.h"

#include <QHeaderView>
#include <QPainter>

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
        if (role == Qt::ForegroundRole)
            return QColor(Theme::palette().muted);
        if (role == Qt::TextAlignmentRole) { // a heading stands over its cells
            const QVariant cells = m_rows > 0 && section < m_columns ? m_cells(0, section, role) : QVariant();
            return cells.isValid() ? cells : QVariant::fromValue(Qt::AlignLeft | Qt::AlignVCenter);
        }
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
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setResizeContentsPrecision(50);
    horizontalHeader()->setFixedHeight(fontMetrics().height() + 9);
    setRowFont(font(), 8);
}

void Table::setRowCount(int rows, const std::vector<std::string>& headings)
{
    m_model->setRows(rows, headings);
    horizontalHeader()->setHidden(headings.empty() || rows == 0);
    m_wantedWidths.clear();
    for (int column = 0; column < std::ssize(headings); ++column) {
        const int heading = fontMetrics().horizontalAdvance(QString::fromStdString(headings[column])) + 18;
        int row = 0;
        while (row < rows && m_model->data(m_model->index(row, column), Qt::DisplayRole).toString().isEmpty())
            ++row;
        setColumnHidden(column, rows > 0 && row == rows);
        m_wantedWidths.push_back(isColumnHidden(column) ? 0 : std::max(heading, sizeHintForColumn(column) + 2));
    }
    shareWidth();
}

void Table::paintEvent(QPaintEvent* event)
{
    QTableView::paintEvent(event);
    QPainter painter(viewport());
    painter.setPen(palette().placeholderText().color());
    if (m_model->rowCount({}) == 0)
        painter.drawText(viewport()->rect().adjusted(16, 16, -16, -16), Qt::AlignHCenter | Qt::TextWordWrap,
                         m_placeholder);
}

void Table::resizeEvent(QResizeEvent* event)
{
    QTableView::resizeEvent(event);
    shareWidth();
}

void Table::shareWidth()
{
    // The last column holds a sentence, and a source line is of no use without its number, so those get more room.
    const auto widthOf = [&](int column, int limit) {
        const bool isLine = m_model->headerData(column, Qt::Horizontal, Qt::DisplayRole) == "Source line";
        return std::min(m_wantedWidths[column], column + 1 == std::ssize(m_wantedWidths) ? 7 * limit / 4
                                                : isLine                                 ? 3 * limit / 2
                                                                                         : limit);
    };
    const auto widthWith = [&](int limit) {
        int sum = 0;
        for (int column = 0; column < std::ssize(m_wantedWidths); ++column)
            sum += widthOf(column, limit);
        return sum;
    };
    int limit = viewport()->width();
    while (limit > 8 * fontMetrics().averageCharWidth() && widthWith(limit) > viewport()->width())
        limit -= 2;
    for (int column = 0; column < std::ssize(m_wantedWidths); ++column)
        setColumnWidth(column, widthOf(column, limit));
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
