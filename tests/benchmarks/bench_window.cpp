// bench_window MODEL: uses the real window through key and wheel events, and prints how long things take, as JSON in
// milliseconds. Each time runs from the event until the background work is done and the window is painted.

#include "engine/support/json_text.h"
#include "tests/support/window.h"
#include "widgets/core/code_view.h"
#include "widgets/source/source_pane.h"

#include <QApplication>
#include <QElapsedTimer>
#include <fmt/format.h>

using namespace passlens;
using namespace passlens::test;

namespace {

class Benchmark {
public:
    /// The first file is the model, and the others are its companions.
    explicit Benchmark(std::span<char*> files)
        : m_window(files.front())
    {
        for (const char* companion : files.subspan(1)) {
            m_window.document.addCompanion(companion);
            m_window.settle();
        }
    }

    std::string run()
    {
        measure("lens", 30, [&](int) { m_window.press(Qt::Key_L); });
        m_window.main.checker().setChoice({});
        clickLines();
        const int hasSteps = m_window.session().stepCount() > 0 ? 1 : 0;
        measure("step", 100 * hasSteps, [&](int) { stepAround(); });
        m_window.press(Qt::Key_Home);
        foldAround("fold");
        search("search");
        m_window.press(Qt::Key_Right);
        measure("unfold", 1, [&](int) { m_window.press(Qt::Key_E); });
        measure("step_unfolded", 40 * hasSteps, [&](int) { stepAround(); });
        search("search_unfolded");

        Camera& camera = m_window.main.panes().camera();
        for (const int percent : {100, 50, 30, 15, 5, 1}) {
            camera.setZoom(percent / 100.0);
            camera.centerOn({m_window.scene().bounds().centerX(), m_window.scene().bounds().height / 4});
            measure(fmt::format("pan_at_{}", percent), 150, [&](int) { wheel({0, -45}, {}); });
        }
        camera.setZoom(2);
        camera.centerOn({m_window.scene().bounds().centerX(), m_window.scene().bounds().height / 2});
        measure("zoom", 400, [&](int i) { wheel({0, i < 200 ? -30 : 30}, Qt::ControlModifier); });
        foldAround("fold_unfolded");
        openAgain();
        return m_report.str();
    }

private:
    void measure(const std::string& name, int count, const std::function<void(int)>& act)
    {
        std::vector<double> times;
        for (int i = 0; i < count; ++i) {
            QElapsedTimer timer;
            timer.start();
            act(i);
            times.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
        }
        m_report.add(name, times);
    }

    /// From a click on a source line until its nodes are selected and in view. Each click goes to another node.
    void clickLines()
    {
        m_window.press(Qt::Key_1, Qt::ControlModifier);
        std::vector<int> lines;
        const std::vector<CodeView::Margin>& margins = m_window.find<CodeView>("Source").margins();
        for (int row = 0; row < std::ssize(margins); ++row) {
            if (m_window.main.source().hasNodesAt(row))
                lines.push_back(row + 1);
        }
        measure("line", lines.empty() ? 0 : 60, [&](int i) { m_window.clickLine("Source", lines[i % lines.size()]); });
        m_window.session().select({});
        m_window.press(Qt::Key_2, Qt::ControlModifier);
    }

    /// From opening the file in a new window until its graph is painted. Its findings may still be on their way.
    void openAgain()
    {
        std::vector<double> times;
        for (int i = 0; i < 7; ++i) {
            Window window;
            QElapsedTimer timer;
            timer.start();
            window.document.open(m_window.document.paths(), m_window.document.pipeline());
            while (!window.session().scene())
                QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
            QCoreApplication::processEvents();
            times.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
        }
        m_report.add("first_picture", times);
    }

    /// Forward, and back to the start from the last step. Every call lays out a new scene.
    void stepAround()
    {
        m_window.press(m_window.session().range().to == m_window.session().stepCount() ? Qt::Key_Home : Qt::Key_Right);
    }

    /// Folds or unfolds groups all over the model.
    void foldAround(const std::string& name)
    {
        measure(name, 40, [&](int i) {
            const Outline& outline = *m_window.scene().outline;
            const auto group =
                static_cast<GroupId>(1 + std::size_t{7919} * i % std::max<std::size_t>(outline.groups.size() - 1, 1));
            m_window.session().select({.group = outline.groups.size() > 1 ? group : GroupId::Root});
            m_window.press(Qt::Key_Return);
        });
    }

    void search(const std::string& name)
    {
        const QString query = "aten.mul f32 layers.4";
        m_window.press(Qt::Key_F, Qt::ControlModifier);
        measure(name, static_cast<int>(query.size()), [&](int i) { m_window.type(query[i]); });
        m_window.press(Qt::Key_Escape);
    }

    void wheel(QPoint delta, Qt::KeyboardModifiers modifiers)
    {
        GraphView& view = m_window.main.panes().view(Side::After);
        const QPointF middle = view.rect().center();
        QWheelEvent event(middle, view.mapToGlobal(middle), {}, delta, {}, modifiers, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&view, &event);
        QCoreApplication::processEvents();
    }

    Window m_window;
    json::Object m_report;
};

} // namespace

int main(int argc, char** argv)
try {
    const QApplication application(argc, argv);
    if (argc < 2)
        throw std::runtime_error("usage: bench_window MODEL [COMPANION...]");
    Window::resetPreferences();
    fmt::print("{}\n", Benchmark({argv + 1, argv + argc}).run());
    return 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 2;
}
