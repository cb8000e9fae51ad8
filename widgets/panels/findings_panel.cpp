#include "widgets/panels/findings_panel.h"

#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

#include <QHeaderView>

namespace passlens {
namespace {

enum Column { SeverityColumn, RuleColumn, NodeColumn, MessageColumn, ColumnCount };

} // namespace

FindingsPanel::FindingsPanel(Session& session)
    : Table(tr("Findings"), ColumnCount, [this](int row, int column, int role) { return cell(row, column, role); })
    , m_session(session)
{
    connect(this, &QAbstractItemView::clicked, this, &FindingsPanel::jump);
    connect(this, &QAbstractItemView::activated, this, &FindingsPanel::jump);
    connect(&session, &Session::sceneChanged, this, [this] {
        if (m_timeline == m_session.scene()->outline->timeline)
            return;
        m_timeline = m_session.scene()->outline->timeline;
        setRowCount(static_cast<int>(m_timeline->findings.size()));
        for (const int column : {SeverityColumn, RuleColumn, NodeColumn})
            setColumnWidth(column, sizeHintForColumn(column) + 14);
        Q_EMIT countChanged(model()->rowCount());
    });
}

QVariant FindingsPanel::cell(int row, int column, int role) const
{
    const Finding& finding = m_timeline->findings[row];
    if (role == Qt::ToolTipRole)
        return plainToolTip(finding.message);
    if (role == Qt::ForegroundRole && column <= RuleColumn)
        return QColor(column == RuleColumn ? Theme::palette().muted : Theme::palette().of(finding.severity));
    if (role != Qt::DisplayRole)
        return {};
    switch (column) {
    case SeverityColumn:
        return QString(std::array{" ● ", " ▲ ", " ■ "}[indexOf(finding.severity)])
               + toQt(severityName(finding.severity));
    case RuleColumn:
        return toQt(finding.rule);
    case NodeColumn:
        return toQt(elided(m_timeline->isComparison ? m_timeline->passes[finding.pass].name
                                                    : m_timeline->everything.node(finding.node).name,
                           40));
    default:
        return toQt(elided(finding.message, 400));
    }
}

void FindingsPanel::jump(const QModelIndex& index)
{
    const Finding& finding = m_timeline->findings[index.row()];
    const auto editsNode = [&](const Edit& edit) { return edit.id == finding.node; };
    if (finding.position > 0
        && (m_timeline->isComparison || std::ranges::any_of(m_timeline->steps[finding.position - 1].edits, editsNode)))
        m_session.showStep(finding.position);
    m_session.reveal(finding.node);
}

} // namespace passlens
