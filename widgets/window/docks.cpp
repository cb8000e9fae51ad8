#include "widgets/window/docks.h"

#include "widgets/panels/error_plot.h"
#include "widgets/panels/findings_panel.h"
#include "widgets/panels/inspector.h"
#include "widgets/panels/lens_panel.h"
#include "widgets/panels/passes_panel.h"
#include "widgets/panels/steps_panel.h"
#include "widgets/spec/spec_editor.h"
#include "widgets/window/main_window.h"

#include <QDockWidget>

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
        auto* findings = new FindingsPanel(session, window.checker());
        auto* plot = new ErrorPlot(session);
        m_passes = add("passes", tr("Passes"), new PassesPanel(session.document()), Qt::LeftDockWidgetArea);
        m_steps = add("steps", tr("Steps"), new StepsPanel(session), Qt::LeftDockWidgetArea);
        m_lens = add("cpu", tr("Lens"), new LensPanel(session, window.checker()), Qt::LeftDockWidgetArea);
        QDockWidget* node = add("node", tr("Node"), new Inspector(session, window.checker()), Qt::RightDockWidgetArea);
        m_findings = add("findings", tr("Findings"), findings, Qt::BottomDockWidgetArea);
        QDockWidget* spec = add("spec", tr("Spec"), &window.specEditor(), Qt::RightDockWidgetArea);
        m_plot = add("accuracy", tr("Error by Pass"), plot, Qt::BottomDockWidgetArea);
        m_plot->hide();
        m_lens->hide();

        window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
        window.setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
        window.tabifyDockWidget(node, spec);
        node->raise();
        window.resizeDocks({m_steps, node}, {230, 320}, Qt::Horizontal);
        window.resizeDocks({m_passes, m_steps, m_findings}, {260, 570, 90}, Qt::Vertical);
        m_findings->hide();

        connect(plot, &ErrorPlot::availabilityChanged, m_plot, [this](bool isAvailable) { showPlot(isAvailable); });
        connect(&session, &Session::sceneChanged, m_passes, [this] { showPasses(); });
        connect(findings, &FindingsPanel::countChanged, m_findings, [this](int count) { showFindings(count); });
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

    void widen(QDockWidget* dock, int least)
    {
        if (m_steps->width() < least)
            m_window.resizeDocks({dock}, {least}, Qt::Horizontal);
    }

    void showPlot(bool hasMeasurements)
    {
        const bool appears = hasMeasurements && m_plot->isHidden();
        m_plot->setVisible(hasMeasurements);
        if (appears)
            m_window.resizeDocks({m_findings, m_plot}, {550, 450}, Qt::Horizontal);
    }

    /// Our passes do not run on someone else's steps, so their panel makes room, and comes back afterwards.
    void showPasses()
    {
        const bool applies = !m_window.session().timeline().isComparison;
        if (m_passes->isEnabled() == applies)
            return;
        m_passes->setEnabled(applies);
        m_passes->setVisible(std::exchange(m_hadPasses, m_passes->isVisible()) && applies);
        if (!applies)
            widen(m_steps, 300);
    }

    /// With a target, the docks change only when that does, so that a step moves nothing.
    void showFindings(int count)
    {
        const Target* target = m_window.checker().options().target;
        m_findings->setWindowTitle(count > 0 ? tr("Findings (%1)").arg(count) : tr("Findings"));
        const bool isNewTarget = std::exchange(m_target, target) != target;
        if (!target || isNewTarget) {
            m_findings->setVisible(count > 0 || target);
            m_lens->setVisible(target ? !target->releases.empty() : !m_window.session().timeline().metrics.empty());
        }
        if (!target || !isNewTarget)
            return;
        if (constexpr int roomForRows = 170; m_findings->height() < roomForRows)
            m_window.resizeDocks({m_findings}, {roomForRows}, Qt::Vertical);
        if (!m_lens->isHidden()) {
            m_window.resizeDocks({m_passes, m_steps, m_lens}, {280, 210, 380}, Qt::Vertical);
            widen(m_lens, 290);
        }
    }

    MainWindow& m_window;
    QDockWidget* m_passes;
    QDockWidget* m_steps;
    QDockWidget* m_lens;
    QDockWidget* m_findings;
    QDockWidget* m_plot;
    bool m_hadPasses = true;
    const Target* m_target = nullptr;
};

} // namespace

void addDocks(MainWindow& window)
{
    new Docks(window);
}

} // namespace passlens
