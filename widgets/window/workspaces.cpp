#include "widgets/window/workspaces.h"

#include "widgets/core/controls.h"
#include "widgets/core/preferences.h"

#include <QBoxLayout>
#include <QPainter>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>

namespace passlens {

/// Areas side by side or one above the other, or else panels that share a place as tabs.
struct Workspaces::Area {
    int share = 0; ///< of the area around it, in percent. With 0, it is as high as its panel wants.
    std::vector<Panel> tabs;
    std::optional<Qt::Orientation> direction; ///< without one, it goes by the width
    std::vector<Area> parts;
};

struct Workspaces::Row {
    QString key; ///< in the settings
    QString title;
    QString purpose;
    Area area;
};

const Workspaces::Row& Workspaces::rowOf(Workspace workspace)
{
    using enum Panel;
    const auto across = [](int share, std::vector<Area> parts) {
        return Area{share, {}, Qt::Horizontal, std::move(parts)};
    };
    const auto down = [](int share, std::vector<Area> parts) {
        return Area{share, {}, Qt::Vertical, std::move(parts)};
    };
    const auto acrossIfWide = [](int share, std::vector<Area> parts) { return Area{share, {}, {}, std::move(parts)}; };
    // clang-format off
    static const Row table[] = {
        {"explain", tr("Explain"), tr("The findings, beside your code and its graph"),
         down(100, {{0, {Figures}},
                    across(100, {{27, {Findings}},
                                 down(43, {{58, {Source}}, {42, {Ranking, Node, Memory}}}),
                                 {30, {Graph}}})})},
        {"steps", tr("Steps"), tr("What each pass did, one rewrite at a time"),
         across(100, {down(20, {{38, {Passes}}, {62, {Steps}}}),
                      down(80, {{71, {Graph}},
                                across(29, {{68, {Rewrite, Errors, Ranking}}, {32, {Node, Findings}}})})})},
        {"compare", tr("Compare"), tr("What changed since the run before"),
         down(100, {{0, {Figures}},
                    across(100, {{27, {Changes}},
                                 down(73, {across(42, {{62, {Lines, Trials}}, {38, {TrialPlot}}}), {58, {Graph}}})})})},
        {"spec", tr("Spec"), tr("A chipset's compile options"),
         across(100, {{33, {SpecForm}}, {32, {SpecBytes}}, acrossIfWide(35, {{50, {SpecJson}}, {50, {SpecPython}}})})},
    };
    // clang-format on
    return table[static_cast<std::size_t>(workspace)];
}

namespace {

/// The name in the settings, and the title. The other panels have headers of their own.
std::pair<QString, QString> namesOf(Panel panel)
{
    static const std::map<Panel, std::pair<QString, QString>> names = {
        {Panel::Findings, {"findings", Workspaces::tr("Findings")}},
        {Panel::Source, {"source", Workspaces::tr("Source")}},
        {Panel::Node, {"node", Workspaces::tr("Node")}},
        {Panel::Ranking, {"ranking", Workspaces::tr("Ranking")}},
        {Panel::Memory, {"memory", Workspaces::tr("Memory Plan")}},
        {Panel::Passes, {"passes", Workspaces::tr("Passes")}},
        {Panel::Steps, {"steps", Workspaces::tr("Steps")}},
        {Panel::Rewrite, {"rewrite", Workspaces::tr("Rewrite")}},
        {Panel::Errors, {"errors", Workspaces::tr("Error by Pass")}},
        {Panel::Lines, {"lines", Workspaces::tr("Change by Line")}},
        {Panel::Trials, {"trials", Workspaces::tr("Trials")}},
        {Panel::TrialPlot, {"trial-plot", Workspaces::tr("Time and Accuracy")}},
    };
    return names.contains(panel) ? names.at(panel) : std::pair<QString, QString>();
}

/// Its tabs make a strip like any other header.
class PanelTabs : public QTabWidget {
public:
    PanelTabs()
    {
        setTabBar(new Bar);
        setDocumentMode(true);
        setUsesScrollButtons(false);
        tabBar()->setExpanding(false);
        tabBar()->setDrawBase(false);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        setMinimumSize(140, 60);
    }

private:
    class Bar : public QTabBar {
    protected:
        QSize tabSizeHint(int index) const override
        {
            return {fontMetrics().horizontalAdvance(tabText(index)) + 20, Strip::standardHeight()};
        }
        void paintEvent(QPaintEvent* event) override
        {
            QPainter(this).fillRect(0, height() - 1, width(), 1, palette().mid());
            QTabBar::paintEvent(event);
        }
    };
};

/// Puts its parts side by side while each has room for a line of code, and otherwise one above the other.
class FlowingSplitter : public QSplitter {
protected:
    void resizeEvent(QResizeEvent* event) override
    {
        constexpr int leastWidth = 420;
        setOrientation(width() >= count() * leastWidth ? Qt::Horizontal : Qt::Vertical);
        QSplitter::resizeEvent(event);
    }
};

} // namespace

QString Workspaces::titleOf(Workspace workspace)
{
    return rowOf(workspace).title;
}

QString Workspaces::purposeOf(Workspace workspace)
{
    return rowOf(workspace).purpose;
}

QString Workspaces::titleOf(Panel panel)
{
    return namesOf(panel).second;
}

Workspaces::Workspaces(std::map<Panel, QWidget*> panels)
    : m_panels(std::move(panels))
    , m_closed(preferences::closedPanels())
{
    for (const Workspace workspace : all)
        m_stack->addWidget(m_pages[workspace] = build(workspace, rowOf(workspace).area, rowOf(workspace).key + "/0"));
    showAvailable();
}

QWidget* Workspaces::build(Workspace workspace, const Area& area, const QString& key)
{
    if (area.parts.empty()) {
        auto* tabs = new PanelTabs;
        for (const Panel panel : area.tabs) {
            const Slot& slot = m_slots.emplace_back(Slot{workspace, panel, tabs, new QWidget});
            QBoxLayout* column = tightColumn(slot.holder);
            if (!m_panels.at(panel)->parent())
                column->addWidget(m_panels.at(panel));
            tabs->addTab(slot.holder, titleOf(panel));
        }
        const Panel first = area.tabs.front();
        tabs->tabBar()->setHidden(titleOf(first).isEmpty() || first == Panel::Source || first == Panel::Findings
                                  || first == Panel::Changes);
        tabs->setMaximumWidth(m_panels.at(first)->maximumWidth());
        if (area.share == 0)
            tabs->setFixedHeight(m_panels.at(first)->sizeHint().height());
        return tabs;
    }
    QSplitter* splitter = area.direction ? new QSplitter(*area.direction) : new FlowingSplitter;
    splitter->setObjectName(key);
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    QList<int> sizes;
    for (const Area& part : area.parts) {
        splitter->addWidget(build(workspace, part, key + "." + QString::number(sizes.size())));
        sizes << 100 * part.share;
    }
    // Stored sizes are scaled up like the shares, so that they count as proportions in a window of any size.
    const QList<int> stored = preferences::sizesOf(key);
    for (qsizetype part = 0; stored.size() == sizes.size() && part < sizes.size(); ++part)
        sizes[part] = stored[part] > 0 ? 8 * std::min(stored[part], 10'000) : sizes[part];
    splitter->setSizes(sizes);
    connect(splitter, &QSplitter::splitterMoved, this,
            [splitter, key] { preferences::setSizes(key, splitter->sizes()); });
    return splitter;
}

void Workspaces::setCurrent(Workspace workspace)
{
    if (std::exchange(m_current, workspace) == workspace)
        return;
    for (const Slot& slot : m_slots) {
        if (QWidget* panel = m_panels.at(slot.panel); slot.workspace == workspace && panel->parent() != slot.holder) {
            slot.holder->layout()->addWidget(panel);
            panel->show();
        }
    }
    showPage();
    Q_EMIT switched();
}

void Workspaces::setCover(Workspace workspace, QWidget* page)
{
    if (page && m_stack->indexOf(page) < 0)
        m_stack->addWidget(page);
    m_covers[workspace] = page;
    showPage();
}

void Workspaces::showPage()
{
    m_stack->setCurrentWidget(m_covers[m_current] ? m_covers[m_current] : m_pages[m_current]);
}

void Workspaces::raise(Panel panel)
{
    for (const Slot& slot : m_slots) {
        if (slot.workspace == m_current && slot.panel == panel
            && slot.tabs->isTabVisible(slot.tabs->indexOf(slot.holder)))
            slot.tabs->setCurrentWidget(slot.holder);
    }
}

void Workspaces::setAvailable(Panel panel, bool isAvailable)
{
    if (std::exchange(m_isMissing[panel], !isAvailable) == isAvailable)
        showAvailable();
}

void Workspaces::setCount(Panel panel, std::size_t count)
{
    for (const Slot& slot : m_slots) {
        if (slot.panel == panel)
            slot.tabs->setTabText(slot.tabs->indexOf(slot.holder),
                                  count == 0 ? titleOf(panel) : QString("%1 (%2)").arg(titleOf(panel)).arg(count));
    }
}

bool Workspaces::isClosed(Panel panel) const
{
    return m_closed.contains(namesOf(panel).first);
}

void Workspaces::setClosed(Panel panel, bool isClosed)
{
    m_closed.removeAll(namesOf(panel).first);
    if (isClosed)
        m_closed << namesOf(panel).first;
    preferences::setClosedPanels(m_closed);
    showAvailable();
}

void Workspaces::showAvailable()
{
    std::map<QWidget*, bool> isNeeded; // for tabs, and for the splitters around them
    for (const Slot& slot : m_slots) {
        const bool isShown = !m_isMissing[slot.panel] && !isClosed(slot.panel);
        if (const int tab = slot.tabs->indexOf(slot.holder); slot.tabs->isTabVisible(tab) != isShown)
            slot.tabs->setTabVisible(tab, isShown);
        for (QWidget* area = slot.tabs; area->parent() != this; area = area->parentWidget())
            isNeeded[area] |= isShown;
    }
    for (const auto& [area, isShown] : isNeeded)
        area->setVisible(isShown);
}

} // namespace passlens
