#include "widgets/panels/cpu_panel.h"

#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>

namespace passlens {
namespace {

enum CpuColumn { CostColumn, CountColumn, OperatorColumn, CpuColumnCount };

} // namespace

CpuPanel::CpuPanel(Session& session, Checker& checker)
    : m_session(session)
    , m_checker(checker)
    , m_summary(new QLabel)
    , m_release(new QComboBox)
    , m_table(new Table(tr("Operators on the CPU"), CpuColumnCount,
                        [this](int row, int column, int role) { return cell(row, column, role); }))
    , m_caveat(new QLabel)
{
    m_summary->setAccessibleName(tr("Partitions"));
    m_release->setAccessibleName(tr("ExecuTorch release"));
    m_release->setToolTip(tr("Backends take more operators with each release"));
    m_caveat->setForegroundRole(QPalette::PlaceholderText);
    QFont bold = font();
    bold.setBold(true);
    m_summary->setFont(bold);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    for (QLabel* label : {m_summary, m_caveat}) {
        label->setTextFormat(Qt::PlainText);
        label->setWordWrap(true);
        label->setContentsMargins(8, 4, 8, 4);
    }
    column->addWidget(m_summary);
    column->addWidget(m_table, 1);
    column->addWidget(m_caveat);
    auto* row = new QHBoxLayout;
    row->setContentsMargins(8, 0, 8, 6);
    row->addWidget(m_release);
    column->addLayout(row);

    connect(&checker, &Checker::changed, this, &CpuPanel::refresh);
    connect(m_table, &QAbstractItemView::clicked, this, &CpuPanel::jump);
    connect(m_table, &QAbstractItemView::activated, this, &CpuPanel::jump);
    connect(m_release, &QComboBox::activated, this, [this] {
        CheckOptions options = m_checker.options();
        options.release = m_release->currentData().toString().toStdString();
        m_checker.setOptions(options);
    });
}

void CpuPanel::refresh()
{
    const CheckOptions& options = m_checker.options();
    const CheckResult& result = m_checker.result();
    m_summary->setText(toQt(result.summary()));
    m_caveat->setText(toQt(result.caveat));
    m_table->setRowCount(static_cast<int>(result.cpu.size()));
    m_table->fitColumns({CostColumn, CountColumn});
    m_release->clear();
    for (const std::string_view release : options.target ? options.target->releases : std::vector<std::string_view>())
        m_release->addItem(tr("As in ExecuTorch %1").arg(toQt(release)), toQt(release));
    m_release->setCurrentIndex(std::max(0, m_release->findData(toQt(options.release))));
}

QVariant CpuPanel::cell(int row, int column, int role) const
{
    const CpuOperator& each = m_checker.result().cpu.at(row);
    if (role == Qt::ToolTipRole)
        return plainToolTip(each.name + "\n" + counted(each.count, "call")
                            + ". If the backend took them, there would be " + counted(each.cost, "partition")
                            + " fewer.");
    if (role == Qt::ForegroundRole && column != OperatorColumn)
        return QColor(column == CostColumn && each.cost > 0 ? Theme::palette().removed : Theme::palette().muted);
    if (role != Qt::DisplayRole)
        return {};
    std::string_view name = each.name;
    name.remove_prefix(name.starts_with("aten.") ? 5 : 0);
    name.remove_suffix(name.ends_with(".default") ? 8 : 0);
    return column == CostColumn    ? tr(" costs %1").arg(each.cost)
           : column == CountColumn ? QString("×%1").arg(each.count)
                                   : toQt(elided(name, 80) + (each.isKnown ? "" : " (unknown)"));
}

void CpuPanel::jump(const QModelIndex& index)
{
    const std::vector<NodeId>& nodes = m_checker.result().cpu.at(index.row()).nodes;
    const auto current = std::ranges::find(nodes, m_session.selection().node);
    m_session.reveal(current == nodes.end() || current + 1 == nodes.end() ? nodes.front() : *(current + 1));
}

} // namespace passlens
