#include "widgets/panels/findings_panel.h"

#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

#include <QHeaderView>

namespace passlens {
namespace {

enum Column { SeverityColumn, RuleColumn, NodeColumn, MessageColumn, PlaceColumn, CureColumn, ColumnCount };

/// The source line, and the end of the module's path, which is what a narrow column cuts off.
std::string whereIs(const Node& node)
{
    constexpr std::size_t longest = 14;
    std::string_view path = node.origin.owner() ? std::string_view(node.origin.owner()->path) : "";
    while (path.size() > longest && path.find('.') != std::string_view::npos)
        path.remove_prefix(path.find('.') + 1);
    const std::optional<SourceLine> line = node.origin.sourceLine();
    return (line ? elided(line->location(), 28) : "") + (path.empty() || !line ? "" : ", ") + elided(path, longest);
}

QString cureText(const Finding& finding)
{
    return FindingsPanel::tr("Run %1").arg(toQt(finding.remedyPass));
}

} // namespace

FindingsPanel::FindingsPanel(Session& session, Checker& checker)
    : Table(tr("Findings"), ColumnCount, [this](int row, int column, int role) { return cell(row, column, role); })
    , m_session(session)
    , m_checker(checker)
{
    horizontalHeader()->setStretchLastSection(false);
    horizontalHeader()->setSectionResizeMode(MessageColumn, QHeaderView::Stretch);
    connect(this, &QAbstractItemView::clicked, this, &FindingsPanel::jump);
    connect(this, &QAbstractItemView::activated, this, &FindingsPanel::jump);
    connect(&checker, &Checker::changed, this, &FindingsPanel::refresh); // also follows every new timeline
}

void FindingsPanel::refresh()
{
    if (!m_session.scene())
        return;
    m_timeline = m_session.scene()->outline->timeline;
    const std::vector<Finding>& checked = m_checker.result().findings;
    setRowCount(static_cast<int>(m_timeline->findings.size() + checked.size()));
    fitColumns({SeverityColumn, RuleColumn, NodeColumn, PlaceColumn});
    setColumnWidth(PlaceColumn, std::min(columnWidth(PlaceColumn), 30 * fontMetrics().averageCharWidth()));
    int widest = 0;
    for (const Finding& finding : checked) {
        if (m_checker.canCure(finding))
            widest = std::max(widest, fontMetrics().horizontalAdvance(cureText(finding)) + 14);
    }
    setColumnHidden(CureColumn, widest == 0);
    setColumnWidth(CureColumn, widest);
    Q_EMIT countChanged(model()->rowCount());
}

const Finding& FindingsPanel::findingAt(int row) const
{
    return isFromPass(row) ? m_timeline->findings[row]
                           : m_checker.result().findings.at(row - m_timeline->findings.size());
}

const Node& FindingsPanel::nodeAt(int row) const
{
    const NodeId id = findingAt(row).node;
    return isFromPass(row) ? m_timeline->everything.node(id) : m_session.scene()->comparison->latest(id);
}

QVariant FindingsPanel::cell(int row, int column, int role) const
{
    const Finding& finding = findingAt(row);
    const Palette& colors = Theme::palette();
    if (role == Qt::ToolTipRole)
        return plainToolTip(finding.message + (finding.remedy.empty() ? "" : "\n" + finding.remedy));
    if (role == Qt::ForegroundRole && column != NodeColumn && column != MessageColumn)
        return QColor(column == SeverityColumn ? colors.of(finding.severity)
                      : column == CureColumn   ? colors.added
                                               : colors.muted);
    if (role == Qt::FontRole && column == CureColumn) {
        QFont link = font();
        link.setUnderline(true);
        return link;
    }
    if (role != Qt::DisplayRole)
        return {};
    switch (column) {
    case SeverityColumn:
        return QString(std::array{" ● ", " ▲ ", " ■ "}[indexOf(finding.severity)])
               + toQt(severityName(finding.severity));
    case RuleColumn:
        return toQt(finding.rule);
    case NodeColumn:
        return toQt(elided(m_timeline->isComparison && isFromPass(row) ? m_timeline->passes[finding.pass].name
                                                                       : nodeAt(row).name,
                           40));
    case PlaceColumn:
        return toQt(whereIs(nodeAt(row)));
    case CureColumn:
        return m_checker.canCure(finding) ? cureText(finding) : QString();
    default:
        return toQt(elided(finding.message + " " + finding.remedy, 400)).trimmed();
    }
}

void FindingsPanel::jump(const QModelIndex& index)
{
    const Finding finding = findingAt(index.row());
    if (index.column() == CureColumn && m_checker.canCure(finding))
        return m_checker.cure(finding.remedyPass);
    const auto editsNode = [&](const Edit& edit) { return edit.id == finding.node; };
    if (finding.position > 0
        && (m_timeline->isComparison || std::ranges::any_of(m_timeline->steps[finding.position - 1].edits, editsNode)))
        m_session.showStep(finding.position);
    m_session.reveal(finding.node);
}

} // namespace passlens
