#include "widgets/window/main_window.h"

#include "engine/support/error.h"
#include "engine/support/json.h"
#include "widgets/core/convert.h"
#include "widgets/core/icons.h"
#include "widgets/graph/graph_panes.h"
#include "widgets/spec/spec_editor.h"
#include "widgets/window/activity_bar.h"
#include "widgets/window/banner.h"
#include "widgets/window/docks.h"
#include "widgets/window/menus.h"
#include "widgets/window/preferences.h"
#include "widgets/window/start_screen.h"
#include "widgets/window/target_chooser.h"

#include <QBoxLayout>
#include <QDockWidget>
#include <QDropEvent>
#include <QFile>
#include <QFileInfo>
#include <QGuiApplication>
#include <QMimeData>
#include <QScreen>
#include <QStackedLayout>
#include <QStatusBar>
#include <QToolBar>

namespace passlens {

bool MainWindow::isSpec(const QString& path)
{
    // By its name, a damaged spec gets the spec reader's message. A format without an identifier has no name of its
    // own.
    return Spec::kindOfFile(toPath(path)) || std::ranges::any_of(specKinds(), [&](const SpecKind& kind) {
               QFile file(path);
               return !kind.identifier.empty() && QFileInfo(path).suffix() == toQt(kind.extension)
                      && !(QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) && file.read(2) == "PK");
           });
}

MainWindow::MainWindow(Document& document)
    : m_document(document)
    , m_session(document)
    , m_checker(m_session)
    , m_finder(m_session, m_checker)
    , m_banner(new Banner)
    , m_panes(new GraphPanes(m_session, m_finder, m_checker))
    , m_specEditor(new SpecEditor)
    , m_targetChooser(new TargetChooser(m_checker, *m_specEditor))
    , m_pages(new QStackedLayout)
{
    setWindowIcon(logo());
    setAcceptDrops(true);
    const QSize wanted(1600, 960); // the offscreen platform makes up a small screen
    resize(QGuiApplication::platformName() == "offscreen" ? wanted : wanted.boundedTo(screen()->availableSize()));

    auto* start = new StartScreen;
    auto* column = new QVBoxLayout;
    column->setContentsMargins({});
    column->setSpacing(0);
    setCentralWidget(new QWidget);
    centralWidget()->setLayout(column);
    column->addWidget(m_banner);
    column->addLayout(m_pages, 1);
    m_pages->addWidget(start);
    m_pages->addWidget(m_panes);
    start->setMinimumSize(1, 1); // its lists must not keep the panes from shrinking

    addDocks(*this);
    m_specDock = findChild<QDockWidget*>("spec");
    new Menus(*this);
    const std::vector<Worker*> workers{&document.loader(), &document.saver(), &m_session.worker(), &m_checker.worker()};
    statusBar()->addPermanentWidget(new ActivityBar(workers));
    statusBar()->setSizeGripEnabled(false);

    preferences::restoreLayout(*this);
    m_workspace = saveState();
    for (QWidget* part : findChildren<QDockWidget*>())
        part->hide();
    findChild<QToolBar*>()->hide();

    connect(start, &StartScreen::openRequested, findChild<QAction*>("open"), &QAction::trigger);
    connect(start, &StartScreen::sampleChosen, this, &MainWindow::openSample);
    connect(start, &StartScreen::fileChosen, this, &MainWindow::open);
    connect(this, &MainWindow::failed, this,
            [this](const QString& message) { m_banner->display(Severity::Error, message); });
    for (const Worker* worker : workers)
        connect(worker, &Worker::failed, this, &MainWindow::failed);
    connect(&document, &Document::changed, this, &MainWindow::documentChanged);
    connect(&document, &Document::written, this,
            [this](const QString& path) { statusBar()->showMessage(tr("Exported %1").arg(path)); });
    connect(&document, &Document::saved, this, [this](const QString& path, std::size_t position) {
        statusBar()->showMessage(tr("Saved %1 after step %2 of %3")
                                     .arg(path, QString::number(position), QString::number(m_session.stepCount())));
    });
}

MainWindow::~MainWindow()
{
    // The panels refer to members, which would otherwise go first.
    qDeleteAll(findChildren<QDockWidget*>());
    delete findChild<QToolBar*>();
    delete takeCentralWidget();
}

void MainWindow::showWorkspace()
{
    if (m_workspace.isEmpty())
        return;
    restoreState(std::exchange(m_workspace, {}));
    findChild<QToolBar*>()->show();
}

void MainWindow::showSpecEditor()
{
    if (m_document.outline())
        showWorkspace();
    m_specDock->show();
    m_specDock->raise();
}

void MainWindow::documentChanged(Document::Change change)
{
    const Source& source = *m_document.outline()->timeline->initial.source;
    m_banner->hide();
    statusBar()->showMessage(change == Document::Change::Reloaded
                                 ? tr("Reloaded at %1").arg(QTime::currentTime().toString())
                                 : toQt(elided(source.producer, 80)));
    if (m_document.isPreview())
        m_banner->display(
            Severity::Note,
            tr("This is only a preview, since a recording has no weights. Alt+Up goes back. "
               "To apply these rewrites, add this line after your export:\nprogram = passlens.run(program, [%1])")
                .arg(toQt(joined(m_document.pipeline().passes, ", ", json::quoted))));
    if (change != Document::Change::Opened)
        return;
    if (!source.warnings.empty())
        m_banner->display(Severity::Warning, toQt(joined(source.warnings, "\n")));
    setWindowFilePath(m_document.path());
    if (QFileInfo(m_document.path()).isFile())
        preferences::addRecentFile(m_document.path());
    if (!m_workspace.isEmpty() && m_specDock->isVisible()) // a spec was opened first
        showSpecEditor();
    showWorkspace();
    m_pages->setCurrentWidget(m_panes);
    m_panes->setFocus();
}

bool MainWindow::attempt(const std::function<void()>& work)
{
    try {
        work();
        return true;
    } catch (const Error& error) {
        Q_EMIT failed(toQt(error.what()));
        return false;
    }
}

void MainWindow::open(const QString& path)
{
    if (isSpec(path))
        return openSpec(path);
    attempt([&] {
        const FileKind kind = QFileInfo(path).isFile() ? kindOfFile(toPath(path)) : FileKind::Other;
        m_document.lacks(kind) ? m_document.addCompanion(path) : m_document.open({path});
    });
}

void MainWindow::openSample(const Sample& sample)
{
    attempt([&] {
        const QString path = sample.unpack();
        isSpec(path) ? openSpec(path) : m_document.open({path}, Pipeline::parse(sample.passes));
    });
}

void MainWindow::openSpec(const QString& path)
{
    if (!attempt([&] { m_specEditor->open(path); }))
        return;
    m_banner->hide();
    showSpecEditor();
}

bool MainWindow::isBusy()
{
    return m_document.loader().isBusy() || m_document.saver().isBusy() || m_session.worker().isBusy()
           || m_finder.isBusy() || m_checker.worker().isBusy();
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (m_document.saver().isBusy()) { // closing would cancel the save
        statusBar()->showMessage(tr("The window will close once the model is saved."));
        connect(&m_document, &Document::saved, this, &QWidget::close, Qt::QueuedConnection);
        connect(&m_document, &Document::written, this, &QWidget::close, Qt::QueuedConnection);
        return event->ignore();
    }
    showWorkspace();
    if (auto* passes = findChild<QDockWidget*>("passes"); !passes->isEnabled())
        passes->show();
    preferences::saveLayout(*this);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    event->setAccepted(std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile));
}

void MainWindow::dropEvent(QDropEvent* event)
{
    QStringList models;
    for (const QUrl& url : event->mimeData()->urls()) {
        if (url.isLocalFile() && isSpec(url.toLocalFile()))
            openSpec(url.toLocalFile());
        else if (url.isLocalFile())
            models << url.toLocalFile();
    }
    if (models.size() == 1)
        open(models.front());
    else if (!models.isEmpty())
        m_document.open(models);
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace passlens
