#include "engine/specs/byte_map.h"
#include "engine/specs/spec.h"
#include "tests/support/models.h"

#include <QTest>

using namespace passlens;
using namespace passlens::test;

namespace {

std::string samsungs(const std::string& chipset)
{
    return contentOf(sourcePath("tests/data/specs/" + chipset + ".eeto"));
}

std::string fromHex(const char* digits)
{
    return QByteArray::fromHex(digits).toStdString();
}

// For a schema with a fourth field, an int that is set to 7: with the chipset E9955, and without one.
const std::string newer = fromHex("14000000 4545544f 0c00 0c00 0400 0000 0000 0800 0c000000 e3260000 07000000");
const std::string newerWithoutChipset = fromHex("14000000 4545544f 0c00 0800 0000 0000 0000 0400 0c000000 07000000");

} // namespace

class TestSpecs : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void encodesAsSamsungDoes()
    {
        for (const char* chipset : {"UNDEFINED_CHIP_V", "E9955", "E9965"}) {
            Spec spec;
            spec.set("chipset", QString(chipset).toLower().toStdString());
            QCOMPARE(spec.encode(), samsungs(chipset));
            QCOMPARE(Spec::decode(samsungs(chipset)), spec);
            QVERIFY(spec.warnings().empty());
            VERIFY_CONTAINS(spec.python(), std::string("gen_samsung_backend_compile_spec(\n    \"") + chipset + "\"");
        }
    }

    void knowsSamsungsOtherOptions()
    {
        Spec spec;
        spec.set("chipset", "E9955");
        spec.set("perf_mode", "high_performance");
        spec.set("weight_sharing_flag", "WEIGHT_SHARING_GEN");
        QCOMPARE(spec.encode(), samsungs("E9955-HIGH_PERFORMANCE-WEIGHT_SHARING_GEN"));
        VERIFY_CONTAINS(spec.python(),
                        "PerformanceMode.HIGH_PERFORMANCE,\n    compile_options.WeightSharingFlag.WEIGHT_SHARING_GEN");
    }

    void refusesWhatTheSchemaLacks()
    {
        VERIFY_CONTAINS(errorOf([] { Spec().set("chipset", "E9945"); }), "E9955 (Exynos 2500), E9965 (Exynos 2600)");
        VERIFY_CONTAINS(errorOf([] { Spec().set("chipset", "4000000000"); }), "to 2147483647");
        VERIFY_CONTAINS(errorOf([] { Spec().set("chip", "E9955"); }), "Its fields are: chipset");
    }

    void keepsAnUnknownNumber()
    {
        const std::string bytes = replaced(samsungs("E9955"), "\xe3\x26", "\xf7\x26");
        const Spec spec = Spec::decode(bytes);
        QCOMPARE(
            spec.json(),
            std::string(R"({"chipset": 9975, "perf_mode": "DEFAULT", "weight_sharing_flag": "WEIGHT_SHARING_NONE"})"));
        QCOMPARE(spec.encode(), bytes);
        VERIFY_CONTAINS(spec.warnings().at(0), "9975 is unknown");
        VERIFY_CONTAINS(spec.python(), QByteArray::fromStdString(bytes).toHex().toStdString());
    }

    void keepsANewerFieldThroughAnEdit()
    {
        Spec spec = Spec::decode(newer);
        QCOMPARE(spec.encode(), newer);
        spec.set("chipset", "E9965");
        QCOMPARE(spec.encode(), replaced(newer, "\xe3\x26", "\xed\x26"));
        VERIFY_CONTAINS(spec.warnings().at(0), "keeps that data");
    }

    void saysWhenANewerFieldWouldBeLost()
    {
        Spec spec = Spec::decode(newerWithoutChipset);
        QCOMPARE(spec.encode(), newerWithoutChipset);
        spec.set("chipset", "E9965");
        QCOMPARE(spec.encode(), samsungs("E9965"));
        VERIFY_CONTAINS(spec.warnings().at(0), "LOSE");
    }

    void refusesEveryTruncation()
    {
        for (const std::string& whole : {samsungs("E9955"), samsungs("UNDEFINED_CHIP_V"), newer}) {
            for (std::size_t size = 0; size < whole.size(); ++size)
                QVERIFY(errorOf([&] { Spec::decode(whole.substr(0, size)); }) != "no error");
        }
    }

    void explainsEveryByteOfWhatItAccepts()
    {
        int accepted = 0;
        for (std::size_t change = 0; change < newer.size() * 256; ++change) {
            std::string bytes = newer;
            bytes[change / 256] = static_cast<char>(change % 256);
            if (errorOf([&] { Spec::decode(bytes); }) != "no error")
                continue;
            ++accepted;
            std::size_t covered = 0;
            for (const ByteRange& range : mapBytes(specKinds().front(), bytes)) {
                QCOMPARE(range.offset, covered);
                covered += range.size;
            }
            QCOMPARE(covered, bytes.size());
        }
        QVERIFY(accepted >= 8 * 256); // any value of the two fields
        QCOMPARE(mapBytes(specKinds().front(), samsungs("E9955")).back().meaning, "chipset = E9955");
    }
};

QTEST_APPLESS_MAIN(TestSpecs)
#include "tst_specs.moc"
