// Statements that hold for any model. CTest fixes RapidCheck's seed.

#include "engine/formats/open.h"
#include "engine/graph/print.h"
#include "engine/layout/layouter.h"
#include "engine/passlens.h"
#include "tests/support/models.h"

#include <QTest>
#include <rapidcheck.h>

using namespace passlens;
using namespace passlens::test;

namespace {

std::filesystem::path anyModel()
{
    const auto choice = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint8_t>());
    return randomModel(*rc::gen::scale(2.5, rc::gen::container<std::vector<std::uint8_t>>(choice)));
}

TimelinePtr anyTimeline()
{
    const std::filesystem::path model = anyModel();
    return runPasses(
        model, {"replace-arange-args"},
        {*rc::gen::arbitrary<bool>() ? "replace-arange-args.keep-dtype=on" : "replace-arange-args.keep-dtype=off"});
}

std::size_t anyPosition(const Timeline& timeline)
{
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, timeline.steps.size() + 1));
}

/// The printed graph, with types and modules.
std::string describe(const Program& program)
{
    std::string text = printGraph(program);
    for (const NodeId id : program.graph().nodes) {
        const Node& node = program.node(id);
        text += node.value->text() + (node.origin.owner() ? node.origin.owner()->path : "") + "\n";
    }
    return text;
}

/// A file has a getitem for every result, read or not.
std::string withoutUnreadItems(const Program& program)
{
    Program copy = program;
    const std::vector<std::vector<NodeId>> users = program.users();
    std::erase_if(copy.graphs[0].nodes,
                  [&](NodeId id) { return program.node(id).calls(getItemTarget) && users[indexOf(id)].empty(); });
    return describe(copy);
}

void checkNothingOverlaps(const Scene& scene, Side side)
{
    std::vector<Rect> boxes;
    for (const Scene::Item& item : scene.items) {
        const Rect frame = scene.items[item.parent].rect;
        RC_ASSERT(frame.united(item.rect) == frame);
        if (item.isOpen || !item.sides.has(side))
            continue;
        const Rect box = item.box(side);
        RC_ASSERT(std::ranges::none_of(boxes, [&](const Rect& other) { return other.intersects(box); }));
        boxes.push_back(box);
    }
    for (const Scene::Wire& wire : scene.wires) {
        // A wire starts under its own source's card.
        const Rect source = scene.items[wire.source].box(side);
        const Curve& curve = wire.curve;
        const auto isCrossed = [&](const Rect& box) {
            return box != source
                   && (box.grown(-1).intersects({curve.x0, curve.y0, 0, curve.bend - curve.y0})
                       || box.grown(-1).intersects(Rect{curve.x0, curve.bend}.united({curve.x1, curve.y1})));
        };
        RC_ASSERT(!wire.sides.has(side) || std::ranges::none_of(boxes, isCrossed));
    }
}

/// Follows the wires of each edge from its source, piece by piece, to an arrow on its reader.
void checkEdgesAreUnbroken(const Scene& scene, Side side)
{
    for (const Scene::Edge& edge : scene.edges) {
        if (edge.isFar || !edge.sides.has(side))
            continue;
        const Rect from = scene.items[edge.from].box(side).grown(0.1);
        const Rect to = scene.items[edge.to].box(side).grown(0.1);
        std::vector<Rect> ends{from};
        bool arrives = false;
        for (std::size_t i = 0; i < ends.size(); ++i) {
            for (const Scene::Wire& wire : scene.wires) {
                const Curve& curve = wire.curve;
                if (wire.source != edge.from || !wire.sides.has(side) || !ends[i].contains(curve.x0, curve.y0))
                    continue;
                ends.push_back(Rect{curve.x1, curve.y1}.grown(0.1));
                arrives = arrives || (wire.hasArrow && to.contains(curve.x1, curve.y1));
            }
        }
        RC_ASSERT(arrives);
    }
}

} // namespace

class TestProperties : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void steppingBackRestoresTheGraph()
    {
        QVERIFY(rc::check([] {
            const TimelinePtr timeline = anyTimeline();
            Program program = timeline->last();
            for (std::size_t position = timeline->steps.size(); position-- > 0;) {
                for (const Edit& edit : timeline->steps[position].edits) {
                    RC_ASSERT(program.nodes[indexOf(edit.id)].get() == edit.after.get());
                    program.nodes[indexOf(edit.id)] = edit.before;
                }
                const Program earlier = timeline->at(position);
                earlier.verify();
                RC_ASSERT(std::ranges::equal(earlier.nodes, program.nodes));
            }
            RC_ASSERT(describe(timeline->at(0)) == describe(openProgram(timeline->initial.source->path)));
        }));
    }

    void savingAndReadingChangesNothing()
    {
        QVERIFY(rc::check([] {
            const TimelinePtr timeline = anyTimeline();
            const Program program = timeline->at(anyPosition(*timeline));
            saveProgram(program, scratchPath("first.pt2"));
            const Program again = openProgram(scratchPath("first.pt2"));
            RC_ASSERT(withoutUnreadItems(again) == withoutUnreadItems(program));
            saveProgram(again, scratchPath("second.pt2"));
            RC_ASSERT(contentOf(scratchPath("second.pt2")) == contentOf(scratchPath("first.pt2")));
        }));
    }

    void aDamagedGraphIsReadOrRefused()
    {
        const std::string good = graphJson(sourcePath("tests/data/arange/in-no-grad.pt2"));
        QVERIFY(rc::check([&] {
            std::string json = good;
            const auto place = rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, good.size() - 40));
            json.replace(*place, *rc::gen::inRange<std::size_t>(0, 40),
                         *rc::gen::element("", "0", "null", "[]", "{}", "\"", ","));
            const std::string message = errorOf([&] {
                saveProgram(runPasses(archiveOf("hurt.pt2", "m/models/model.json", json))->last(),
                            scratchPath("out.pt2"));
            });
            RC_ASSERT(message == "no error" || message.find("hurt.pt2: ") != std::string::npos);
        }));
    }

    void picturesAreTidy()
    {
        QVERIFY(rc::check([] {
            const TimelinePtr timeline = anyTimeline();
            const auto outline = std::make_shared<const Outline>(timeline);
            Folding folding(outline);
            for (std::size_t group = 0; group < outline->groups.size(); ++group)
                folding.setOpen(static_cast<GroupId>(group), *rc::gen::arbitrary<bool>());
            const std::size_t one = anyPosition(*timeline);
            const std::size_t other = anyPosition(*timeline);
            const ScenePtr scene = Layouter(outline).scene({std::min(one, other), std::max(one, other)}, folding,
                                                           *rc::gen::arbitrary<bool>());
            for (const Side side : {Side::Before, Side::After}) {
                checkNothingOverlaps(*scene, side);
                checkEdgesAreUnbroken(*scene, side);
            }
        }));
    }
};

QTEST_APPLESS_MAIN(TestProperties)
#include "tst_properties.moc"
