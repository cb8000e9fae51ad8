#include "widgets/findings/trials.h"

#include "engine/report/trials.h"
#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace passlens {
namespace {

std::string figureText(Metric::Unit unit, std::optional<double> value)
{
    return value ? Metric{.unit = unit}.text(*value) : "";
}

/// The next of 1, 2 and 5 times a power of ten.
double roundStep(double least)
{
    const double power = std::pow(10, std::floor(std::log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

constexpr int timeTicks = 4;

} // namespace

TrialTable::TrialTable()
    : Table(tr("Trials"), 0, [this](int row, int column, int role) { return cell(row, column, role); })
{
}

void TrialTable::setTrials(std::vector<Trial> trials)
{
    m_trials = std::move(trials);
    setRowCount(static_cast<int>(m_trials.size()), {"Cure", "Time", "Size", "SQNR", "Result"});
}

QVariant TrialTable::cell(int row, int column, int role) const
{
    using enum Metric::Unit;
    const Trial& trial = m_trials.at(row);
    if (role == Qt::TextAlignmentRole && column > 0 && column < 4)
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    if (role == Qt::ForegroundRole && !trial.isKept)
        return QColor(Theme::palette().muted);
    if (role == Qt::FontRole && trial.isChosen && column < 4)
        return Theme::bold();
    if (role == Qt::ToolTipRole)
        return plainToolTip(joined(trial.cures, " + ", [](const Cure& each) { return each.kind; }) + "\n"
                            + trial.reason);
    if (role != Qt::DisplayRole)
        return {};
    const std::string verdict = trial.isChosen        ? "Chosen. "
                                : trial.cures.empty() ? ""
                                : trial.isKept        ? "Kept. "
                                                      : "Dropped. ";
    return toQt(std::array{nameOf(trial), figureText(Milliseconds, trial.milliseconds), figureText(Bytes, trial.bytes),
                           figureText(Decibels, trial.sqnr), verdict + elided(trial.reason, 300)}
                    .at(column));
}

TrialPlot::TrialPlot()
{
    setAccessibleName(tr("Time and accuracy"));
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
}

void TrialPlot::setTrials(std::vector<Trial> trials)
{
    m_trials = std::move(trials);
    double slowest = 1e-6;
    double best = 40;
    for (const Trial& trial : m_trials) {
        slowest = std::max(slowest, std::isfinite(trial.milliseconds.value_or(0)) ? trial.milliseconds.value_or(0) : 0);
        best = std::max(best, std::isfinite(trial.sqnr.value_or(0)) ? std::min(trial.sqnr.value_or(0), 200.0) : 0);
    }
    m_slowest = timeTicks * roundStep(1.02 * slowest / timeTicks);
    m_mostDecibels = 20 * std::ceil(best / 20);
    update();
}

QRectF TrialPlot::plotArea() const
{
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("000 dB") + 18, 16, -34,
                                   -fontMetrics().height() - 14);
}

/// Outputs that are exactly the model's have a row of their own, above the scale.
double TrialPlot::yOf(double decibels) const
{
    const QRectF area = plotArea();
    const double scale = area.height() - fontMetrics().height() - 6;
    return decibels == HUGE_VAL ? area.top()
                                : area.bottom() - (decibels > 0 ? std::min(decibels / m_mostDecibels, 1.0) : 0) * scale;
}

std::optional<QPointF> TrialPlot::pointOf(std::size_t trial) const
{
    const Trial& each = m_trials[trial];
    if (!each.milliseconds || !each.sqnr || !std::isfinite(*each.milliseconds))
        return {};
    return QPointF(plotArea().left() + std::max(*each.milliseconds, 0.0) / m_slowest * plotArea().width(),
                   yOf(*each.sqnr));
}

std::optional<std::size_t> TrialPlot::trialAt(QPointF point) const
{
    std::optional<std::size_t> nearest;
    double least = 14;
    for (std::size_t trial = 0; trial < m_trials.size(); ++trial) {
        if (const double distance = pointOf(trial) ? (*pointOf(trial) - point).manhattanLength() : least;
            distance < least)
            std::tie(nearest, least) = std::pair(trial, distance);
    }
    return nearest;
}

void TrialPlot::paintEvent(QPaintEvent*)
{
    const Palette& colors = Theme::palette();
    const QRectF area = plotArea();
    const int line = fontMetrics().height();
    QPainter painter(this);
    painter.setPen(QColor(colors.muted));
    for (const double decibels : {0.0, m_mostDecibels / 2, m_mostDecibels, HUGE_VAL}) {
        painter.fillRect(QRectF(area.left(), std::round(yOf(decibels)), area.width(), 1), palette().mid());
        painter.drawText(QRectF(0, yOf(decibels) - line, area.left() - 8, 2 * line), Qt::AlignRight | Qt::AlignVCenter,
                         decibels == HUGE_VAL ? tr("exact") : tr("%1 dB").arg(decibels));
    }
    for (int tick = 0; tick <= timeTicks; ++tick)
        painter.drawText(QRectF(area.left() + area.width() * tick / timeTicks - 50, area.bottom() + 7, 100, line),
                         Qt::AlignHCenter, tr("%1 ms").arg(m_slowest * tick / timeTicks));

    painter.setRenderHint(QPainter::Antialiasing);
    for (std::size_t place = 0; place < m_trials.size(); ++place) {
        const Trial& trial = m_trials[place];
        const std::optional<QPointF> point = pointOf(place);
        if (!point)
            continue;
        const QColor ink(trial.isChosen        ? Theme::gain()
                         : trial.cures.empty() ? colors.text
                         : trial.isKept        ? colors.added
                                               : colors.edge);
        const double radius = trial.isChosen ? 6 : 4;
        painter.setPen(QPen(ink, 1.5));
        painter.setBrush(trial.isKept || trial.cures.empty() ? QBrush(ink) : QBrush());
        painter.drawEllipse(*point, radius, radius);
        // The chosen one is never slower, so the two names point away from each other.
        const QString name = trial.cures.empty() ? tr("yours") : tr("chosen");
        const double x = trial.cures.empty() ? -4 : 4 - fontMetrics().horizontalAdvance(name);
        if (trial.isChosen || trial.cures.empty())
            painter.drawText(*point + QPointF(x, point->y() > area.center().y() ? -10 : line + 5), name);
    }
}

bool TrialPlot::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    using enum Metric::Unit;
    const auto* help = static_cast<QHelpEvent*>(event);
    const Trial* trial = trialAt(help->pos()) ? &m_trials[*trialAt(help->pos())] : nullptr;
    QToolTip::showText(help->globalPos(),
                       !trial ? QString()
                              : plainToolTip(nameOf(*trial) + "\n" + figureText(Milliseconds, trial->milliseconds)
                                             + ", " + figureText(Decibels, trial->sqnr) + "\n" + trial->reason),
                       this);
    return true;
}

void TrialPlot::mousePressEvent(QMouseEvent* event)
{
    if (const std::optional<std::size_t> trial = trialAt(event->position()))
        Q_EMIT trialChosen(static_cast<int>(*trial));
}

} // namespace passlens
