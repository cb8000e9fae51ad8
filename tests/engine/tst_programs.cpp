// Built programs and ETRecords. tests/python/test_built_programs.py has ExecuTorch judge the wiring of harder ones.

#include "engine/formats/pte/pte.h"
#include "engine/graph/print.h"
#include "engine/load/load.h"
#include "engine/passlens.h"
#include "engine/support/files.h"
#include "engine/support/text.h"
#include "tests/support/models.h"

#include <QTest>
#include <QtEndian>

using namespace passlens;
using namespace passlens::test;

namespace {

std::filesystem::path sample(const std::string& name)
{
    return sourcePath("tests/data/programs/" + name);
}

const pte::Source& sourceOf(const Program& program)
{
    return dynamic_cast<const pte::Source&>(*program.source);
}

Program openBytes(std::string_view bytes)
{
    saveFile(scratchPath("program"), bytes);
    return openProgram(scratchPath("program"));
}

/// Lays out a FlatBuffer from the front, so that many offsets can lead to one part.
struct Layout {
    std::string bytes = std::string("\0\0\0\0ET12", 8);

    std::size_t word(std::uint32_t value)
    {
        bytes.append(4, '\0');
        qToLittleEndian(value, &bytes[bytes.size() - 4]);
        return bytes.size() - 4;
    }
    void pointHere(std::size_t from) { qToLittleEndian<std::uint32_t>(bytes.size() - from, &bytes[from]); }
    /// A table with one offset, in `slot`. Gives the place of that offset.
    std::size_t table(const std::vector<std::size_t>& from, std::uint32_t slot)
    {
        const std::size_t vtable = word((8 << 16) | (4 + 4 * (slot / 2 + 1)));
        for (std::uint32_t pair = 0; pair <= slot / 2; ++pair)
            word(pair < slot / 2 ? 0 : 4 << (16 * (slot % 2)));
        for (const std::size_t each : from)
            pointHere(each);
        word(bytes.size() - vtable);
        return word(0);
    }
    std::vector<std::size_t> vector(std::size_t from, std::uint32_t count)
    {
        pointHere(from);
        word(count);
        std::vector<std::size_t> places(count);
        std::ranges::generate(places, [this] { return word(0); });
        return places;
    }
};

} // namespace

class TestPrograms : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readsKernelCallsAsAGraph()
    {
        const Program program = openProgram(sample("two-methods.pte"), {"decode"});
        program.verify();
        VERIFY_CONTAINS(printGraph(program), "[target=torch.ops.aten.topk.values](args = (%input, 2, -1, True, True),");
        VERIFY_CONTAINS(printGraph(program), "return (getitem_1,)");
        QCOMPARE(program.node(nodeNamed(program, "getitem_1")).value->dtype, DType::Int64);
        QCOMPARE(joined(program.source->models), "decode, encode, max_length");
        VERIFY_CONTAINS(errorOf([] { openProgram(sample("two-methods.pte"), {"forward"}); }), "are: decode, encode");
    }

    void joinsTheBranchesOfACondition()
    {
        VERIFY_CONTAINS(printGraph(openProgram(sample("branches.pte"))),
                        "[target=control.move](args = (%cos_out,), kwargs = {otherwise: %move})");
    }

    void findsTheSourceLine()
    {
        const Program program = openProgram(sample("traced.pte"));
        QCOMPARE(program.node(nodeNamed(program, "sin_out")).origin.sourceLine()->location(), "model.py:3");
    }

    void knowsTheChipsetOfEachDelegate()
    {
        const Program program = openProgram(sample("enn-E9955.pte"));
        const pte::Source& source = sourceOf(program);
        QCOMPARE(source.partitions.size(), 2);
        for (const Partition& partition : source.partitions) {
            QCOMPARE(program.node(*partition.call).target, "delegate.EnnBackend");
            QCOMPARE(partition.target + " " + joined(partition.chipsets), "enn E9955");
        }
        const Node& between = program.node(nodeNamed(program, "sigmoid_out"));
        QCOMPARE(between.operatorName(), "aten.sigmoid.out");
        QCOMPARE(between.arguments, (std::vector<NamedArgument>{{"", *source.partitions[0].call}}));
    }

    void aDamagedSpecIsOnlyAWarning()
    {
        const Program program =
            openBytes(replaced(contentOf(sample("enn-E9955.pte")), std::string("\x10\0\0\0EETO", 8), "\x7f\1\1\1EETO"));
        VERIFY_CONTAINS(program.source->warnings.at(0), "enn_compile_options is shown undecoded");
    }

    void takesEitherLengthOfHeader()
    {
        const std::string bytes = contentOf(sample("xnnpack.pte"));
        const std::string shorter = replaced(bytes, "eh00\x20", "eh00\x18");
        QCOMPARE(printGraph(openBytes(shorter)), printGraph(openBytes(bytes)));
        VERIFY_CONTAINS(errorOf([&] { openBytes(replaced(bytes, "eh00\x20", "eh00\x10")); }), "extended header");
        VERIFY_CONTAINS(errorOf([&] { openBytes(replaced(bytes, "ET12", "ET13")); }), "the format ET13");
    }

    void neverReadsSegments()
    {
        const std::string expected = printGraph(openBytes(contentOf(sample("xnnpack.pte"))));
        std::filesystem::resize_file(scratchPath("program"), std::uintmax_t{5} << 30);
        QCOMPARE(printGraph(openProgram(scratchPath("program"))), expected);
    }

    void refusesWhatIsCutShort()
    {
        const std::string bytes = contentOf(sample("xnnpack.pte"));
        for (std::size_t size = 8; size < bytes.size(); size += 97)
            VERIFY_CONTAINS(errorOf([&] { openBytes(bytes.substr(0, size)); }), "cut short");
    }

    void whatSurvivesDamageIsAGraph()
    {
        const std::string good = contentOf(sample("enn-E9955.pte"));
        std::size_t refused = 0;
        for (std::size_t place = 8; place < good.size(); ++place) {
            std::string bytes = good;
            bytes[place] = static_cast<char>(bytes[place] ^ "\x01\x04\xff"[place % 3]);
            refused += errorOf([&] { openBytes(bytes).verify(); }) != "no error";
        }
        QVERIFY(refused > 0 && refused < good.size() - 8);
    }

    void refusesATinyFileThatStandsForAHugeOne()
    {
        // One method, whose chains are all the same one, whose instructions are all the same one.
        const auto program = [](std::uint32_t count) {
            Layout file;
            const std::size_t chains = file.table(file.vector(file.table({0}, 1), 1), 5);
            const std::size_t instructions = file.table(file.vector(chains, count), 2);
            file.table(file.vector(instructions, count), 2);
            return file.bytes;
        };
        QCOMPARE(openBytes(program(3)).nodeCount(), 10);
        VERIFY_CONTAINS(errorOf([&] { openBytes(program(30'000)); }), "does not verify");

        // Few enough tables for the verifier: many methods that are all the same one, with a long name.
        Layout file;
        file.vector(file.table(file.vector(file.table({0}, 1), 10'000), 0), 50'000);
        VERIFY_CONTAINS(errorOf([&] { openBytes(file.bytes); }), "describes too much");
    }

    void aLogIsNoProgram()
    {
        const std::string graph = printGraph(openProgram(sample("portable.pte")));
        QCOMPARE(openBytes("RESNET18\n" + graph).source->format, "text");
    }

    void saysWhatHoldsNoGraph()
    {
        using namespace std::string_literals;
        VERIFY_CONTAINS(errorOf([] { openBytes("\x44\0\0\0FT01FH01"s); }), "cut short");
        VERIFY_CONTAINS(errorOf([] { openBytes("\x0c\x09\0\0\x08\0\0\0ED00"s); }), "ETDump");
        VERIFY_CONTAINS(errorOf([] { openProgram(sourcePath("tests/data/specs/qnn-SM8650-fp16.bin")); }),
                        "a Qualcomm compile spec");
    }

    void aRecordIsASequenceOfGraphs()
    {
        const Timeline timeline = loadTimeline({sample("xnnpack.etrecord")}, {}, {});
        QCOMPARE(timeline.passes.size(), 1);
        QCOMPARE(timeline.passes[0].name, "edge_dialect_exported_program");
        VERIFY_CONTAINS(printGraph(timeline.initial), "torch.ops.aten.layer_norm.default");
        QCOMPARE(timeline.steps.size(), 5);
        const Program edge = timeline.last();
        QCOMPARE(edge.node(nodeNamed(edge, "aten_gelu_default")).operatorName(), "aten.gelu.default");
    }

    void neitherIsSavedAsAModel()
    {
        for (const char* name : {"portable.pte", "xnnpack.etrecord"})
            VERIFY_CONTAINS(errorOf([&] { saveProgram(openProgram(sample(name)), scratchPath("out.pt2")); }),
                            "cannot be saved as a .pt2");
        QVERIFY(!std::filesystem::exists(scratchPath("out.pt2")));
    }
};

QTEST_APPLESS_MAIN(TestPrograms)
#include "tst_programs.moc"
