#include "engine/formats/open.h"
#include "engine/graph/print.h"
#include "engine/passlens.h"
#include "engine/support/files.h"
#include "tests/support/models.h"

#include <QTest>

#include <fstream>

using namespace passlens;
using namespace passlens::test;
namespace fs = std::filesystem;

namespace {

const fs::path rotary = sourcePath("resources/samples/rotary.pt2");

fs::path withGraph(const std::string& json)
{
    return archiveOf("bad.pt2", "bad/models/model.json", json);
}

} // namespace

class TestFormats : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyVersionPrintsAndSavesUnchanged_data()
    {
        QTest::addColumn<QString>("file");
        for (const auto& entry : fs::directory_iterator(sourcePath("tests/data/formats"))) {
            if (entry.path().extension() == ".txt")
                QTest::newRow(entry.path().filename().c_str()) << QString(entry.path().c_str()).remove(".graph.txt");
        }
    }

    void everyVersionPrintsAndSavesUnchanged()
    {
        QFETCH(QString, file);
        const fs::path path = file.toStdString() + ".pt2";
        const Program program = openProgram(path);
        QCOMPARE(QString::fromStdString(printGraph(program)).trimmed(),
                 QString::fromStdString(contentOf(file.toStdString() + ".graph.txt")).trimmed());
        saveProgram(program, scratchPath("same.pt2"));
        QCOMPARE(graphJson(scratchPath("same.pt2")), graphJson(path));
    }

    void readsTheIntegerSchema()
    {
        const Program program = openProgram(sourcePath("tests/data/formats/torch-2.1-topk.pt2"));
        VERIFY_CONTAINS(printGraph(program), "clamp.default](args = (%add_1,), kwargs = {min: None, max: inf})");
        QCOMPARE(program.node(nodeNamed(program, "view")).value->text(), "f32[2*s0]");
        QCOMPARE(program.node(nodeNamed(program, "arg0_1")).input, Node::Input::Parameter);
        QCOMPARE(program.node(nodeNamed(program, "addmm")).origin.owner()->path, "lin");
        QCOMPARE(program.source->ranges.front().text(), "2 ≤ s0 < ∞");
    }

    void writesNewNodesInTheFilesOwnDialect()
    {
        saveProgram(runPasses(sourcePath("tests/data/formats/torch-2.3-topk.pt2"))->last(), scratchPath("old.pt2"));
        const std::string json = graphJson(scratchPath("old.pt2"));
        VERIFY_CONTAINS(json, "aten.arange.start_step");
        QCOMPARE(json.find("\"kind\""), std::string::npos);
    }

    void readsOriginsAndWeights()
    {
        const Program program = openProgram(rotary);
        const Node& linear = program.node(nodeNamed(program, "linear"));
        QCOMPARE(linear.origin.owner()->path, "q");
        QCOMPARE(linear.origin.sourceLine()->file, "arange.py");
        QCOMPARE(program.node(nodeNamed(program, "p_q_bias")).attribute, "q.bias");
    }

    void showsExpressionsAsPeopleWriteThem()
    {
        const auto text = [](const char* expression) { return Size{0, expression}.text(); };
        QCOMPARE(text("Add(Mul(Integer(2), Symbol('s0', positive=True)), Integer(-1))"), "2*s0 - 1");
        QCOMPARE(text("FloorDiv(Add(Symbol('s0'), Integer(1)), Mul(Integer(2), Symbol('u1')))"), "(s0 + 1)//(2*u1)");
        QCOMPARE(text("Max(Integer(1), Symbol('u0'))"), "Max(1, u0)");
        QCOMPARE(text("2*(s0 + 1)"), "2*(s0 + 1)");
    }

    void keepsFieldsThatItDoesNotKnow()
    {
        std::string json = replaced(graphJson(rotary), R"("target": "torch.ops.aten.outer.default")",
                                    R"("future": [1, {"a": 2}], "target": "torch.ops.aten.outer.default")");
        json = replaced(json, R"("name": "vec2")", R"("name": "vec2", "hint": 7)");
        saveProgram(runPasses(withGraph(replaced(json, R"("verifiers")", R"("novel": true, "verifiers")")))->last(),
                    scratchPath("out.pt2"));
        for (const char* field : {R"("future": [1, {"a": 2}])", R"("hint": 7)", R"("novel": true)"})
            VERIFY_CONTAINS(graphJson(scratchPath("out.pt2")), field);
    }

    void namesTheCauseOfBadFiles()
    {
        const std::string good = contentOf(rotary);
        const std::pair<std::string, const char*> cases[] = {
            {"", "empty"},
            {good.substr(0, good.size() / 2), "cut short"},
            {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
            {"\x08\x09\x12\x07pytorch", "ONNX"},
            {replaced(good, "aten.outer", "aten.inner"), "damaged"},
            {contentOf(sourcePath("tests/data/specs/E9955.eeto")), "compile spec"},
            {contentOf(archiveOf("a", "m/data/aotinductor/model/a.so", "x")), "AOTInductor"},
            {contentOf(archiveOf("a", "archive/data.pkl", "x")), "torch.save"},
            {contentOf(archiveOf("a", "model.pt2", good)), "Unpack it"},
            {"hello", "not a .pt2"},
        };
        for (const auto& [content, cause] : cases) {
            saveFile(scratchPath("bad.pt2"), content);
            const std::string message = errorOf([] { openProgram(scratchPath("bad.pt2")); });
            VERIFY_CONTAINS(message, "bad.pt2: ");
            VERIFY_CONTAINS(message, cause);
        }
        VERIFY_CONTAINS(errorOf([] { openProgram(scratchPath("absent.pt2")); }), "absent.pt2: there is no such file");
    }

    void namesTheCauseOfBadGraphs()
    {
        const std::string good = graphJson(rotary);
        const std::pair<std::string, const char*> cases[] = {
            {good.substr(0, good.size() / 2), "JSON is broken"},
            {good + "}", "JSON is broken"},
            {replaced(good, "false", "fals"), "JSON is broken"},
            {std::string(5000, '[') + std::string(5000, ']'), "nested more than 256"},
            {replaced(good, R"("nodes")", R"("nodez")"), R"(graph_module.graph has no field "nodes")"},
            {replaced(good, R"({"as_int": 16}, "kind")", R"({"as_int": "x"}, "kind")"),
             "nodes[0].inputs[1].arg.as_int should be"},
            {replaced(good, R"("arg": {"as_tensor": {"name": "arange"})", R"("arg": {"as_tensor": {"name": "lost"})"),
             "missing node 'lost'"},
            {replaced(good, "torch.ops.aten.outer.default", "_operator.getitem"), "is getitem"},
            {replaced(good, R"("major": 8)", R"("major": 99)"), "schema version 99.20 is unknown"},
        };
        for (const auto& [json, cause] : cases) {
            const fs::path path = withGraph(json);
            VERIFY_CONTAINS(errorOf([&] { openProgram(path); }), cause);
        }
    }

    void savesOverTheOpenFileAgainAndAgain()
    {
        const fs::path path = scratchPath("own.pt2");
        saveFile(path, contentOf(rotary));
        const TimelinePtr timeline = runPasses(path);
        for (const std::size_t position : {1, 0, 1}) {
            saveProgram(timeline->at(position), path);
            QCOMPARE(printGraph(openProgram(path)), printGraph(timeline->at(position)));
        }
    }

    void refusesWeightsThatChangeDuringTheSave()
    {
        const fs::path path = scratchPath("changing.pt2");
        const std::function<void()> changes[] = {[&] { std::fstream(path).seekp(1000) << "other weights"; },
                                                 [&] { fs::resize_file(path, 1000); }};
        for (const auto& change : changes) {
            saveFile(path, contentOf(rotary));
            saveFile(scratchPath("kept.pt2"), "earlier work");
            const Progress meddler([&](auto, auto) { change(); });
            VERIFY_CONTAINS(errorOf([&] {
                                const Program program = openProgram(path);
                                program.source->save(program, scratchPath("kept.pt2"), meddler);
                            }),
                            "changed while its weights were being copied");
            QCOMPARE(contentOf(scratchPath("kept.pt2")), "earlier work");
        }
    }

    void aPassUnpacksAPrintedTuple()
    {
        const TimelinePtr timeline =
            runPasses(sourcePath("tests/data/formats/no-grad-results.log"), {"inline-no-grad"});
        const std::string text = printGraph(timeline->last());
        VERIFY_CONTAINS(text, "detach.default](args = (%n,)");
        QCOMPARE(text.find("getitem"), std::string::npos);
    }

    void readsTextAsEditorsSaveIt()
    {
        const fs::path recording = sourcePath("tests/data/formats/killed-version-1.passlens");
        const fs::path listing = sourcePath("tests/data/arange/integer.after.txt");
        for (const auto& [start, path] : {std::pair("\xef\xbb\xbf", recording), {"RESNET18\n", listing}}) {
            saveFile(scratchPath("edited"), start + contentOf(path));
            QCOMPARE(printGraph(openProgram(scratchPath("edited"))), printGraph(openProgram(path)));
        }
        saveFile(scratchPath("edited"), "```json\n" + contentOf(recording));
        VERIFY_CONTAINS(errorOf([] { openProgram(scratchPath("edited")); }), "this recording has been edited");
    }

    void aFailedSaveLeavesTheOldFile()
    {
        const fs::path folder = scratchPath("failing");
        fs::create_directory(folder);
        saveFile(folder / "in.pt2", contentOf(rotary));
        saveFile(folder / "out.pt2", "earlier work");
        const Program program = openProgram(folder / "in.pt2");

        QVERIFY_THROWS_EXCEPTION(Cancelled, program.source->save(program, folder / "out.pt2",
                                                                 Progress([](auto, auto) { throw Cancelled(); })));
        saveFile(folder / "in.pt2", contentOf(sourcePath("resources/samples/quantized.pt2")));
        VERIFY_CONTAINS(errorOf([&] { saveProgram(program, folder / "out.pt2"); }), "changed since it was opened");
        QCOMPARE(contentOf(folder / "out.pt2"), "earlier work");
        QCOMPARE(std::distance(fs::directory_iterator(folder), {}), 2);
    }
};

QTEST_APPLESS_MAIN(TestFormats)
#include "tst_formats.moc"
