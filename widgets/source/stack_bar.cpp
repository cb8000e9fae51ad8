#include "widgets/source/stack_bar.h"

#include "widgets/core/convert.h"
#include "widgets/core/theme.h"

namespace passlens {

StackBar::StackBar()
{
    setAccessibleName(tr("Call stack"));
    setToolTip(tr(
        "The calls that led to the selected node. Grey ones are in a library. [ goes to the caller, and ] back in."));
    setTextFormat(Qt::RichText);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    connect(this, &QLabel::linkActivated, this, [this](const QString& link) { Q_EMIT frameChosen(link.toUInt()); });
    connect(&Theme::instance(), &Theme::changed, this, &StackBar::refresh);
}

void StackBar::display(const std::vector<SourceLine>& frames, std::size_t current)
{
    m_frames = frames;
    m_names.clear();
    for (const SourceLine& frame : frames)
        m_names << toQt(elided(frame.location(), 40));
    m_current = static_cast<qsizetype>(current);
    refresh();
}

void StackBar::resizeEvent(QResizeEvent* event)
{
    QLabel::resizeEvent(event);
    refresh();
}

void StackBar::refresh()
{
    const Palette& colors = Theme::palette();
    const QString muted = QString("<span style='color: %1'>%2</span>").arg(QColor(colors.muted).name(), "%1");
    if (m_names.isEmpty())
        return setText(muted.arg(tr("Click a line to select its nodes, or a node to see its line.")));
    qsizetype first = 0;
    qsizetype last = m_names.size() - 1;
    const auto widthNeeded = [&] {
        return fontMetrics().horizontalAdvance(tr("Call stack") + "…  ›  …"
                                               + m_names.mid(first, last - first + 1).join("  ›  "));
    };
    first = std::max(first, m_current - 12);
    last = std::min(last, m_current + 12);
    while (first < last && widthNeeded() + 30 > width())
        m_current - first > last - m_current ? ++first : --last;
    QStringList parts;
    for (qsizetype frame = std::max<qsizetype>(first - 1, 0); frame <= std::min(last + 1, m_names.size() - 1);
         ++frame) {
        const QString name = frame < first || frame > last ? "…" : m_names[frame].toHtmlEscaped();
        const QColor ink(m_frames[frame].isInLibrary() ? colors.muted : colors.added);
        parts << (frame == m_current ? "<b>" + name + "</b>"
                                     : QString("<a href='%1' style='text-decoration: none; color: %2'>%3</a>")
                                           .arg(QString::number(frame), ink.name(), name));
    }
    setText(muted.arg(tr("Call stack")) + " &nbsp; " + parts.join(muted.arg(" &nbsp;›&nbsp; ")));
}

} // namespace passlens
