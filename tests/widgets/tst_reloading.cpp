#include "tests/support/window.h"

using namespace passlens;
using namespace passlens::test;
namespace fs = std::filesystem;

class TestReloading : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { Window::resetPreferences(); }

    void survivesAFolderThatIsMadeAgain()
    {
        fs::create_directory(scratchPath("out"));
        Window window(layeredModel(2, "out/model.pt2"));
        fs::remove_all(scratchPath("out"));
        QTest::qWait(600);
        fs::create_directory(scratchPath("out"));
        for (const unsigned layers : {3U, 4U}) {
            layeredModel(static_cast<int>(layers), "out/model.pt2");
            QTRY_COMPARE(window.session().stepCount(), layers);
        }
    }

    void followsALinkOnTheWayThatPointsElsewhere()
    {
        for (const int layers : {2, 3}) {
            fs::create_directory(scratchPath(std::to_string(layers)));
            layeredModel(layers, std::to_string(layers) + "/model.pt2");
        }
        fs::create_directory_symlink("2", scratchPath("latest"));
        Window window(scratchPath("latest/model.pt2"));
        fs::remove(scratchPath("latest"));
        fs::create_directory_symlink("3", scratchPath("latest"));
        QTRY_COMPARE(window.session().stepCount(), 3U);
    }
};

QTEST_MAIN(TestReloading)
#include "tst_reloading.moc"
