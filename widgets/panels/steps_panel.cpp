#include "widgets/panels/steps_panel.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>

namespace passlens {

constexpr std::size_t mostOpenPasses = 8;

StepsPanel::StepsPanel(Session& session)
    : m_session(session)
    , m_model(new StepsModel(this))
{
    QTreeView::setModel(m_model);
    setAccessibleName(tr("Steps"));
    setHeaderHidden(true);
    setFrameShape(NoFrame);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setIndentation(11);

    setIconSize({9, 9});
    setFocusPolicy(Qt::ClickFocus); // tabbing in would pick the first row, and so change the step
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    header()->resizeSection(1, fontMetrics().horizontalAdvance("+000 −00") + 8);
    connect(&session, &Session::sceneChanged, this, &StepsPanel::follow);
}

void StepsPanel::unfoldPasses(const QModelIndex& parent)
{
    for (int row = 0; row < m_model->rowCount(parent); ++row) {
        const QModelIndex index = m_model->index(row, 0, parent);
        if (!m_model->isPass(index))
            continue;
        setFirstColumnSpanned(row, parent, true);
        // A long list is for finding the pass, and opens at the current step.
        const QModelIndex first = m_model->index(0, 0, index);
        if ((first.isValid() && m_model->isPass(first)) || m_model->timeline()->passes.size() <= mostOpenPasses)
            expand(index);
        unfoldPasses(index);
    }
}

void StepsPanel::follow()
{
    const QScopedValueRollback following(m_isFollowing, true);
    const Scene& scene = *m_session.scene();
    if (m_model->timeline() != scene.outline->timeline) {
        m_model->setTimeline(scene.outline->timeline);
        unfoldPasses({});
    }
    const Declined* declined = m_model->declinedAt(currentIndex());
    const bool isShown =
        declined ? declined->node == m_session.selection().node && scene.comparison->mark(declined->node) == Mark::None
                 : m_model->rangeAt(currentIndex()) == scene.comparison->range();
    if (!isShown)
        setCurrentIndex(m_model->indexFor(scene.comparison->range()));
}

void StepsPanel::currentChanged(const QModelIndex& current, const QModelIndex& previous)
{
    QTreeView::currentChanged(current, previous);
    if (m_isFollowing)
        return;
    if (const Declined* declined = m_model->declinedAt(current)) {
        m_session.reveal(declined->node);
    } else if (const std::optional<StepRange> range = m_model->rangeAt(current)) {
        m_session.select({});
        m_session.showRange(*range);
    }
}

void StepsPanel::paintEvent(QPaintEvent* event)
{
    QTreeView::paintEvent(event);
    if (m_model->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(palette().placeholderText().color());
    painter.drawText(viewport()->rect().adjusted(16, 16, -16, -16), Qt::AlignHCenter | Qt::TextWordWrap,
                     tr("Tick a pass to see its rewrites here, one step at a time."));
}

} // namespace passlens
