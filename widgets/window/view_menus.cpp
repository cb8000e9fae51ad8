#include "engine/graph/costs.h"
#include "widgets/graph/graph_panes.h"
#include "widgets/window/menus.h"
#include "widgets/window/preferences.h"
#include "widgets/window/target_chooser.h"

#include <QActionGroup>
#include <QDockWidget>
#include <QInputDialog>

namespace passlens {

namespace {

void askForTimeUnit(MainWindow& window)
{
    auto* dialog = new QInputDialog(&window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Unit of the Profile's Clock"));
    dialog->setLabelText(QObject::tr("An ETDump does not say what its clock counts.\nEnter ns, us, ms or s, or the "
                                     "rate of a clock that counts cycles, such as 400MHz."));
    dialog->setTextValue("ns");
    QObject::connect(dialog, &QInputDialog::textValueSelected, &window, [&window](const QString& unit) {
        window.attempt([&] { window.session().document().setTimeUnit(unit.trimmed().toStdString()); });
    });
    dialog->open();
}

} // namespace

void Menus::addStepMenu()
{
    m_menu = m_window.menuBar()->addMenu(tr("&Step"));
    const Condition hasPrevious = [this] { return m_session.range().to > 0; };
    const Condition hasNext = [this] { return m_session.range().to < m_session.stepCount(); };
    m_stepLabel->setAccessibleName(tr("Current step"));
    m_stepLabel->setAlignment(Qt::AlignCenter);
    m_stepLabel->setMinimumWidth(m_stepLabel->fontMetrics().horizontalAdvance("Steps 00–000 of 000"));

    m_toolBar->addSeparator();
    addButton(add(tr("&Original Model"), {Qt::Key_Home}, [this] { m_session.showStep(0); }, hasPrevious), Icon::First);
    addButton(add(
                  tr("Previous P&ass"), {tr("Shift+Left")}, [this] { m_session.stepByPass(false); }, hasPrevious),
              Icon::PreviousPass);
    addButton(
        add(
            tr("&Previous Change"), {Qt::Key_Left, tr("Shift+F7")}, [this] { m_session.stepBy(-1); }, hasPrevious),
        Icon::Previous);
    m_toolBar->addWidget(m_stepLabel);
    addButton(
        add(tr("&Next Change"), {Qt::Key_Right, Qt::Key_F7}, [this] { m_session.stepBy(1); }, hasNext), Icon::Next);
    addButton(
        add(tr("Next Pa&ss"), {tr("Shift+Right")}, [this] { m_session.stepByPass(true); }, hasNext), Icon::NextPass);
    addButton(add(
                  tr("&Last Change"), {Qt::Key_End}, [this] { m_session.showStep(m_session.stepCount()); }, hasNext),
              Icon::Last);
    m_menu->addSeparator();
    add(tr("&Your Model"), {Qt::Key_M}, [this] { m_session.showModel(); }, m_hasSteps);
    add(tr("All Steps at On&ce"), {Qt::Key_A}, [this] { m_session.showRange({0, m_session.stepCount()}); }, m_hasSteps);
}

void Menus::addViewMenu()
{
    m_menu = m_window.menuBar()->addMenu(tr("&View"));
    m_changesOnly = add(
        tr("&Changes Only"), {Qt::Key_C}, [this] { m_session.setChangesOnly(m_changesOnly->isChecked()); }, m_hasSteps);
    m_asText =
        add(tr("As &Text"), {Qt::Key_T}, [this] { m_window.panes().setTextShown(m_asText->isChecked()); }, m_hasModel);
    m_toolBar->addSeparator();
    for (QAction* action : {m_changesOnly, m_asText}) {
        action->setCheckable(true);
        addButton(action, {});
    }
    m_menu->addSeparator();
    addToGraphs({add(
                     tr("Trace &Inputs"), {Qt::Key_I}, [this] { m_session.setTrace(Direction::Inputs); }, m_hasNode),
                 add(
                     tr("Trace &Users"), {Qt::Key_U}, [this] { m_session.setTrace(Direction::Users); }, m_hasNode),
                 add(
                     tr("Unfold &Everything"), {Qt::Key_E}, [this] { m_session.setAllOpen(true); }, m_hasModel),
                 add(tr("Fold Ever&ything"), {tr("Shift+E")}, [this] { m_session.setAllOpen(false); }, m_hasModel)});
    m_menu->addSeparator();
    Camera& camera = m_window.panes().camera();
    add(
        tr("&Zoom In"), {Qt::Key_Plus, Qt::Key_Equal, tr("Ctrl++"), tr("Ctrl+=")},
        [&camera] { camera.setZoom(camera.zoom() * 1.25); }, m_hasModel);
    add(
        tr("Zoom &Out"), {Qt::Key_Minus, tr("Ctrl+-")}, [&camera] { camera.setZoom(camera.zoom() / 1.25); },
        m_hasModel);
    add(tr("&Actual Size"), {Qt::Key_0, tr("Ctrl+0")}, [&camera] { camera.setZoom(1); }, m_hasModel);
    add(
        tr("&Fit the Graph"), {Qt::Key_F},
        [this, &camera] {
            const double scale = camera.zoom() / Camera::leastFit;
            m_session.foldToFit(camera.area().width * scale, camera.area().height * scale);
        },
        m_hasModel);
    m_menu->addSeparator();
    addToGraphs({add(
                     tr("Enter the Partitio&n"), {tr("Alt+Down")},
                     [this] { m_window.checker().enterPartition(*m_session.selection().node); },
                     [this] { return m_hasNode() && m_window.checker().canEnter(*m_session.selection().node); }),
                 add(
                     tr("&Back to the Whole Model"), {tr("Alt+Up")}, [this] { m_session.document().leave(); },
                     [this] { return m_session.document().isInside(); })});
    add(tr("Next &Lens"), {Qt::Key_L}, [this] { m_window.checker().nextLens(); }, m_hasModel);
    add(
        tr("Unit of the Profile's Cloc&k…"), {}, [this] { askForTimeUnit(m_window); },
        [this] { return m_hasModel() && m_session.timeline().costs && m_session.timeline().costs->time; });
    add(tr("Choose Tar&get"), {Qt::Key_G}, [this] { m_window.targetChooser().showPopup(); }, m_hasModel);
    add(tr("Edit &Spec"), {Qt::Key_S}, [this] { m_window.showSpecEditor(); });
    QMenu* panels = m_menu->addMenu(tr("&Panels"));
    for (const QDockWidget* dock : m_window.findChildren<QDockWidget*>())
        panels->addAction(dock->toggleViewAction());
    addThemeMenu();
}

void Menus::addThemeMenu()
{
    m_menu = m_menu->addMenu(tr("T&heme"));
    auto* group = new QActionGroup(this);
    for (const auto& [name, mode] : {std::pair(tr("&System"), Theme::Mode::System),
                                     {tr("&Light"), Theme::Mode::Light},
                                     {tr("&Dark"), Theme::Mode::Dark}}) {
        QAction* action = group->addAction(add(name, {}, [chosen = mode] {
            Theme::instance().setMode(chosen);
            preferences::setThemeMode(chosen);
        }));
        action->setCheckable(true);
        action->setChecked(mode == Theme::instance().mode());
    }
}

} // namespace passlens
