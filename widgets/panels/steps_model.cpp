#include "widgets/panels/steps_model.h"

#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

#include <QColor>

#include <cmath>

namespace passlens {
namespace {

/// "+3 −1", or "~2" for a step that only edits in place.
QString summary(const Step& step)
{
    const auto added = std::ranges::count_if(step.edits, [](const Edit& edit) { return !edit.before; });
    const auto removed = std::ranges::count_if(step.edits, [](const Edit& edit) { return !edit.after; });
    if (added + removed == 0)
        return step.edits.empty() ? QString() : QString("~%1").arg(step.edits.size());
    return ((added ? QString("+%1").arg(added) : "") + (removed ? QString(" −%1").arg(removed) : "")).trimmed();
}

} // namespace

void StepsModel::setTimeline(TimelinePtr timeline)
{
    beginResetModel();
    m_timeline = std::move(timeline);
    endResetModel();
}

const PassRun& StepsModel::passAt(const QModelIndex& index) const
{
    return m_timeline->passes[index.internalId() == 0 ? index.row() : index.internalId() - 1];
}

std::optional<StepRange> StepsModel::rangeAt(const QModelIndex& index) const
{
    if (!index.isValid() || declinedAt(index))
        return std::nullopt;
    const PassRun& pass = passAt(index);
    const std::size_t step = pass.begin + index.row();
    return index.internalId() == 0 ? StepRange{pass.begin, pass.end} : StepRange{step, step + 1};
}

const Declined* StepsModel::declinedAt(const QModelIndex& index) const
{
    if (!index.isValid() || index.internalId() == 0)
        return nullptr;
    const PassRun& pass = passAt(index);
    return pass.begin + index.row() < pass.end ? nullptr : &pass.declined[pass.begin + index.row() - pass.end];
}

QModelIndex StepsModel::indexFor(StepRange range) const
{
    if (range.from == range.to)
        return {};
    const std::size_t pass = m_timeline->steps[range.from].pass;
    const QModelIndex top = index(static_cast<int>(pass), 0);
    return range.to - range.from > 1 ? top
                                     : index(static_cast<int>(range.from - m_timeline->passes[pass].begin), 0, top);
}

QModelIndex StepsModel::index(int row, int column, const QModelIndex& parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, parent.row() + 1) : QModelIndex();
}

QModelIndex StepsModel::parent(const QModelIndex& index) const
{
    return index.internalId() == 0 ? QModelIndex() : createIndex(static_cast<int>(index.internalId()) - 1, 0);
}

int StepsModel::rowCount(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return m_timeline ? static_cast<int>(m_timeline->passes.size()) : 0;
    if (parent.internalId() != 0 || parent.column() != 0)
        return 0;
    const PassRun& pass = passAt(parent);
    return static_cast<int>(pass.end - pass.begin + pass.declined.size());
}

QVariant StepsModel::passData(const QModelIndex& index, int role) const
{
    const PassRun& pass = passAt(index);
    if (role == Qt::DisplayRole)
        return index.column() == 0 ? toQt(elided(pass.name, 200) + "  " + std::to_string(pass.end - pass.begin))
                                   : QString();
    if (role == Qt::ToolTipRole)
        return plainToolTip(pass.name + ": " + counted(pass.end - pass.begin, "step")
                            + (pass.facts.seconds ? ", " + std::to_string(std::lround(1000 * *pass.facts.seconds))
                                                        + " ms\n" + pass.facts.source
                                                  : ""));
    if (role == Qt::DecorationRole && index.column() == 0)
        return QColor(Theme::palette().accent(index.row()));
    if (role == Qt::ForegroundRole && pass.begin == pass.end)
        return QColor(Theme::palette().muted);
    if (role != Qt::FontRole)
        return {};
    QFont font;
    font.setBold(pass.begin != pass.end);
    return font;
}

QVariant StepsModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    if (role == Qt::TextAlignmentRole && index.column() == 1)
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    if (role == Qt::SizeHintRole)
        return QSize(0, 24);
    if (index.internalId() == 0)
        return passData(index, role);

    const Declined* declined = declinedAt(index);
    const Step* step = declined ? nullptr : &m_timeline->steps[rangeAt(index)->from];
    if (role == Qt::DisplayRole && index.column() == 0)
        return toQt(elided(step && !step->title.empty()
                               ? step->title
                               : m_timeline->everything.node(step ? step->subject : declined->node).name,
                           80));
    if (role == Qt::DisplayRole)
        return step ? summary(*step) : tr("left alone");
    if (role == Qt::ToolTipRole)
        return plainToolTip(step ? step->reason : declined->reason);
    if (role == Qt::ForegroundRole && (declined || index.column() == 1))
        return QColor(Theme::palette().muted);
    return {};
}

} // namespace passlens
