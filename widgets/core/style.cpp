#include "widgets/core/style.h"

#include "widgets/core/icons.h"
#include "widgets/core/theme.h"

#include <QPainter>
#include <QStyleOption>

namespace passlens {
namespace {

void drawCheckBox(const QStyleOption& option, QPainter& painter)
{
    const Palette& colors = Theme::palette();
    const bool isOn = option.state.testFlag(QStyle::State_On);
    const QRectF box = QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5);
    const auto at = [&](double x, double y) { return box.topLeft() + QPointF(x * box.width(), y * box.height()); };
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setOpacity(option.state.testFlag(QStyle::State_Enabled) ? 1 : 0.4);
    painter.setPen(QColor(isOn ? colors.added : colors.edge));
    painter.setBrush(QColor(isOn ? colors.added : colors.card));
    painter.drawRoundedRect(box, 3, 3);
    painter.setPen(QPen(QColor(isOn ? colors.canvas : colors.added), 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    if (isOn)
        painter.drawPolyline(QPolygonF({at(0.25, 0.52), at(0.43, 0.7), at(0.75, 0.32)}));
    else if (option.state.testFlag(QStyle::State_NoChange))
        painter.drawLine(at(0.3, 0.5), at(0.7, 0.5));
    painter.restore();
}

} // namespace

Style::Style()
    : QProxyStyle("Fusion")
{
}

void Style::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                          const QWidget* widget) const
{
    if (element == PE_IndicatorItemViewItemCheck || element == PE_IndicatorCheckBox)
        drawCheckBox(*option, *painter);
    else if (element == PE_IndicatorToolBarSeparator)
        painter->fillRect(option->rect.center().x(), option->rect.top() + 5, 1, option->rect.height() - 10,
                          option->palette.mid());
    else if (element != PE_IndicatorDockWidgetResizeHandle)
        QProxyStyle::drawPrimitive(element, option, painter, widget);
}

void Style::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                        const QWidget* widget) const
{
    if (element != CE_ToolBar)
        return QProxyStyle::drawControl(element, option, painter, widget);
    painter->fillRect(option->rect.left(), option->rect.bottom(), option->rect.width(), 1, option->palette.mid());
}

QIcon Style::standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const
{
    return which == SP_TitleBarCloseButton ? icon(Icon::Close) : QProxyStyle::standardIcon(which, option, widget);
}

int Style::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const
{
    if (metric == PM_DockWidgetTitleMargin || metric == PM_DockWidgetSeparatorExtent)
        return 4;
    return QProxyStyle::pixelMetric(metric, option, widget);
}

} // namespace passlens
