// The workspaces, what they remember, and the ways back, with real key and mouse events.

#include "tests/support/window.h"
#include "widgets/core/code_view.h"
#include "widgets/core/preferences.h"
#include "widgets/findings/card_list.h"
#include "widgets/window/target_chooser.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QSettings>
#include <QSplitter>
#include <QTest>

using namespace passlens;
using namespace passlens::test;
namespace fs = std::filesystem;

namespace {

const fs::path onTheCpu = sourcePath("resources/samples/on-the-cpu.passlens");
const fs::path rotary = sourcePath("resources/samples/rotary.pt2");

void useSettings(const std::string& name)
{
    const fs::path file =
        QSettings(QSettings::IniFormat, QSettings::UserScope, "passlens", "passlens").fileName().toStdString();
    fs::create_directories(file.parent_path());
    fs::copy_file(sourcePath("tests/data/earlier/" + name), file);
}

void makeSmall(Window& window)
{
    window.main.resize(1366, 768);
    window.settle();
}

QList<QRect> placesOf(Window& window, const QStringList& names)
{
    QList<QRect> places;
    for (const QString& name : names)
        places << QRect(window.find(name).mapTo(&window.main, QPoint()), window.find(name).size());
    return places;
}

/// All that Back must restore.
auto placeOf(Window& window)
{
    const Camera& camera = window.main.panes().camera();
    return std::tuple(window.workspace(), window.document.part(), window.find<QComboBox>("Lens").currentText(),
                      window.selectedName(), window.session().range(), window.scene().items.size(), camera.zoom(),
                      camera.center());
}

} // namespace

class TestWorkspaces : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { Window::resetPreferences(); }

    void theFirstReleasesSettingsApply()
    {
        useSettings("passlens.ini");
        QCOMPARE(preferences::recentFiles(), QStringList({"/models/rotary.pt2", "/models/quantized.pt2"}));
        QCOMPARE(preferences::themeMode(), Theme::Mode::Dark);
        Window window(layeredModel(2));
        for (const char* panel : {"Passes", "Inspector", "Graph before"})
            QVERIFY(window.find(panel).isVisible());
    }

    void theDocksOfRelease01BecomeWorkspaces()
    {
        useSettings("passlens-0.1.ini");
        QCOMPARE(preferences::recentFiles(), QStringList("/models/rotary.pt2"));
        QCOMPARE(preferences::themeMode(), Theme::Mode::Dark);
        Document document;
        QCOMPARE(MainWindow(document).size(), QSize(790, 760));
        Window window(rotary);
        QVERIFY(window.find("Passes").isVisible() && !window.find("Inspector").isVisible());
        QCOMPARE(window.find("Passes").width() / 10, window.main.width() * 121 / 790 / 10);
    }

    void eachWorkspaceRemembersItsLayout()
    {
        int width = 0;
        {
            Window first(rotary);
            QSplitterHandle* handle = first.main.findChild<QSplitter*>("steps/0")->handle(1);
            const int before = first.find("Passes").width();
            QTest::mousePress(handle, Qt::LeftButton, {}, {2, 50});
            QTest::mouseMove(handle, {102, 50});
            QTest::mouseRelease(handle, Qt::LeftButton, {}, {2, 50});
            width = first.find("Passes").width();
            QVERIFY(width > before + 90);
            first.press(Qt::Key_K, Qt::ControlModifier);
            first.type("panels rewrite");
            first.press(Qt::Key_Return);
            QVERIFY(!first.find("Rewrite").isVisible());
        }
        Window second;
        second.clickButton("rotary.pt2");
        QVERIFY(std::abs(second.find("Passes").width() - width) <= 1);
        QVERIFY(!second.find("Rewrite").isVisible());
    }

    void nothingJumps()
    {
        Window window(onTheCpu, {});
        const QStringList panels{"Findings", "Source", "Graph after", "Target"};
        const QList<QRect> before = placesOf(window, panels);
        for (const Qt::Key key : {Qt::Key_N, Qt::Key_L, Qt::Key_L}) {
            window.press(key);
            QCOMPARE(placesOf(window, panels), before);
        }
        QVERIFY(window.find("Memory plan").isVisible() && window.find("Memory plan").height() > 200);
        QTest::keyClick(&window.find("Target"), Qt::Key_Down);
        window.settle();
        QCOMPARE(placesOf(window, panels), before);

        window.press(Qt::Key_S);
        const QList<QRect> form = placesOf(window, {"chipset"});
        QTest::keyClick(&window.find("chipset"), Qt::Key_Down);
        window.settle();
        QCOMPARE(placesOf(window, {"chipset"}), form);
    }

    void sixCardsFitASmallScreen()
    {
        Window window(sourcePath("tests/data/lowerings/minilm-xnnpack.passlens"), {});
        makeSmall(window);
        const auto& list = window.find<CardList>("Findings");
        QVERIFY(list.cards().at(5)->geometry().bottom() < list.viewport()->height());
        window.drop(onTheCpu);
        const auto& table = window.find<QAbstractItemView>("Ranking");
        const QRect reason = table.visualRect(table.model()->index(0, table.model()->columnCount() - 1));
        QVERIFY(reason.width() > 100 && reason.right() <= table.viewport()->width());
    }

    void aFailureShowsOnItsCardAndInTheGutter()
    {
        Window window(sourcePath("tests/data/lowerings/failed-lowering.passlens"), {});
        VERIFY_CONTAINS(window.find<CardList>("Findings").cards().at(0)->diagnosis().cause(), "not in Core ATen");
        QCOMPARE(window.find<CodeView>("Source").margins().back().figure, "error");
    }

    void aLargeRewriteIsAllInViewAndShownAsCode()
    {
        Window window;
        makeSmall(window);
        window.clickButton("Point cloud");
        const double zoom = window.main.panes().camera().zoom();
        window.clickRow("Steps", "knn");
        for (const Edit& edit : window.session().timeline().steps[window.session().range().from].edits) {
            const GraphView& view = window.main.panes().view(edit.after ? Side::After : Side::Before);
            QVERIFY((edit.before && edit.after)
                    || view.rect().contains(view.titlePosition(*window.scene().itemOf(edit.id))));
        }
        const auto& code = window.find<CodeView>("Rewrite");
        QVERIFY(code.width() > 700);
        QCOMPARE(code.margins().at(1).number, "−");
        VERIFY_CONTAINS(window.textOf("Rewrite"), "pos.unsqueeze(-2) - pos.unsqueeze(-3)");
        window.press(Qt::Key_Left);
        QCOMPARE(window.main.panes().camera().zoom(), zoom);
    }

    void aWideReplacementGetsTheWiderPane()
    {
        Window window(sourcePath("resources/samples/point-cloud.pt2"), {"substitute-ops"});
        window.main.resize(900, 1400);
        window.settle();
        window.press(Qt::Key_Right);
        window.press(Qt::Key_Left);
        QVERIFY(window.find("Graph after").width() > 1.4 * window.find("Graph before").width());
    }

    void aRecordedStepIsCodeAndNamesItsArguments()
    {
        Window window(onTheCpu, {});
        QCOMPARE(window.scene().itemOf(window.node("mean"))->card(Side::After).rows.back().name, "keepdim");
        window.press(Qt::Key_Right);
        QCOMPARE(window.workspace(), Workspace::Steps);
        VERIFY_CONTAINS(window.textOf("Rewrite"), "softmax = ");
        window.clickLine("Rewrite", 2);
        QCOMPARE(window.session().selectedItem()->mark, Mark::Removed);
    }

    void backAndForwardRestoreEverything()
    {
        Window window(onTheCpu, {});
        std::vector<decltype(placeOf(window))> places;
        const std::function<void()> jumps[] = {
            [&] { window.clickCard("questions.py:37"); },
            [&] { window.clickButton("for a run"); },
            [&] { window.clickCard("questions.py:35", "Preview"); },
            [&] { window.clickTab("Explain"); },
            [&] { window.clickLine("Source", 1); },
            [&] { window.press(Qt::Key_Down, Qt::AltModifier); },
            [&] { window.press(Qt::Key_4, Qt::ControlModifier); },
        };
        for (const auto& jump : jumps) {
            window.press(Qt::Key_Plus);
            places.push_back(placeOf(window));
            jump();
        }
        places.push_back(placeOf(window));
        for (std::size_t place = places.size() - 1; place-- > 0;) {
            window.press(Qt::Key_Left, Qt::AltModifier);
            QVERIFY2(placeOf(window) == places[place], qPrintable(QString::number(place)));
        }
        for (std::size_t place = 1; place < places.size(); ++place) {
            QTest::mouseClick(window.main.windowHandle(), Qt::ForwardButton);
            window.settle();
            QVERIFY2(placeOf(window) == places[place], qPrintable(QString::number(place)));
        }
    }

    void theBreadcrumbNamesADelegateAndBackLeavesIt()
    {
        Window window(sourcePath("tests/data/programs/xnnpack.pte"), {});
        window.press(Qt::Key_F, Qt::ControlModifier);
        window.type("xnnpack_backend");
        window.press(Qt::Key_Return);
        window.press(Qt::Key_Escape);
        const auto outside = placeOf(window);
        window.press(Qt::Key_Down, Qt::AltModifier);
        VERIFY_CONTAINS(window.textOf("Breadcrumb"), "P1 XnnpackBackend");
        window.clickButton("Back");
        QVERIFY(placeOf(window) == outside);
    }

    void aKeyGoesThroughTheFindingsAndThePaletteFindsOne()
    {
        Window window(onTheCpu, {});
        for (const char* name : {"softmax", "pow_1"}) {
            window.press(Qt::Key_N);
            QCOMPARE(window.selectedName(), name);
        }
        for (const char* query : {"finding softmax", "lens size", "spec"}) {
            window.press(Qt::Key_K, Qt::ControlModifier);
            window.type(query);
            window.press(Qt::Key_Return);
        }
        QCOMPARE(window.selectedName(), "softmax");
        QCOMPARE(window.main.checker().metric()->name, "Size");
        QCOMPARE(window.workspace(), Workspace::Spec);
    }

    void aSpecGetsTheWholeWindowAndMarksWhatChanged()
    {
        Window window;
        window.drop(sourcePath("tests/data/specs/E9955.eeto"));
        QVERIFY(window.workspace() == Workspace::Spec && !window.find("Command that records").isVisible());
        const QAbstractItemModel& bytes = *window.find<QAbstractItemView>("Bytes of the spec").model();
        const auto marked = [&] {
            QStringList rows;
            for (int row = 0; row < bytes.rowCount(); ++row)
                rows += bytes.index(row, 1).data(Qt::BackgroundRole).isValid()
                            ? QStringList(bytes.index(row, 1).data().toString())
                            : QStringList();
            return rows;
        };
        QCOMPARE(marked(), QStringList());
        QTest::keyClick(&window.find("chipset"), Qt::Key_Down);
        QCOMPARE(marked(), QStringList("ed 26 00 00"));
        VERIFY_CONTAINS(window.textOf("Spec as JSON"), "{\n  \"chipset\": \"E9965\",\n");
        window.main.resize(1920, 1080);
        window.settle();
        const QList<QRect> texts = placesOf(window, {"Spec as JSON", "Spec as Python"});
        QVERIFY(texts[0].top() == texts[1].top() && texts[0].right() < texts[1].left());
        QVERIFY(!window.find("About the spec").isVisible());

        window.drop(onTheCpu);
        QCOMPARE(window.main.checker().result().delegation.basis, Delegation::Basis::Recorded);
        window.press(Qt::Key_S);
        VERIFY_CONTAINS(window.textOf("About the spec"), "runs on XnnpackBackend");
        QTest::keyClick(&window.find("chipset"), Qt::Key_Up);
        window.settle();
        QCOMPARE(window.main.checker().result().delegation.basis, Delegation::Basis::Recorded);
    }
};

QTEST_MAIN(TestWorkspaces)
#include "tst_workspaces.moc"
