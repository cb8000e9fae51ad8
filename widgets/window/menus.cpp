#include "widgets/window/menus.h"

#include "widgets/core/convert.h"
#include "widgets/core/icons.h"
#include "widgets/graph/graph_panes.h"
#include "widgets/panels/search_bar.h"
#include "widgets/spec/spec_editor.h"
#include "widgets/window/clipboard.h"
#include "widgets/window/file_dialogs.h"
#include "widgets/window/main_window.h"
#include "widgets/window/model_chooser.h"
#include "widgets/window/preferences.h"
#include "widgets/window/samples.h"
#include "widgets/window/shortcuts_dialog.h"
#include "widgets/window/target_chooser.h"

#include <QActionGroup>
#include <QApplication>
#include <QDockWidget>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QToolBar>
#include <QToolButton>

namespace passlens {
namespace {

using Keys = QList<QKeySequence>;
using Condition = std::function<bool()>;

Keys standard(QKeySequence::StandardKey key)
{
    return QKeySequence::keyBindings(key);
}

/// Owned by the window. Each action is declared once, with its keys and the condition under which it is enabled.
class Menus : public QObject {
public:
    explicit Menus(MainWindow& window)
        : QObject(&window)
        , m_window(window)
        , m_session(window.session())
        , m_toolBar(window.addToolBar(tr("Toolbar")))
        , m_search(new SearchBar(window.finder()))
        , m_stepLabel(new QLabel)
    {
        m_toolBar->setObjectName("toolbar");
        m_toolBar->setMovable(false);
        m_toolBar->setIconSize({16, 16});
        m_toolBar->setContentsMargins(4, 2, 4, 2);
        m_toolBar->toggleViewAction()->setVisible(false);
        addFileMenu();
        addEditMenu();
        addStepMenu();
        addViewMenu();
        addHelpMenu();
        m_toolBar->addSeparator();
        m_toolBar->addWidget(&window.targetChooser());
        addModelChooser(*m_toolBar, m_session.document());
        m_toolBar->addWidget(m_search);
        connect(&m_session, &Session::selectionChanged, this, &Menus::refresh);
        connect(&m_session.document().saver(), &Worker::busyChanged, this, &Menus::refresh);
        refresh();
    }

private:
    QAction* add(const QString& text, const Keys& keys, const std::function<void()>& run, Condition isEnabled = {})
    {
        QAction* action = m_menu->addAction(text);
        action->setShortcuts(keys);
        if (!keys.isEmpty())
            action->setToolTip(QString("%1 (%2)").arg(action->toolTip().remove(u'…'),
                                                      keys.front().toString(QKeySequence::NativeText)));
        connect(action, &QAction::triggered, this, run);
        if (isEnabled)
            m_conditions.emplace_back(action, std::move(isEnabled));
        return action;
    }

    void addButton(QAction* action, std::optional<Icon> picture, const QString& label = {})
    {
        if (picture)
            action->setIcon(icon(*picture));
        m_toolBar->addAction(action);
        if (label.isEmpty())
            return;
        action->setIconText(label);
        static_cast<QToolButton*>(m_toolBar->widgetForAction(action))->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    }

    void addToGraphs(const QList<QAction*>& actions)
    {
        for (const Side side : {Side::Before, Side::After}) {
            m_window.panes().view(side).setContextMenuPolicy(Qt::ActionsContextMenu);
            m_window.panes().view(side).addActions(actions);
        }
    }

    void addFileMenu()
    {
        m_menu = m_window.menuBar()->addMenu(tr("&File"));
        QAction* open = add(tr("&Open…"), standard(QKeySequence::Open), [this] { askToOpenModel(m_window); });
        open->setObjectName("open");
        addButton(open, Icon::Open, tr("Open"));
        QMenu* recent = m_menu->addMenu(tr("Open &Recent"));
        connect(m_menu, &QMenu::aboutToShow, this, [this, recent] {
            recent->clear();
            for (const QString& path : preferences::recentFiles())
                recent->addAction(QString(path).replace('&', "&&"), this, [this, path] { m_window.open(path); });
            recent->setEnabled(!recent->isEmpty());
        });
        QMenu* bundled = m_menu->addMenu(tr("Open Sa&mple"));
        for (const Sample& sample : samples())
            bundled->addAction(sample.title, this, [this, &sample] { m_window.openSample(sample); });
        add(tr("&Compare With…"), {tr("Ctrl+D")}, [this] { askToCompare(m_window); }, m_hasModel);
        add(tr("Re&load"), {Qt::Key_F5}, [this] { m_session.document().reload(); }, m_hasModel);

        m_menu->addSeparator();
        const Condition canSave = [this] {
            return m_hasModel() && !m_session.timeline().isComparison
                   && m_session.timeline().initial.source->format == "pt2" && !m_session.document().saver().isBusy();
        };
        addButton(add(
                      tr("&Save This Step…"), standard(QKeySequence::Save), [this] { askToSaveModel(m_window, false); },
                      canSave),
                  Icon::Save, tr("Save"));
        add(tr("Save After &All Steps…"), {tr("Ctrl+Shift+S")}, [this] { askToSaveModel(m_window, true); }, canSave);
        add(tr("Export &View…"), {tr("Ctrl+Shift+E")}, [this] { askToExportView(m_window); }, m_hasModel);

        m_menu->addSeparator();
        m_specActions = {add(tr("Open S&pec…"), {tr("Ctrl+Shift+O")}, [this] { askToOpenSpec(m_window); }),
                         add(tr("&Export Spec…"), {tr("Ctrl+E")}, [this] {
                             m_window.showSpecEditor();
                             askToExportSpec(m_window);
                         })};
        m_menu->addSeparator();
        add(tr("&Quit"), {tr("Ctrl+Q")}, [this] { m_window.close(); })->setMenuRole(QAction::QuitRole);
    }

    void addEditMenu()
    {
        m_menu = m_window.menuBar()->addMenu(tr("&Edit"));
        QAction* undo = m_window.specEditor().history().createUndoAction(this, tr("&Undo"));
        QAction* redo = m_window.specEditor().history().createRedoAction(this, tr("&Redo"));
        undo->setShortcuts(QKeySequence::Undo);
        redo->setShortcuts(QKeySequence::Redo);
        undo->setIcon(icon(Icon::Undo));
        redo->setIcon(icon(Icon::Redo));
        m_menu->addActions({undo, redo});
        m_window.specEditor().addButtons({undo, redo}, m_specActions);

        m_menu->addSeparator();
        addToGraphs({add(
                         tr("&Copy Node"), standard(QKeySequence::Copy), [this] { copyNode(m_window); }, m_hasNode),
                     add(
                         tr("Copy as skip_node_&id_set"), {tr("Ctrl+Shift+C")},
                         [this] { copySkipSet(m_window, SkipSet::NodeIds); }, m_hasSelection),
                     add(
                         tr("Copy as skip_node_&op_set"), {tr("Ctrl+Alt+C")},
                         [this] { copySkipSet(m_window, SkipSet::Operators); }, m_hasSelection)});
        add(tr("Paste a &Graph"), standard(QKeySequence::Paste), [this] { pasteGraph(m_window, false); });
        add(
            tr("Compare With the Clip&board"), {tr("Ctrl+Shift+V")}, [this] { pasteGraph(m_window, true); },
            m_hasModel);
        m_menu->addSeparator();
        add(
            tr("&Find"), standard(QKeySequence::Find) << Qt::Key_Slash, [this] { m_search->beginSearch(); },
            m_hasModel);
        add(tr("Find &Next"), {Qt::Key_F3}, [this] { m_window.finder().advance(true); }, m_hasModel);
        add(tr("Find &Previous"), {tr("Shift+F3")}, [this] { m_window.finder().advance(false); }, m_hasModel);
        add(
            tr("Pick &All Matches"), {tr("Ctrl+Shift+A")},
            [this] {
                m_session.select({});
                m_session.togglePicked(m_window.finder().matches());
            },
            m_hasModel);
        add(
            tr("C&lear Search and Trace"), {Qt::Key_Escape},
            [this] {
                m_search->clear();
                m_session.setTrace({});
                m_window.panes().setFocus();
            },
            m_hasModel);
    }

    void addStepMenu()
    {
        m_menu = m_window.menuBar()->addMenu(tr("&Step"));
        const Condition hasPrevious = [this] { return m_session.range().to > 0; };
        const Condition hasNext = [this] { return m_session.range().to < m_session.stepCount(); };
        m_stepLabel->setAccessibleName(tr("Current step"));
        m_stepLabel->setAlignment(Qt::AlignCenter);
        m_stepLabel->setMinimumWidth(m_stepLabel->fontMetrics().horizontalAdvance("Steps 00–000 of 000"));

        m_toolBar->addSeparator();
        addButton(
            add(tr("&Original Model"), {Qt::Key_Home}, [this] { m_session.showStep(0); }, hasPrevious), Icon::First);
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
        addButton(add(
                      tr("Next Pa&ss"), {tr("Shift+Right")}, [this] { m_session.stepByPass(true); }, hasNext),
                  Icon::NextPass);
        addButton(
            add(
                tr("&Last Change"), {Qt::Key_End}, [this] { m_session.showStep(m_session.stepCount()); }, hasNext),
            Icon::Last);
        m_menu->addSeparator();
        add(
            tr("All Steps at On&ce"), {Qt::Key_A}, [this] { m_session.showRange({0, m_session.stepCount()}); },
            m_hasSteps);
    }

    void addViewMenu()
    {
        m_menu = m_window.menuBar()->addMenu(tr("&View"));
        m_changesOnly = add(
            tr("&Changes Only"), {Qt::Key_C}, [this] { m_session.setChangesOnly(m_changesOnly->isChecked()); },
            m_hasSteps);
        m_asText = add(
            tr("As &Text"), {Qt::Key_T}, [this] { m_window.panes().setTextShown(m_asText->isChecked()); }, m_hasModel);
        m_toolBar->addSeparator();
        for (QAction* action : {m_changesOnly, m_asText}) {
            action->setCheckable(true);
            addButton(action, {});
        }
        m_menu->addSeparator();
        addToGraphs(
            {add(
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
            tr("&Fit the Graph"), {Qt::Key_F}, [this, &camera] { camera.fit(m_session.scene()->bounds()); },
            m_hasModel);
        m_menu->addSeparator();
        add(tr("Choose Tar&get"), {Qt::Key_G}, [this] { m_window.targetChooser().showPopup(); }, m_hasModel);
        add(tr("Edit &Spec"), {Qt::Key_S}, [this] { m_window.showSpecEditor(); });
        QMenu* panels = m_menu->addMenu(tr("&Panels"));
        for (const QDockWidget* dock : m_window.findChildren<QDockWidget*>())
            panels->addAction(dock->toggleViewAction());
        addThemeMenu();
    }

    void addThemeMenu()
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

    void addHelpMenu()
    {
        m_menu = m_window.menuBar()->addMenu(tr("&Help"));
        add(tr("&Keyboard Shortcuts"), {Qt::Key_F1, Qt::Key_Question}, [this] { showShortcuts(m_window); });
        add(tr("&About passlens"), {}, [this] {
            QMessageBox::about(&m_window, tr("About passlens"),
                               tr("passlens %1\nShows what export passes do to a PyTorch model.")
                                   .arg(QApplication::applicationVersion()));
        })->setMenuRole(QAction::AboutRole);
    }

    void refresh()
    {
        for (const auto& [action, isEnabled] : m_conditions)
            action->setEnabled(isEnabled());
        m_changesOnly->setChecked(m_session.isChangesOnly());
        const auto [from, to] = m_session.range();
        const std::size_t count = m_session.stepCount();
        if (count == 0)
            m_stepLabel->setText(tr("No steps"));
        else if (to - from > 1)
            m_stepLabel->setText(tr("Steps %1–%2 of %3").arg(from + 1).arg(to).arg(count));
        else
            m_stepLabel->setText(tr("Step %1 of %2").arg(to).arg(count));
    }

    MainWindow& m_window;
    Session& m_session;
    QToolBar* m_toolBar;
    SearchBar* m_search;
    QLabel* m_stepLabel;
    QMenu* m_menu = nullptr; ///< that is being filled
    QAction* m_changesOnly = nullptr;
    QAction* m_asText = nullptr;
    QList<QAction*> m_specActions;
    std::vector<std::pair<QAction*, Condition>> m_conditions;
    Condition m_hasModel = [this] { return m_session.scene() != nullptr; };
    Condition m_hasSteps = [this] { return m_session.stepCount() > 0; };
    Condition m_hasSelection = [this] { return m_session.selection() != Session::Selection(); };
    Condition m_hasNode = [this] { return m_session.selection().node.has_value(); };
};

} // namespace

void addMenus(MainWindow& window)
{
    new Menus(window);
}

} // namespace passlens
