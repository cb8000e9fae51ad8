// The user's code beside the graph, with real key and mouse events.

#include "engine/support/files.h"
#include "tests/support/window.h"
#include "widgets/core/code_view.h"
#include "widgets/core/preferences.h"
#include "widgets/core/theme.h"
#include "widgets/source/source_pane.h"

#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QTest>
#include <QTextBrowser>

using namespace passlens;
using namespace passlens::test;
namespace fs = std::filesystem;

namespace {

constexpr int powerLine = 35;
const std::string python = contentOf(sourcePath("examples/questions.py"));

/// The sample, in a folder of its own. It names questions.py.
fs::path recordingIn(const std::string& folder, const std::string& source = python)
{
    fs::create_directory(scratchPath(folder));
    if (!source.empty())
        saveFile(scratchPath(folder + "/questions.py"), source);
    saveFile(scratchPath(folder + "/run.passlens"), contentOf(sourcePath("resources/samples/on-the-cpu.passlens")));
    return scratchPath(folder + "/run.passlens");
}

const CodeView::Margin& marginOf(Window& window, int line)
{
    return window.find<CodeView>("Source").margins().at(line - 1);
}

bool showsWholeFile(Window& window)
{
    return window.find<CodeView>("Source").toPlainText().contains("import torch");
}

} // namespace

class TestSource : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { Window::resetPreferences(); }

    void theGutterFollowsTheLens()
    {
        Window window(recordingIn("gutter"), {});
        QCOMPARE(window.main.source().currentLine()->line, powerLine);
        QCOMPARE(marginOf(window, powerLine).figure, "2 CPU");
        QCOMPARE(marginOf(window, powerLine - 1).figure, "Xnnpack");
        QCOMPARE(marginOf(window, 1).figure, "");
        window.press(Qt::Key_L);
        QVERIFY(marginOf(window, powerLine).figure.endsWith("s"));
        QVERIFY(marginOf(window, powerLine).share > marginOf(window, powerLine + 1).share);
        window.clickButton("on disk");
        QCOMPARE(marginOf(window, powerLine - 1).figure, "32.5 KiB");
    }

    void aLineLightsUpAndSelectsItsNodes()
    {
        Window window(recordingIn("lines"), {});
        const auto isLit = [&](std::string_view name) {
            const Place place = window.scene().outline->entry(window.node(name)).place;
            return window.session().pointed().count(place, place + 1) > 0;
        };
        window.pointAt(window.positionOfLine("Source", powerLine));
        QVERIFY(isLit("pow_1") && isLit("sqrt") && !isLit("div"));
        window.pointAt(window.positionOfLine("Source", powerLine - 3));
        QVERIFY(!isLit("pow_1"));

        window.clickLine("Source", powerLine - 1);
        window.clickLine("Source", powerLine);
        QCOMPARE(window.session().selectedNodes(),
                 (std::vector{window.node("pow_1"), window.node("mean"), window.node("sqrt")}));
        QCOMPARE(window.selectedName(), "pow_1");
        window.press(Qt::Key_Return);
        QCOMPARE(window.selectedName(), "mean");
    }

    void aNodeShowsItsLineAndItsStackCanBeWalked()
    {
        Window window(recordingIn("stack"), {});
        window.clickNode("linear");
        QCOMPARE(window.main.source().currentLine()->location(), "questions.py:34");
        VERIFY_CONTAINS(window.textOf("Call stack"), "linear.py:");
        VERIFY_CONTAINS(window.find<QLabel>("Call stack").text().toStdString(),
                        QColor(Theme::palette().muted).name().toStdString() + "'>linear.py:");
        window.press(Qt::Key_BracketRight);
        VERIFY_CONTAINS(window.textOf("Source"), "F.linear(");
        window.press(Qt::Key_BracketLeft);
        QVERIFY(showsWholeFile(window));
        window.clickText("Inspector", "linear.py:");
        VERIFY_CONTAINS(window.textOf("Source"), "F.linear(");
        QCOMPARE(window.selectedName(), "linear");
    }

    void showsOnlyAFileThatStillMatches()
    {
        Window window(recordingIn("edited", replaced(python, "\n", "\r\n")), {});
        QVERIFY(showsWholeFile(window));
        saveFile(scratchPath("edited/questions.py"), "# one more line\n" + python);
        QTRY_VERIFY(!showsWholeFile(window));
        VERIFY_CONTAINS(window.textOf("About the source"), "Run again");
        VERIFY_CONTAINS(window.textOf("Source"), "hidden**2.0");
        window.clickLine("Source", 3);
        QCOMPARE(window.selectedName(), "div");
    }

    void theUserPointsToTheFolder()
    {
        recordingIn("elsewhere");
        Window window(recordingIn("alone", ""), {});
        QVERIFY(!showsWholeFile(window));
        window.clickButton("Find the Folder");
        window.answerDialog(scratchPath("elsewhere"));
        QVERIFY(showsWholeFile(window));
        Window later(scratchPath("alone/run.passlens"), {});
        QVERIFY(showsWholeFile(later));
    }

    void noExportHoldsALocalFile()
    {
        Window window(recordingIn("private", python + "password = 'hunter2'\n"), {});
        VERIFY_CONTAINS(window.textOf("Source"), "hunter2");
        for (const auto& [key, name] : {std::pair(Qt::Key_R, "report.html"), {Qt::Key_E, "view.svg"}}) {
            window.press(key, Qt::ControlModifier | Qt::ShiftModifier);
            window.answerDialog(scratchPath(name));
            VERIFY_CONTAINS(contentOf(scratchPath(name)), "softmax");
            QCOMPARE(contentOf(scratchPath(name)).find("hunter2"), std::string::npos);
        }
    }

    void theEditorGetsThePathAsOneArgument()
    {
        const std::string folder = "a b;$(c) %l \"d\"";
        const fs::path seen = scratchPath("arguments");
        saveFile(scratchPath("editor"), "#!/bin/sh\nprintf '%s|' \"$@\" > '" + seen.string() + ".new'; mv '"
                                            + seen.string() + ".new' '" + seen.string() + "'\n");
        fs::permissions(scratchPath("editor"), fs::perms::owner_all);
        preferences::setEditor(scratchPath("missing").c_str());
        Window window(recordingIn(folder), {});
        window.clickCard("questions.py:37", "Open in Editor");
        window.answerDialog(QString("%1 --goto %f:%l").arg(scratchPath("editor").c_str()), "OK");
        QTRY_VERIFY(fs::exists(seen));
        QCOMPARE(contentOf(seen), "--goto|" + scratchPath(folder + "/questions.py").string() + ":37|");

        fs::remove(seen);
        window.clickNode("linear");
        window.press(Qt::Key_O);
        QTRY_VERIFY(fs::exists(seen));
        QVERIFY(contentOf(seen).ends_with(":34|"));
    }

    void selectedTextIsCopiedBeforeTheNode()
    {
        Window window(recordingIn("copy"), {});
        window.clickNode("relu");
        QTest::mouseDClick(window.main.windowHandle(), Qt::LeftButton, {},
                           window.positionOfLine("Source", powerLine) + QPoint(20, 0));
        window.press(Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), "length");
        auto& inspector = window.find<QTextBrowser>("Inspector");
        inspector.setFocus();
        window.press(Qt::Key_C, Qt::ControlModifier);
        QVERIFY(QApplication::clipboard()->text().startsWith('%'));
        QVERIFY(inspector.find("float32"));
        window.press(Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QApplication::clipboard()->text(), "float32");
    }
};

QTEST_MAIN(TestSource)
#include "tst_source.moc"
