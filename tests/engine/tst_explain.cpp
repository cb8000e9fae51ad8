// What recordings and lowered programs tell: verdicts, origins, the ranking and the order of the findings.

#include "engine/graph/history.h"
#include "engine/layout/layouter.h"
#include "engine/layout/lens.h"
#include "engine/load/load.h"
#include "engine/report/explanation_json.h"
#include "engine/report/extraction.h"
#include "engine/report/html.h"
#include "engine/report/ranking.h"
#include "engine/support/files.h"
#include "tests/support/models.h"

#include <QTest>

#include <algorithm>

using namespace passlens;
using namespace passlens::test;

namespace {

TimelinePtr opened(const std::filesystem::path& path, const std::string& model = {})
{
    return std::make_shared<const Timeline>(loadTimeline({path}, {}, {model}));
}

TimelinePtr fromText(const std::string& text)
{
    saveFile(scratchPath("graphs.txt"), text);
    return opened(scratchPath("graphs.txt"));
}

const TimelinePtr& miniLm()
{
    static const TimelinePtr timeline = opened(sourcePath("tests/data/lowerings/minilm-xnnpack.passlens"));
    return timeline;
}

/// Writes recordings from a few words.
class Recording {
public:
    /// Each call is "name operator input[,input] [origin [module]]". The input of the graph is x.
    Recording& stage(const std::string& name, const std::vector<std::string>& calls, const std::string& more = {})
    {
        std::vector<std::string> nodes{R"({"name": "x", "op": "placeholder", "target": "x", "type": "f32[4]"})"};
        std::vector<std::string> strings;
        std::string last;
        for (const std::string& call : calls) {
            std::vector<std::string_view> words = split(call, ' ');
            words.resize(5);
            const auto input = [](std::string_view each) { return fmt::format(R"({{"node": "{}"}})", each); };
            strings.push_back(fmt::format(R"("k,{0},Layer")", words[4]));
            nodes.push_back(fmt::format(
                R"({{"name": "{}", "op": "call_function", "target": "torch.ops.{}", "args": [{}], "type": "f32[4]", "modules": {}{}}})",
                last = words[0], words[1], joined(split(words[2], ','), ", ", input), m_strings++,
                words[3].empty() || words[3] == "-" ? "" : fmt::format(R"(, "origin": "{}")", words[3])));
        }
        nodes.push_back(fmt::format(R"({{"name": "output", "op": "output", "args": [[{{"node": "{}"}}]]}})", last));
        const std::string order = joined(nodes, ", ", [this](const std::string&) { return std::to_string(m_nodes++); });
        return line(fmt::format(
            R"({{"stage": "{}", "strings": [{}], "nodes": [{}], "graphs": [{{"name": "main", "nodes": [{}]}}]{}}})",
            name, joined(strings), joined(nodes), order, more));
    }
    Recording& line(const std::string& text)
    {
        m_text += text + "\n";
        return *this;
    }
    TimelinePtr timeline() const { return fromText(m_text); }

private:
    std::string m_text = "{\"passlens_recording\": 1}\n";
    int m_nodes = 0;
    int m_strings = 0;
};

std::string rulesOf(const Explanation& explanation)
{
    return joined(explanation.findings, " ", [](const Diagnosis& each) { return each.finding.rule; });
}

} // namespace

class TestExplain : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRecordingIsFreedWithItsTimeline()
    {
        TimelinePtr timeline = opened(sourcePath("tests/data/earlier/two-methods.passlens"));
        const std::weak_ptr<const Source> source = timeline->initial.source;
        timeline.reset();
        QVERIFY(source.expired());
        timeline = opened(sourcePath("tests/data/formats/killed-version-1.passlens"));
        const std::weak_ptr<const Source> unbuilt = timeline->initial.source;
        timeline.reset();
        QVERIFY(unbuilt.expired());
    }

    void aPoorQuantizationFailsTheAccuracyCheck()
    {
        for (const auto& [ratio, result] : {std::pair(10, Check::Result::Failed), {45, Check::Result::Passed}}) {
            const std::string accuracy =
                fmt::format(R"(, "accuracy": {{"error": 0.1, "exceeds": true, "sqnr": {{"a": {}}}}})", ratio);
            const Explanation explanation = explain(Recording()
                                                        .stage("export", {"a aten.relu.default x"})
                                                        .stage("convert_pt2e", {"a aten.relu.default x"}, accuracy)
                                                        .timeline());
            QVERIFY(std::ranges::find(explanation.checks, "accuracy", &Check::name)->result == result);
        }
    }

    void aCureThatFixHasTriedSaysSo()
    {
        const std::string text = contentOf(sourcePath("resources/samples/on-the-cpu.passlens"));
        QCOMPARE(explain(fromText(text)).findings.front().tried(), "");
        const std::string trial =
            R"({"trial": {"cures": [{"kind": "run-passes", "arguments": {"passes": ["for-xnnpack"]}}], "kept": false, "reason": "Slower."}})";
        QCOMPARE(explain(fromText(text + trial + "\n")).findings.front().tried(), "Tried and dropped. Slower.");
    }

    void countsTheCallsOfTheLoweredProgram()
    {
        const Explanation explanation = explain(miniLm());
        QCOMPARE(explanation.result().summary(), "23 partitions, 94 calls on the CPU");
        QCOMPARE(check(*miniLm(), checkOptionsFor("enn")).summary(), explanation.result().summary());
        for (const Finding& finding : check(miniLm()->last(), checkOptionsFor("static")).findings)
            QVERIFY(finding.message.find("memory.") == std::string::npos);
        const auto partitioner = std::ranges::find(miniLm()->passes, "XnnpackPartitioner", &PassRun::name);
        VERIFY_CONTAINS(partitioner->facts.note, "left 94 on the CPU");
    }

    void aPartitionHasOneNameEverywhere()
    {
        const Partition third = explain(miniLm()).result().delegation.partitions.at(2);
        const TimelinePtr track = opened(miniLm()->initial.source->path, "P3");
        QCOMPARE(track->initial.source->model, third.track);
        QVERIFY(!third.nodes.empty());
        const auto partitioner = std::ranges::find(miniLm()->passes, "XnnpackPartitioner", &PassRun::name);
        const Program partitioned = miniLm()->at(partitioner->end);
        for (const NodeId node : third.nodes)
            nodeNamed(track->initial, partitioned.node(node).name);
    }

    void anOldRecordingGetsItsOriginsFromSourceLines()
    {
        const Lineage& lineage = miniLm()->lineage[indexOf(lastNodeNamed(*miniLm(), "aten_mul_scalar"))];
        QCOMPARE(lineage.rootName, "scaled_dot_product_attention");
        QVERIFY(!lineage.isRecorded);
        QVERIFY(miniLm()->findings.empty());
    }

    void recordedOriginsOverruleStructure()
    {
        // By structure, the only relu would be the same node in both.
        const TimelinePtr timeline =
            Recording()
                .stage("export", {"a aten.relu.default x", "b aten.silu.default a"}, R"(, "root": true)")
                .stage("Pass", {"c aten.relu.default x b", "d aten.mul.Tensor c,c b"})
                .timeline();
        const Lineage& lineage = timeline->lineage[indexOf(lastNodeNamed(*timeline, "c"))];
        QVERIFY(lineage.rootName == "b" && lineage.isRecorded);
        QCOMPARE(counterparts(*timeline, timeline->model())[indexOf(lastNodeNamed(*timeline, "d"))],
                 nodeNamed(timeline->initial, "b"));
    }

    void whatLayersShareDoesNotJoinTheirSteps()
    {
        const auto model = [](const std::string& mask, const std::string& attention) {
            return std::vector<std::string>{
                "m aten." + mask + ".default x - mask", "a aten." + attention + ".default x,m - layers.0",
                "r aten.relu.default a - layers.0", "b aten." + attention + ".default r,m - layers.1"};
        };
        const TimelinePtr timeline =
            Recording().stage("export", model("neg", "maximum")).stage("Pass", model("abs", "minimum")).timeline();
        QCOMPARE(joined(timeline->steps, "; ", [](const Step& step) { return step.title; }),
                 "abs was inserted; maximum became minimum; maximum became minimum; neg was removed");
        for (std::size_t position = 0; position <= timeline->steps.size(); ++position)
            timeline->at(position).verify();
    }

    void operatorsThatSplitTheSamePlaceRankTogether()
    {
        const TimelinePtr timeline =
            Recording()
                .stage("export", {"t aten.tan.default x", "a aten.relu.default t", "s aten.sin.default a",
                                  "c aten.cos.default a", "b aten.add.Tensor s,c"})
                .line(
                    R"({"stage": "First", "verdicts": {"t": null, "a": "0", "s": null, "c": null, "b": "1"}, "refusals": {"s": "no sine"}})")
                .line(
                    R"({"stage": "Second", "verdicts": {"t": null, "s": null, "c": null}, "refusals": {"s": "wrong dtype"}})")
                .timeline();
        const Explanation explanation = explain(timeline);
        const std::vector<CpuOperator>& cpu = explanation.result().cpu;
        QCOMPARE(joined(cpu, " ", [](const CpuOperator& each) { return each.name; }),
                 "aten.sin.default aten.cos.default aten.tan.default");
        QCOMPARE(explanation.findings.at(0).finding.message,
                 "sin runs on the CPU: First: no sine; Second: wrong dtype. With this line and 1 other delegated, "
                 "there would be 1 partition fewer.");
        QCOMPARE(explanation.findings[0].remedy(), "passlens knows no cure.");
        QCOMPARE(cpu[0].refusals.at(0).reason, "First: no sine; Second: wrong dtype");
        VERIFY_CONTAINS(explanationJson(explanation).str(),
                        R"("operator": "cos.default", "reason": "No reason given")");
    }

    void withTimesTheSlowestRefusalComesFirst()
    {
        const Explanation explanation = explain(opened(sourcePath("resources/samples/slow.passlens")));
        const std::vector<RankedRefusal> rows = rankedRefusals(explanation.result().cpu);
        const auto timeOf = [](const RankedRefusal& row) { return row.refusal->milliseconds.value_or(0); };
        QVERIFY(timeOf(rows.front()) > timeOf(rows.back()));
        QVERIFY(std::ranges::is_sorted(rows, std::greater(), timeOf));
        QVERIFY(std::ranges::count(explanation.findings.front().nodes, rows.front().refusal->nodes.front()) == 1);
    }

    void aCauseComesBeforeItsSymptoms()
    {
        const auto finding = [](std::string_view rule, std::string_view severity) {
            return fmt::format(R"({{"rule": "{}", "severity": "{}", "origin": "a", "message": "{}"}})", rule, severity,
                               rule);
        };
        const TimelinePtr timeline =
            Recording()
                .stage("export", {"a aten.relu.default x"})
                .line(R"({"stage": "to_edge"})")
                .line(fmt::format(R"({{"stage": "run", "findings": [{}, {}, {}, {}]}})", finding("not-run", "note"),
                                  finding("runtime-mismatch", "error"), finding("buffer-start", "warning"),
                                  finding("runtime-failed", "error")))
                .timeline();
        QCOMPARE(rulesOf(explain(timeline)), "runtime-failed buffer-start runtime-mismatch not-delegated not-run");
    }

    void aFailureIsOnTheOperatorThatItNames()
    {
        const TimelinePtr timeline = opened(sourcePath("tests/data/lowerings/failed-lowering.passlens"));
        const Explanation explanation = explain(timeline);
        const Diagnosis& first = explanation.findings.at(0);
        QVERIFY(first.finding.rule == "pass-failed" && !explanation.methods.front().hasDelegation());
        QCOMPARE(first.source, "j4.py:46");
        VERIFY_CONTAINS(first.finding.message, "\nThere are a few things to try:\n");
    }

    void namesTrainingModeAndWhileLoops()
    {
        const auto rules = [](const std::string& call) {
            return rulesOf(explain(
                fromText("def forward(self, x: \"f32[4]\"):\na: \"f32[4]\" = torch.ops." + call + "\nreturn (a,)\n")));
        };
        QCOMPARE(rules("aten.dropout.default(x, 0.5, True)"), "training-mode");
        QCOMPARE(rules("aten.dropout.default(x, 0.5, False)") + rules("aten.dropout.default(x, 0.0, True)"), "");
        VERIFY_CONTAINS(rules("higher_order.while_loop(x)"), "while-loop");
    }

    void everyStageFoldsItsWeightsAndKeepsItsModules()
    {
        for (const PassRun& pass : miniLm()->passes) {
            if (pass.begin == pass.end || pass.facts.phase == PassFacts::Phase::Building)
                continue;
            const Outline outline(miniLm(), StepRange{pass.end, pass.end});
            QVERIFY(
                std::ranges::none_of(outline.order, [&](NodeId id) { return outline.program.node(id).isWeight(); }));
            for (const Group& group : std::span(outline.groups).subspan(1))
                QVERIFY2(group.end - group.begin > 1, group.title.c_str());
        }
    }

    void theLensColoursTheUsersOwnModel()
    {
        const Outline outline(miniLm(), StepRange());
        const CheckResult result = check(*miniLm(), {});
        const Lens lens(outline, miniLm()->at(0), result.delegation, {});
        const auto label = [&](std::string_view name) {
            const Place place = outline.entry(nodeNamed(miniLm()->initial, name)).place;
            return lens.label(place, place + 1);
        };
        QCOMPARE(label("layer_norm"), "CPU");
        QCOMPARE(label("linear"), "P2");
        VERIFY_CONTAINS(label("scaled_dot_product_attention"), " CPU");
    }

    void namesStayTextInTablesCommandsAndReports()
    {
        const Ranking ranking{{"Time", "Node"}, {{{{"2 ms", 2.0}, {"=cmd|\"x\""}}}}, "ms"};
        QCOMPARE(toCsv(ranking), "\"Time in ms\",\"Node\"\r\n2,\"'=cmd|\"\"x\"\"\"\r\n");
        const TimelinePtr timeline =
            Recording().stage("export", {"a'$(b)<i> aten.sort.default x"}).line(R"({"stage": "to_edge"})").timeline();
        QCOMPARE(extractionCommand(*timeline, timeline->initial.graph().nodes),
                 R"(python -m passlens extract model.pt2 'a'\''$(b)<i>' -o repro.pt2)");
        const std::string page = htmlReport(timeline, 0, "title");
        QVERIFY(page.find("<i>") == std::string::npos);
        QVERIFY(page.find("missing-kernel") < page.find("<svg")
                && page.find("<svg") < page.find("Operators on the CPU"));
    }
};

QTEST_APPLESS_MAIN(TestExplain)
#include "tst_explain.moc"
