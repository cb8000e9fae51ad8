#include "widgets/spec/hex_view.h"

#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

namespace passlens {
namespace {

constexpr std::size_t bytesPerRow = 4;
enum Column { OffsetColumn, BytesColumn, MeaningColumn, ColumnCount };

} // namespace

HexView::HexView()
    : Table(tr("Bytes of the spec"), ColumnCount,
            [this](int row, int column, int role) { return cell(row, column, role); })
{
    setRowFont(Theme::monospace(), 5);
    setFrameShape(StyledPanel);
    setSelectionMode(NoSelection);
    setMouseTracking(true);
    setColumnWidth(BytesColumn, fontMetrics().horizontalAdvance("00 00 00 00") + 14);
    connect(this, &QAbstractItemView::entered, this,
            [this](const QModelIndex& index) { setLitField(m_ranges[m_rows[index.row()].range].field); });
}

void HexView::setBytes(const SpecKind& kind, std::string bytes)
{
    m_bytes = std::move(bytes);
    m_ranges = mapBytes(kind, m_bytes);
    m_rows.clear();
    for (std::size_t range = 0; range < m_ranges.size(); ++range) {
        for (std::size_t done = 0; done < m_ranges[range].size; done += bytesPerRow)
            m_rows.push_back({range, m_ranges[range].offset + done});
    }
    setRowCount(static_cast<int>(m_rows.size()));
    revealField(m_litField);
    setColumnWidth(OffsetColumn,
                   fontMetrics().horizontalAdvance(QString::number(m_bytes.size(), 16).rightJustified(2)) + 12);
}

void HexView::setLitField(std::optional<std::size_t> field)
{
    m_litField = field;
    viewport()->update();
}

void HexView::revealField(std::optional<std::size_t> field)
{
    setLitField(field);
    const auto last = std::find_if(m_rows.rbegin(), m_rows.rend(),
                                   [&](const Row& row) { return field && m_ranges[row.range].field == field; });
    if (last != m_rows.rend())
        scrollTo(model()->index(static_cast<int>(m_rows.rend() - last) - 1, 0));
}

void HexView::leaveEvent(QEvent*)
{
    setLitField({});
}

QVariant HexView::cell(int row, int column, int role) const
{
    const std::size_t offset = m_rows[row].offset;
    const ByteRange& range = m_ranges[m_rows[row].range];
    const Palette& colors = Theme::palette();
    if (role == Qt::BackgroundRole && range.field && range.field == m_litField)
        return QColor(mixed(colors.card, colors.match, 0.45));
    if (role == Qt::ForegroundRole && (column == OffsetColumn || (column == MeaningColumn && !range.field)))
        return QColor(colors.muted);
    if (role == Qt::ToolTipRole)
        return plainToolTip(range.meaning);
    if (role != Qt::DisplayRole)
        return {};
    if (column == OffsetColumn)
        return QString::number(offset, 16).rightJustified(2, '0');
    if (column == MeaningColumn)
        return offset == range.offset ? toQt(range.meaning) : QString();
    const std::size_t size = std::min(bytesPerRow, range.offset + range.size - offset);
    return QString(QByteArray::fromStdString(m_bytes.substr(offset, size)).toHex(' '));
}

} // namespace passlens
