#include "widgets/core/checker.h"

#include "engine/graph/costs.h"
#include "engine/graph/history.h"

namespace passlens {
namespace {

Checker::Notes notesOn(const Delegation& delegation, const std::vector<std::optional<NodeId>>& standIns)
{
    Checker::Notes notes;
    const auto add = [&](NodeId node, std::string text) {
        if (standIns[indexOf(node)])
            notes.emplace_back(*standIns[indexOf(node)], std::move(text));
    };
    for (const Verdict& verdict : delegation.verdicts) {
        if (verdict.operatorName != "getitem" && delegation.hasPartitioner)
            add(verdict.node, verdict.partition > 0 ? partitionName(verdict.partition)
                                                    : "CPU " + verdict.operatorName + " " + verdict.reason);
    }
    for (const Partition& partition : delegation.partitions) {
        for (const NodeId node : partition.nodes)
            add(node, partitionName(&partition - delegation.partitions.data() + 1) + " " + partition.backend);
    }
    return notes;
}

/// Those of the rules, and those that the passes or the recorder made.
std::vector<Finding> findingsOf(const Explanation& explanation, const Timeline& timeline)
{
    std::vector<Finding> all = explanation.result().findings;
    all.insert(all.end(), timeline.findings.begin(), timeline.findings.end());
    return all;
}

const Metric* chosenMetric(const Timeline& timeline, const Checker::Choice& choice)
{
    const bool isAtPlace =
        choice.place < timeline.metrics.size() && timeline.metrics[choice.place].name == choice.metric;
    return isAtPlace ? &timeline.metrics[choice.place] : findMetric(timeline, choice.metric);
}

} // namespace

Checker::Checker(Session& session)
    : m_session(session)
{
    restart();
    connect(&session, &Session::sceneChanged, this, [this](Session::Cause, const ScenePtr& previous) {
        const Scene& scene = *m_session.scene();
        if (!previous || previous->outline->timeline != scene.outline->timeline) {
            restart();
        } else if (previous->comparison->range() != scene.comparison->range() || previous->outline != scene.outline) {
            if (previous->outline != scene.outline) // the lenses go by its places
                m_shown.lenses = {};
            update();
        }
    });
    connect(&session.document(), &Document::changed, this, [this](Document::Change change) {
        const std::optional<std::size_t> from = std::exchange(m_stepsBeforeCure, std::nullopt);
        if (from && (change == Document::Change::Passes || m_session.document().isPreview()))
            m_session.showRange({*from < m_session.stepCount() ? *from : 0, m_session.stepCount()});
        if (change != Document::Change::Entered)
            m_outcome.reset();
        if (change == Document::Change::Opened)
            m_choice = {.by = m_choice.by};
    });
}

void Checker::setOptions(const CheckOptions& options)
{
    if (std::exchange(m_options, options) == options)
        return;
    m_outcome.reset();
    restart();
}

void Checker::setChoice(const Choice& choice)
{
    if (choice == m_choice)
        return;
    Q_EMIT m_session.document().aboutToJump();
    m_choice = choice;
    update();
}

void Checker::setLens(std::string_view metric, std::size_t place)
{
    setChoice({true, std::string(metric), place, m_choice.by});
}

void Checker::nextLens()
{
    const std::vector<Metric>& metrics = m_session.timeline().metrics;
    const Metric* present = m_choice.isMade ? chosenMetric(m_session.timeline(), m_choice) : metric();
    const std::size_t next = present ? present - metrics.data() + 1 : 0;
    setLens(next < metrics.size() ? metrics[next].name : "", next);
}

void Checker::restart()
{
    m_worker.cancel();
    m_shown = {};
    m_shown.explanations.fill(std::make_shared<const Explanation>());
    const Document& document = m_session.document();
    m_overview = document.isPreview() ? nullptr : m_outcome;
    if (m_outcome && m_outcome->methods.front().timeline == m_session.scene()->outline->timeline) {
        m_shown.positions.fill(0);
        m_shown.explanations.fill(m_outcome);
    } else if (document.isComparing()) { // the Comparer explains both files
        m_shown.positions.fill(0);
    }
    Q_EMIT changed();
    update();
}

Checker::Shown Checker::look(const Scene& scene, const CheckOptions& options, const Choice& choice, const Shown& known,
                             const Progress& progress)
{
    const Comparison& comparison = *scene.comparison;
    const Timeline& timeline = comparison.timeline();
    const StepRange range = comparison.range();
    // A prediction is about one step. The real outcome is the same at all of them.
    const bool isByStep = options.target && !timeline.initial.source->holdsInstructions;
    Shown shown{{isByStep ? range.from : 0, isByStep ? range.to : 0}};
    for (const Side side : {Side::After, Side::Before}) {
        ExplanationPtr& explanation = shown.explanations[indexOf(side)];
        const Program& program = comparison.program(side);
        // One step's after is the next step's before.
        if (const auto* same = std::ranges::find(known.positions, shown.positions[indexOf(side)]);
            same != known.positions.end())
            explanation = known.explanations[same - known.positions.begin()];
        else if (side == Side::Before && shown.positions.front() == shown.positions.back())
            explanation = shown.explanations.back();
        else
            explanation = std::make_shared<const Explanation>(explain(
                scene.outline->timeline, options, progress, isByStep ? shown.positions[indexOf(side)] : std::nullopt));
        if (side == Side::After && choice.isMade)
            shown.metric = chosenMetric(timeline, choice);
        else if (side == Side::After && !options.target && range.from < range.to)
            shown.metric = metricOfPass(timeline, range);
        else if (side == Side::After && !options.target && !explanation->findings.empty())
            shown.metric = findMetric(timeline, explanation->findings.front().lens());
        if (side == Side::Before && !comparison.hasEdits())
            continue;
        if (shown.metric)
            shown.lenses[indexOf(side)] = {*scene.outline, program, *shown.metric};
        else if (choice.isMade || options.target || !comparison.hasEdits())
            shown.lenses[indexOf(side)] = {*scene.outline, program, explanation->result().delegation,
                                           findingsOf(*explanation, timeline)};
    }
    const CheckResult& result = shown.explanations.back()->result();
    shown.standIns = counterparts(timeline, comparison.program(Side::After));
    shown.notes = std::make_shared<const Notes>(notesOn(result.delegation, shown.standIns));
    shown.ranking = shown.metric ? rankingOf(*shown.metric, timeline, choice.by) : rankingOf(result);
    return shown;
}

void Checker::update()
{
    if (!m_session.scene())
        return;
    m_worker.start(
        [this, scene = m_session.scene(), options = m_session.document().isComparing() ? CheckOptions() : m_options,
         choice = m_choice,
         known = Shown{m_shown.positions, m_shown.explanations}](const Progress& progress) -> Worker::Delivery {
            return [this, shown = look(*scene, options, choice, known, progress)] {
                m_shown = shown;
                const Document& document = m_session.document();
                const ExplanationPtr& explanation = shown.explanations.back();
                if (document.part() == document.whole()) {
                    m_overview.reset();
                    const bool holds = !m_options.target && !explanation->methods.empty();
                    m_outcome = holds ? explanation : nullptr;
                }
                Q_EMIT changed();
            };
        });
}

bool Checker::hidesRealVerdicts() const
{
    return m_options.target && m_session.scene() && m_session.timeline().loweredPass
           && result().delegation.basis == Delegation::Basis::Predicted;
}

bool Checker::standsFor(NodeId shown, NodeId node) const
{
    return shown == node || (indexOf(node) < m_shown.standIns.size() && m_shown.standIns[indexOf(node)] == shown);
}

std::vector<std::size_t> Checker::partitionsOf(NodeId shown) const
{
    std::set<std::size_t> numbers;
    const Delegation& delegation = result().delegation;
    for (const Verdict& verdict : delegation.verdicts) {
        if (verdict.partition > 0 && verdict.operatorName != "getitem" && standsFor(shown, verdict.node))
            numbers.insert(verdict.partition);
    }
    for (const Partition& partition : delegation.partitions) {
        if (std::ranges::any_of(partition.nodes, [&](NodeId node) { return standsFor(shown, node); }))
            numbers.insert(&partition - delegation.partitions.data() + 1);
    }
    return {numbers.begin(), numbers.end()};
}

std::optional<Document::Part> Checker::entrance(NodeId shown) const
{
    const std::vector<std::size_t> numbers = partitionsOf(shown);
    const Delegation& delegation = result().delegation;
    if (numbers.empty() || delegation.basis == Delegation::Basis::Predicted
        || numbers.front() > delegation.partitions.size())
        return {};
    const std::size_t place = numbers.front() - 1;
    if (!delegation.partitions[place].track.empty())
        return Document::Part{delegation.partitions[place].track};
    const Timeline& timeline = m_session.timeline();
    if (timeline.costs && place < timeline.costs->delegates.size() && timeline.costs->delegates[place].canOpen)
        return Document::Part{timeline.initial.source->model, timeline.costs->delegates[place].name};
    return {};
}

bool Checker::canEnter(NodeId shown) const
{
    return entrance(shown).has_value();
}

void Checker::enterPartition(NodeId shown)
{
    if (const auto way = entrance(shown))
        m_session.document().enter(*way);
}

bool Checker::canCure(const Finding& finding) const
{
    const Timeline& file = *m_session.document().file();
    return finding.cure && !finding.cure->passes().empty()
           && (file.isComparison ? showsOutcome(file) : !file.initial.source->holdsInstructions);
}

void Checker::cure(const std::vector<std::string>& passes)
{
    Document& document = m_session.document();
    const bool isPreview = document.file()->isComparison;
    Pipeline pipeline = isPreview ? Pipeline{document.part().preview} : document.pipeline();
    const std::size_t known = pipeline.passes.size();
    for (const std::string& pass : passes) {
        if (std::ranges::count(pipeline.expanded(), pass, &Pass::name) + std::ranges::count(pipeline.passes, pass) == 0)
            pipeline.passes.push_back(pass);
    }
    Q_EMIT curing();
    if (pipeline.passes.size() == known)
        return m_session.showRange({0, m_session.stepCount()});
    m_stepsBeforeCure = known == 0 ? 0 : m_session.stepCount();
    isPreview ? document.enter({.model = document.whole().model, .preview = pipeline.passes})
              : document.setPipeline(pipeline);
}

} // namespace passlens
