// Replays each input that once made the fuzzer fail.

#include "tests/fuzz/exercise.h"
#include "tests/support/models.h"

#include <QTest>

using namespace passlens::test;
namespace fs = std::filesystem;

class TestFuzzCases : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void isReadOrRefused_data()
    {
        QTest::addColumn<QString>("file");
        const fs::path cases = sourcePath("tests/fuzz/cases");
        for (const auto& entry : fs::recursive_directory_iterator(cases)) {
            if (entry.is_regular_file())
                QTest::newRow(entry.path().lexically_relative(cases).c_str()) << QString(entry.path().c_str());
        }
    }

    void isReadOrRefused()
    {
        QFETCH(QString, file);
        const fs::path path = file.toStdString();
        QVERIFY_THROWS_NO_EXCEPTION(exercise(path.parent_path().filename().string(), contentOf(path), scratchPath("")));
    }
};

QTEST_APPLESS_MAIN(TestFuzzCases)
#include "tst_fuzz_cases.moc"
