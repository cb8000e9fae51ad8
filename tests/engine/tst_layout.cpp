#include "engine/graph/search.h"
#include "engine/layout/draw.h"
#include "engine/layout/layouter.h"
#include "engine/support/text.h"
#include "tests/support/models.h"

#include <QTest>

using namespace passlens;
using namespace passlens::test;

namespace {

struct Laid {
    explicit Laid(TimelinePtr source)
        : timeline(std::move(source))
    {
    }

    TimelinePtr timeline;
    OutlinePtr outline = std::make_shared<const Outline>(timeline);
    Folding folding{outline};
    Layouter layouter{outline};

    NodeId node(std::string_view name) const { return nodeNamed(timeline->everything, name); }
};

/// All the text that is drawn of the after side, as "|one|two|".
std::string textOf(const Scene& scene, double zoom = 1)
{
    const DrawList list = draw(scene, {.area = scene.bounds(), .zoom = zoom});
    return "|" + joined(list.texts, "|", [](const DrawList::Text& text) { return text.text; }) + "|";
}

} // namespace

class TestLayout : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void showsRepeatsOnceAndCountsTheirChanges()
    {
        Laid laid(runPasses(layeredModel(40)));
        const std::string text = textOf(*laid.layouter.scene({}, laid.folding));
        VERIFY_CONTAINS(text, "|▸ layers.0 … layers.39|Block ×40|280 nodes|40 changes|");
    }

    void aStepOpensJustItsOwnGroups()
    {
        Laid laid(runPasses(layeredModel(40)));
        for (const std::size_t step : {5, 30}) {
            laid.folding.reveal(Folding::nodesOf(laid.timeline->steps[step]));
            const ScenePtr scene = laid.layouter.scene({step, step + 1}, laid.folding);
            QCOMPARE(scene->itemOf(laid.timeline->steps[step].subject)->mark, Mark::Removed);
            QCOMPARE(std::ranges::count(scene->items, true, &Scene::Item::isOpen), 4); // root, repeat, layer, attention
        }
    }

    void aReplacementTakesThePlaceOfTheOldNode()
    {
        Laid laid(runPasses(sourcePath("resources/samples/rotary.pt2")));
        const ScenePtr scene = laid.layouter.scene({0, 1}, laid.folding);
        const Rect removed = scene->itemOf(laid.node("arange_1"))->box(Side::Before);
        const Rect added = scene->itemOf(laid.node("arange_start_step"))->box(Side::After);
        QCOMPARE(added.centerX(), removed.centerX());
        QCOMPARE(added.y, removed.y);
        VERIFY_CONTAINS(textOf(*scene), "|linear|weight|f32[16, 16]|bias|f32[16]|");
    }

    void equalLayersShareOneLayout()
    {
        const auto layouts = [](int layers) {
            Laid laid(runPasses(layeredModel(layers)));
            laid.folding.setAllOpen(true);
            laid.layouter.scene({}, laid.folding);
            return laid.layouter.graphviz().layoutCount();
        };
        QCOMPARE(layouts(90), layouts(30));
    }

    void aTableThatEveryLayerReadsBecomesStubs()
    {
        Laid laid(runPasses(layeredModel(40)));
        laid.folding.setAllOpen(true);
        const ScenePtr scene = laid.layouter.scene({}, laid.folding);
        VERIFY_CONTAINS(textOf(*scene), "|↑ cos_2|");
        const auto dashed = [&](const Scene::Item* selected) {
            return std::ranges::count(draw(*scene, {.area = scene->bounds(), .selected = selected}).lines, true,
                                      &DrawList::Line::isDashed);
        };
        QCOMPARE(dashed(nullptr), 0);
        QCOMPARE(dashed(scene->itemOf(laid.node("cos_2"))), 38);
    }

    void aLongFlatGraphIsCutIntoRuns()
    {
        ModelBuilder model;
        std::string last = "x";
        for (int i = 0; i < 100'000; ++i)
            last = model.call("neg.default", {last});
        Laid laid(runPasses(model.save("chain.pt2", {last}), {}));
        QVERIFY(
            std::ranges::all_of(laid.outline->groups, [](const Group& group) { return group.members.size() <= 100; }));
        laid.folding.setAllOpen(true);
        const ScenePtr scene = laid.layouter.scene({}, laid.folding);
        QCOMPARE(scene->edges.size(), 100'001U);
        QVERIFY(draw(*scene, {.area = scene->bounds(), .zoom = 1000 / scene->bounds().height}).boxes.size() < 1000);
    }

    void changesOnlyKeepsNeighbours()
    {
        Laid laid(runPasses(sourcePath("resources/samples/rotary.pt2")));
        const ScenePtr scene = laid.layouter.scene({0, 1}, laid.folding, true);
        QVERIFY(scene->itemOf(laid.node("outer")));
        QVERIFY(!scene->itemOf(laid.node("linear")));
    }

    void quantizationFoldsOntoEdges()
    {
        const std::filesystem::path sample = sourcePath("resources/samples/quantized.pt2");
        Laid laid(runPasses(sample, {}));
        const std::string text = textOf(*laid.layouter.scene({}, laid.folding));
        VERIFY_CONTAINS(text, "|i8 scale 0.0228 zp -14|");
        QCOMPARE(text.find("|dequantize"), std::string::npos);
        QCOMPARE(text.find("|float|"), std::string::npos);

        const std::string json = replaced(graphJson(sample), "aten.relu.default", "aten.erf.default");
        Laid broken(runPasses(archiveOf("float.pt2", "m/models/model.json", json), {}));
        VERIFY_CONTAINS(textOf(*broken.layouter.scene({}, broken.folding)), "|erf|float|");
        QVERIFY(!broken.outline->entry(broken.node("linear")).isLeftInFloat);
    }

    void detailFallsWithTheZoom()
    {
        Laid laid(runPasses(sourcePath("resources/samples/rotary.pt2")));
        const ScenePtr scene = laid.layouter.scene({}, laid.folding);
        VERIFY_CONTAINS(textOf(*scene, 0.4), "|linear|");
        QCOMPARE(textOf(*scene, 0.4).find("f32"), std::string::npos);
        QCOMPARE(textOf(*scene, 0.1), "||");
    }

    void search_data()
    {
        QTest::addColumn<QString>("query");
        QTest::addColumn<QString>("names");
        QTest::newRow("exact name first") << "%mul_1" << "mul_1";
        QTest::newRow("operator") << "aten.slice" << "slice_1 slice_2";
        QTest::newRow("dtype and shape") << "Float32 [6, 8]" << "outer";
        QTest::newRow("module") << "linear q" << "linear";
        QTest::newRow("either side") << "arange" << "arange arange_start_step arange_1";
        QTest::newRow("fx error") << "While executing %cat_1 : [num_users=1] = "
                                     "call_function[target=torch.ops.aten.cat.default](args = ([%neg, %slice_2], -1)"
                                  << "cat_1 neg slice_2";
        QTest::newRow("quoted") << "RuntimeError: cannot add a bias to node 'outer'" << "outer";
        QTest::newRow("operator in an error") << "Missing out variants: {'aten::sin'}" << "sin";
        QTest::newRow("nothing") << "conv2d" << "";
    }

    void search()
    {
        QFETCH(QString, query);
        QFETCH(QString, names);
        const TimelinePtr timeline = runPasses(sourcePath("resources/samples/rotary.pt2"));
        const std::vector<NodeId> found = SearchIndex(Comparison(timeline, {0, 1})).find(query.toStdString());
        QCOMPARE(joined(found, " ", [&](NodeId id) { return timeline->everything.node(id).name; }).c_str(), names);
    }
};

QTEST_APPLESS_MAIN(TestLayout)
#include "tst_layout.moc"
