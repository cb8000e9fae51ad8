#include "widgets/window/docks.h"

#include "widgets/panels/error_plot.h"
#include "widgets/panels/findings_panel.h"
#include "widgets/panels/inspector.h"
#include "widgets/panels/lens_panel.h"
#include "widgets/panels/memory_chart.h"
#include "widgets/panels/passes_panel.h"
#include "widgets/panels/steps_panel.h"
#include "widgets/spec/spec_editor.h"
#include "widgets/window/file_dialogs.h"
#include "widgets/window/main_window.h"
#include "widgets/window/target_chooser.h"

#include <QDockWidget>
#include <QTabWidget>

namespace passlens {

namespace {

/// Owned by the window. The docks' names are stored with the user's layout.
class Docks : public QObject {
public:
    explicit Docks(MainWindow& window)
        : QObject(&window)
        , m_window(window)
    {
        Session& session = window.session();
        Checker& checker = window.checker();
        auto* overview = new FindingsPanel(session, checker, true);
        auto* findings = new FindingsPanel(session, checker, false);
        auto* lens = new LensPanel(session, checker);
        auto* plot = new ErrorPlot(session);
        m_passes = add("passes", tr("Passes"), new PassesPanel(session.document()), Qt::LeftDockWidgetArea);
        m_overview = add("overview", tr("Overview"), overview, Qt::LeftDockWidgetArea);
        m_steps = add("steps", tr("Steps"), new StepsPanel(session), Qt::LeftDockWidgetArea);
        m_lens = add("cpu", tr("Lens"), lens, Qt::RightDockWidgetArea);
        m_node = add("node", tr("Node"), new Inspector(session, checker), Qt::RightDockWidgetArea);
        m_findings = add("findings", tr("Findings"), findings, Qt::BottomDockWidgetArea);
        m_spec = add("spec", tr("Spec"), &window.specEditor(), Qt::RightDockWidgetArea);
        m_plot = add("accuracy", tr("Error by Pass"), plot, Qt::BottomDockWidgetArea);
        m_memory = add("memory", tr("Memory"), m_chart, Qt::BottomDockWidgetArea);

        window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
        window.setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
        window.setTabPosition(Qt::LeftDockWidgetArea, QTabWidget::North);
        window.tabifyDockWidget(m_overview, m_steps);
        window.tabifyDockWidget(m_node, m_spec);
        m_node->raise();
        window.resizeDocks({m_steps, m_node}, {230, 320}, Qt::Horizontal);
        window.resizeDocks({m_passes, m_steps, m_findings}, {260, 570, 150}, Qt::Vertical);
        for (QDockWidget* dock : {m_overview, m_lens, m_findings, m_plot, m_memory})
            dock->hide();

        for (const FindingsPanel* panel : {overview, findings})
            connect(panel, &FindingsPanel::realVerdictsRequested, this,
                    [this] { m_window.targetChooser().choose({}); });
        connect(lens, &LensPanel::exportRequested, this, [this, lens] { askToExportTable(m_window, lens->ranking()); });
        connect(plot, &ErrorPlot::availabilityChanged, m_plot, [this](bool isAvailable) { m_hasErrors = isAvailable; });
        connect(&session, &Session::sceneChanged, m_passes, [this](Session::Cause cause, const ScenePtr& previous) {
            showPasses();
            if (!previous || previous->outline->timeline != m_window.session().scene()->outline->timeline) {
                showOutcome(cause == Session::Cause::Opened);
                showFindings();
            }
            showPlot();
        });
        connect(&checker, &Checker::changed, m_findings, [this] { showFindings(); });
        connect(m_spec, &QDockWidget::visibilityChanged, this, [this](bool isInFront) {
            if (std::exchange(m_isSpecInFront, isInFront) != isInFront && m_lens->isVisible())
                shareHeight();
        });
        connect(m_chart, &MemoryChart::nodeClicked, &session, &Session::revealInPlace);
        connect(&session, &Session::selectionChanged, m_chart,
                [this] { m_chart->setSelected(m_window.session().selection().node); });
    }

private:
    QDockWidget* add(const QString& name, const QString& title, QWidget* panel, Qt::DockWidgetArea area)
    {
        auto* dock = new QDockWidget(title, &m_window);
        dock->setObjectName(name);
        dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
        dock->setWidget(panel);
        m_window.addDockWidget(area, dock);
        return dock;
    }

    /// The error by pass matters once the user steps through passes of which one changed the outputs.
    void showPlot()
    {
        const StepRange range = m_window.session().range();
        const auto exceeds = [](const PassRun& pass) { return pass.facts.exceedsTolerance; };
        if (!m_hasErrors
            || (range.from < range.to && std::ranges::any_of(m_window.session().timeline().passes, exceeds)
                && !std::exchange(m_hasShownPlot, true)))
            m_plot->setVisible(m_hasErrors);
    }

    /// The spec editor needs most of the side that it shares with the lens.
    void shareHeight()
    {
        const int lens = m_window.height() * (m_isSpecInFront ? 0.15 : 0.47);
        m_window.resizeDocks({m_lens}, {lens}, Qt::Vertical);
    }

    void showLens()
    {
        m_lens->show();
        shareHeight();
        m_window.resizeDocks({m_lens}, {std::clamp(m_window.width() / 5, 345, 460)}, Qt::Horizontal);
    }

    /// A recording or a built program opens on its overview, with the lens beside the graph.
    void showOutcome(bool isOpened)
    {
        const Timeline& timeline = m_window.session().timeline();
        const Target* target = m_window.checker().options().target;
        const bool hadOutcome =
            std::exchange(m_hasOutcome, showsOutcome(timeline) && !m_window.session().document().isInside());
        m_chart->setTimeline(m_window.session().scene()->outline->timeline);
        if (!m_chart->hasPlan() || isOpened)
            m_memory->hide();
        if (isOpened) {
            m_target = nullptr; // one that was chosen before any model was open has not shown its docks yet
            m_hasShownPlot = false;
            m_plot->hide();
        }
        if (!isOpened && hadOutcome == m_hasOutcome)
            return;
        m_overview->setVisible(m_hasOutcome);
        for (QDockWidget* dock : {m_overview, m_steps}) { // their tabs name them already
            const std::unique_ptr<QWidget> old(dock->titleBarWidget());
            dock->setTitleBarWidget(m_hasOutcome ? new QWidget : nullptr);
        }
        const bool hasMeasurements =
            std::ranges::any_of(timeline.metrics, [](const Metric& each) { return !each.isEstimate; });
        if ((m_hasOutcome && (timeline.loweredPass || !timeline.isComparison)) || hasMeasurements)
            showLens();
        else if (!target || target->releases.empty())
            m_lens->hide();
        if (!m_hasOutcome)
            return;
        // A layout from before the overview has no place for it.
        if (m_window.dockWidgetArea(m_overview) == m_window.dockWidgetArea(m_steps)
            && m_window.tabifiedDockWidgets(m_overview).isEmpty() && !m_steps->isHidden())
            m_window.tabifyDockWidget(m_steps, m_overview);
        (timeline.loweredPass || !timeline.findings.empty() || !timeline.isComparison ? m_overview : m_steps)->raise();
        m_window.resizeDocks({m_overview}, {std::clamp(m_window.width() / 5, 320, 420)}, Qt::Horizontal);
    }

    /// Our passes do not run on someone else's steps, so their panel makes room, and comes back afterwards.
    void showPasses()
    {
        const Timeline& timeline = m_window.session().timeline();
        const bool applies = !timeline.isComparison && !timeline.initial.source->holdsInstructions
                             && m_window.session().document().delegate().empty();
        if (m_passes->isEnabled() == applies)
            return;
        m_passes->setEnabled(applies);
        m_passes->setVisible(std::exchange(m_hadPasses, m_passes->isVisible()) && applies);
        if (constexpr int roomForNames = 300; !applies && m_steps->width() < roomForNames)
            m_window.resizeDocks({m_steps}, {roomForNames}, Qt::Horizontal);
    }

    /// With a target, the docks change only when that does, so that a step moves nothing.
    void showFindings()
    {
        const Checker& checker = m_window.checker();
        const Target* target = checker.options().target;
        const std::size_t count = checker.explanation().findings.size();
        m_findings->setWindowTitle(count > 0 ? tr("Findings (%1)").arg(count) : tr("Findings"));
        const bool isNewTarget = std::exchange(m_target, target) != target;
        if (m_hasOutcome || !target || isNewTarget)
            m_findings->setVisible(
                !m_hasOutcome
                && (target || (m_window.session().scene() && !m_window.session().timeline().findings.empty())));
        if (const Metric* metric = checker.metric(); std::exchange(m_metric, metric) != metric) {
            if (metric && m_lens->isHidden())
                showLens();
            m_memory->setVisible(metric && metric->name == "Memory" && m_chart->hasPlan());
        }
        if (!isNewTarget)
            return;
        if (target && !target->releases.empty())
            showLens();
        else if (!m_hasOutcome)
            m_lens->hide();
        if (constexpr int roomForRows = 190; target && m_findings->height() < roomForRows)
            m_window.resizeDocks({m_findings}, {roomForRows}, Qt::Vertical);
    }

    MainWindow& m_window;
    QDockWidget* m_passes;
    QDockWidget* m_overview;
    QDockWidget* m_steps;
    QDockWidget* m_node;
    QDockWidget* m_spec;
    QDockWidget* m_lens;
    QDockWidget* m_findings;
    QDockWidget* m_plot;
    QDockWidget* m_memory;
    MemoryChart* m_chart = new MemoryChart;
    bool m_isSpecInFront = false;
    bool m_hadPasses = true;
    bool m_hasOutcome = false;
    bool m_hasErrors = false;
    bool m_hasShownPlot = false;
    const Metric* m_metric = nullptr;
    const Target* m_target = nullptr;
};

} // namespace

void addDocks(MainWindow& window)
{
    new Docks(window);
}

} // namespace passlens
