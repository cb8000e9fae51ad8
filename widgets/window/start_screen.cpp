#include "widgets/window/start_screen.h"

#include "widgets/core/icons.h"
#include "widgets/window/preferences.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QFileInfo>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace passlens {
namespace {

constexpr int columnWidth = 340;

/// A button with a title over a line of detail. Both are plain text.
class Tile : public QAbstractButton {
public:
    Tile(QString title, QString detail)
        : m_title(std::move(title))
        , m_detail(std::move(detail))
    {
        setAccessibleName(m_title);
        setAccessibleDescription(m_detail);
        setAttribute(Qt::WA_Hover);
        setCursor(Qt::PointingHandCursor);
        setFixedSize(columnWidth, 2 * fontMetrics().height() + 24);
    }

protected:
    void paintEvent(QPaintEvent*) override
    {
        const Palette& colors = Theme::palette();
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(underMouse() || hasFocus() ? QColor(colors.added) : palette().mid().color());
        painter.setBrush(palette().base());
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);

        const QRect inside = rect().adjusted(14, 10, -14, -10);
        painter.setPen(QColor(colors.muted));
        painter.drawText(inside, Qt::AlignBottom, fontMetrics().elidedText(m_detail, Qt::ElideMiddle, inside.width()));
        QFont bold = font();
        bold.setBold(true);
        painter.setFont(bold);
        painter.setPen(QColor(colors.text));
        painter.drawText(inside, Qt::AlignTop,
                         painter.fontMetrics().elidedText(m_title, Qt::ElideMiddle, inside.width()));
    }

private:
    QString m_title;
    QString m_detail;
};

QLabel* label(const QString& text, double scale, bool isMuted)
{
    auto* result = new QLabel(text);
    QFont font = result->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setBold(!isMuted);
    result->setFont(font);
    result->setForegroundRole(isMuted ? QPalette::PlaceholderText : QPalette::WindowText);
    return result;
}

} // namespace

StartScreen::StartScreen()
{
    auto* logo = new QLabel;
    logo->setPixmap(passlens::logo().pixmap(QSize(72, 72), devicePixelRatio()));
    auto* open = new QPushButton(icon(Icon::Open), tr(" Open a Model…"));
    open->setMinimumSize(180, 34);
    connect(open, &QPushButton::clicked, this, &StartScreen::openRequested);

    auto* sampleList = new QVBoxLayout;
    auto* moreSamples = new QVBoxLayout;
    sampleList->addWidget(label(tr("Samples: four questions"), 1.1, false));
    moreSamples->addWidget(label(tr("Samples: passes and chipsets"), 1.1, false));
    for (const Sample& sample : samples()) {
        auto* tile = new Tile(sample.title, sample.description);
        connect(tile, &Tile::clicked, this, [this, &sample] { Q_EMIT sampleChosen(sample); });
        (sample.file.endsWith(".passlens") ? sampleList : moreSamples)->addWidget(tile);
    }
    auto* recentList = new QVBoxLayout;
    recentList->addWidget(label(tr("Recent files"), 1.1, false));
    recentList->addStrut(columnWidth);
    for (const QString& path : preferences::recentFiles().mid(0, 4)) {
        auto* tile = new Tile(QFileInfo(path).fileName(), QFileInfo(path).path());
        connect(tile, &Tile::clicked, this, [this, path] { Q_EMIT fileChosen(path); });
        recentList->addWidget(tile);
    }
    if (preferences::recentFiles().isEmpty())
        recentList->addWidget(label(tr("Models that you open will be listed here."), 1, true));

    auto* lists = new QHBoxLayout;
    lists->setSpacing(28);
    lists->addStretch();
    for (QVBoxLayout* list : {sampleList, moreSamples, recentList}) {
        list->setSpacing(8);
        list->addStretch();
        lists->addLayout(list);
    }
    lists->addStretch();

    auto* column = new QVBoxLayout(this);
    column->addStretch(2);
    for (QWidget* part : {logo, label("passlens", 2.6, false),
                          label(tr("See why your model is on the CPU, slow, large or wrong."), 1.2, true)})
        column->addWidget(part, 0, Qt::AlignHCenter);
    column->addSpacing(20);
    column->addWidget(open, 0, Qt::AlignHCenter);
    column->addWidget(label(tr("or drop a file here, or paste a printed graph"), 1, true), 0, Qt::AlignHCenter);
    column->addSpacing(32);
    column->addLayout(lists);
    column->addStretch(3);
}

} // namespace passlens
