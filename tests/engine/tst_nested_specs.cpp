// Specs with tables, lists and strings: Qualcomm's, and that of a vendor whom passlens does not know.

#include "engine/specs/byte_map.h"
#include "engine/specs/flatbuffer.h"
#include "engine/specs/spec.h"
#include "tests/support/models.h"

#include <QProcess>
#include <QTest>

using namespace passlens;
using namespace passlens::test;

namespace {

const std::string packages = "op_package_options.op_package_infos";

std::string qualcomms(const std::string& name)
{
    return contentOf(sourcePath("tests/data/specs/qnn-" + name + ".bin"));
}

/// The compiled form of tests/data/specs/imaginary.fbs, with `field` added to its inner table.
std::string imaginarySchema(const std::string& field)
{
    const std::string source = scratchPath("imaginary.fbs").string();
    QFile file(source.c_str());
    if (!file.open(QIODevice::WriteOnly))
        throw std::runtime_error("cannot write " + source);
    file.write(replaced(contentOf(sourcePath("tests/data/specs/imaginary.fbs")), "// more", field).c_str());
    file.close();
    QProcess::execute("flatc", {"--binary", "--schema", "-o", scratchPath("").string().c_str(), source.c_str()});
    return contentOf(scratchPath("imaginary.bfbs"));
}

} // namespace

class TestNestedSpecs : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void encodesAsQualcommDoes()
    {
        Spec spec = Spec::forChipset("sm8750");
        QCOMPARE(spec.encode(), qualcomms("SM8750-quantized"));
        spec.set("soc_info.soc_model=SM8650");
        spec.set("backend_options.htp_options.precision=kHtpFp16");
        QCOMPARE(spec.encode(), qualcomms("SM8650-fp16"));
        QCOMPARE(Spec::decode(spec.encode()), spec);
        QCOMPARE(spec.chipset(), "SM8650");
        VERIFY_CONTAINS(spec.python(), "QcomChipset.SM8650,\n    utils.generate_htp_compiler_spec(use_fp16=True)");
    }

    void findsTheVendorOfAChipset()
    {
        for (const SpecKind& kind : specKinds()) {
            QCOMPARE(Spec(kind).chipset(), "");
            VERIFY_CONTAINS(Spec(kind).python(), "spec = ");
            for (const SpecChoice& chipset : kind.chipsets())
                QCOMPARE(&Spec::decode(Spec::forChipset(chipset.name).encode()).kind(), &kind);
        }
        VERIFY_CONTAINS(errorOf([] { specKindFor("SM9999"); }), "(Exynos 2600). Qualcomm's are: QCM6490");
    }

    void editsAList()
    {
        Spec spec = Spec::forChipset("SM8650");
        spec.addItem(packages);
        spec.set(packages + ".1.op_package_name=second");
        QCOMPARE(Spec::decode(spec.encode()), spec);
        spec.removeItem(packages + ".0");
        VERIFY_CONTAINS(spec.json(), R"([{"op_package_name": "second", "op_package_path": "",)");
        spec.set(packages + "=[]");
        QCOMPARE(spec, Spec::forChipset("SM8650"));
    }

    void aRefusedEditChangesNothing()
    {
        const std::pair<std::string, const char*> cases[] = {
            {"backend_options.gpu_options.speed=1", "Its fields are: performance_mode, precision"},
            {packages + ".1.target=CPU", "should be an integer from 0 to 0"},
            {packages + ".0.target=NPU", "UNKNOWN, CPU, HTP"},
            {"soc_info=null", "soc_info takes {}, not 'null'"},
            {"saver.on=true", "saver has no fields"},
            {"library_path=\xff", "UTF-8"},
            {"library_path=" + std::string(Spec::maxFileSize, 'a'), "at most 1 MiB"},
        };
        for (const auto& each : cases) {
            Spec spec = Spec::forChipset("SM8650");
            VERIFY_CONTAINS(errorOf([&] { spec.set(each.first); }), each.second);
            QCOMPARE(spec, Spec::forChipset("SM8650"));
        }
    }

    void keepsTheLayoutOfAnEarlierRelease()
    {
        for (const auto& [version, range] :
             {std::pair("1.0", "0.7 and 1.0"), {"0.6", "0.4 to 0.6"}, {"0.3", "0.2 and 0.3"}}) {
            const std::string bytes = qualcomms(std::string("executorch-") + version);
            Spec spec = Spec::decode(bytes);
            QCOMPARE(spec.warnings().size(), 1);
            VERIFY_CONTAINS(spec.warnings().at(0), range);
            VERIFY_CONTAINS(spec.json(), R"("use_conv_hmx": true, "use_dlbc": false, "use_fold_relu": true)");
            VERIFY_CONTAINS(spec.json(), "kLogLevelWarn");
            QCOMPARE(spec.encode(), bytes);
            spec.set("soc_info.soc_model=SM8450");
            VERIFY_CONTAINS(Spec::decode(spec.encode()).json(), "V69");
            QCOMPARE(Spec::decode(spec.encode()), spec);
        }
    }

    void survivesAnyDamage()
    {
        const std::string good = qualcomms("SM8650-fp16");
        for (std::size_t size = 0; size < good.size(); ++size)
            QVERIFY(errorOf([&] { Spec::decode(good.substr(0, size)); }) != "no error");
        for (std::size_t change = 0; change < good.size() * 4; ++change) {
            std::string bytes = good;
            bytes[change / 4] = static_cast<char>(bytes[change / 4] ^ "\x01\x04\x10\xff"[change % 4]);
            std::optional<Spec> spec;
            if (errorOf([&] { spec = Spec::decode(bytes); }) != "no error")
                continue;
            QCOMPARE(Spec::decode(spec->encode()).chipset(), spec->chipset());
            std::size_t covered = 0;
            for (const ByteRange& range : mapBytes(spec->kind(), bytes))
                QCOMPARE(range.offset, std::exchange(covered, covered + range.size));
            QCOMPARE(covered, bytes.size());
        }
    }

    void aFurtherVendorTakesASchema()
    {
        const std::string schema = imaginarySchema("");
        const SpecKind kind = flatbuffer::described({.key = "imaginary", .chipsetField = "chip", .schema = schema});
        Spec spec(kind);
        for (const char* setting : {"chip=b2", "gain=0.1", "cores.0.scale=-inf", "cores.0.bias=-3", "cores.1={}",
                                    "cores.1.lanes.0=255", "tags.0=a"})
            spec.set(setting);
        QCOMPARE(spec.json(), R"({"chip": "B2", "gain": 0.1, "cores": [{"scale": "-inf", "bias": -3, "lanes": []}, )"
                              R"({"scale": 0.5, "bias": 0, "lanes": [255]}], "tags": ["a"]})");
        QCOMPARE(Spec::decode(spec.encode(), kind), spec);
        VERIFY_CONTAINS(errorOf([&] { spec.set("cores.1.lanes.0=256"); }), "from 0 to 255");

        const std::string laterSchema = imaginarySchema("novel: int32;");
        const SpecKind later = flatbuffer::described({.chipsetField = "chip", .schema = laterSchema});
        Spec newer(later);
        for (const char* setting : {"cores.0.novel=7", "cores.0.bias=1"})
            newer.set(setting);
        Spec read = Spec::decode(newer.encode(), kind);
        for (Spec* each : {&read, &newer})
            each->set("cores.0.bias=2");
        QCOMPARE(read.encode(), newer.encode());
        VERIFY_CONTAINS(read.warnings().at(0), "(slot 3 of cores.0), which passlens cannot show. An export keeps");
        read.set("tags.0=a");
        VERIFY_CONTAINS(read.warnings().at(0), "LOSE");
    }
};

QTEST_GUILESS_MAIN(TestNestedSpecs)
#include "tst_nested_specs.moc"
