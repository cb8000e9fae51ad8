#include "tests/support/window.h"
#include "widgets/window/preferences.h"

#include <QDockWidget>
#include <QSettings>

using namespace passlens;
using namespace passlens::test;

class TestEarlierSettings : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theFirstReleasesSettingsApply()
    {
        Window::resetPreferences();
        const std::filesystem::path file =
            QSettings(QSettings::IniFormat, QSettings::UserScope, "passlens", "passlens").fileName().toStdString();
        std::filesystem::create_directories(file.parent_path());
        std::filesystem::copy_file(sourcePath("tests/data/earlier/passlens.ini"), file);

        QCOMPARE(preferences::recentFiles(), QStringList({"/models/rotary.pt2", "/models/quantized.pt2"}));
        QCOMPARE(preferences::themeMode(), Theme::Mode::Dark);
        QVERIFY(!preferences::isFirstRun());

        Window window(layeredModel(2));
        QCOMPARE(window.session().stepCount(), 2U);
        auto* steps = window.main.findChild<QDockWidget*>("steps");
        QVERIFY(steps->isVisible());
        window.main.addDockWidget(Qt::RightDockWidgetArea, steps);
        preferences::restoreLayout(window.main);
        QCOMPARE(window.main.dockWidgetArea(steps), Qt::LeftDockWidgetArea);
    }
};

QTEST_MAIN(TestEarlierSettings)
#include "tst_earlier_settings.moc"
