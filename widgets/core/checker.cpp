#include "widgets/core/checker.h"
#include "engine/checks/real_verdicts.h"

namespace passlens {

Checker::Checker(Session& session)
    : m_session(session)
{
    restart();
    connect(&session, &Session::sceneChanged, this, [this](Session::Cause, const ScenePtr& previous) {
        const Scene& scene = *m_session.scene();
        if (!previous || previous->outline != scene.outline) {
            m_metric.reset();
            restart();
        } else if (previous->comparison->range() != scene.comparison->range()) {
            update();
        }
    });
    connect(&session.document(), &Document::changed, this, [this](Document::Change change) {
        const std::optional<std::size_t> from = std::exchange(m_stepsBeforeCure, std::nullopt);
        if (from && change == Document::Change::Passes)
            m_session.showRange({*from < m_session.stepCount() ? *from : 0, m_session.stepCount()});
    });
}

void Checker::setOptions(const CheckOptions& options)
{
    if (std::exchange(m_options, options) != options)
        restart();
}

void Checker::setLens(std::optional<std::size_t> metric, Ranking::By by)
{
    m_metric = metric;
    m_by = by;
    update();
}

void Checker::restart()
{
    m_worker.cancel();
    m_shown = {};
    m_shown.results.fill(std::make_shared<const CheckResult>());
    Q_EMIT changed();
    update();
}

void Checker::update()
{
    if (!m_session.scene())
        return;
    m_worker.start([this, scene = m_session.scene(), options = m_options, positions = m_shown.positions,
                    known = m_shown.results, chosen = m_metric,
                    by = m_by](const Progress& progress) -> Worker::Delivery {
        const Timeline& timeline = scene->comparison->timeline();
        const StepRange range = scene->comparison->range();
        Shown shown{{range.from, range.to}};
        shown.metric = chosen ? &timeline.metrics[*chosen] : options.target ? nullptr : metricOfPass(timeline, range);
        for (const Side side : {Side::After, Side::Before}) {
            auto& result = shown.results[indexOf(side)];
            // One step's after is the next step's before.
            if (const auto* same = std::ranges::find(positions, shown.positions[indexOf(side)]);
                same != positions.end())
                result = known[same - positions.begin()];
            else if (side == Side::Before && range.from == range.to)
                result = shown.results.back();
            else
                result = std::make_shared<const CheckResult>(
                    options.target ? check(scene->comparison->program(side), options, progress)
                                   : CheckResult{recordedDelegation(timeline).value_or(Delegation())});
            shown.lenses[indexOf(side)] = shown.metric ? Lens(*scene->outline, *shown.metric)
                                                       : Lens(*scene->outline, result->delegation, result->findings);
        }
        shown.ranking =
            shown.metric ? rankingOf(*shown.metric, timeline.everything, by) : rankingOf(*shown.results.back());
        return [this, shown = std::move(shown)] {
            m_shown = shown;
            Q_EMIT changed();
        };
    });
}

bool Checker::canCure(const Finding& finding) const
{
    return !finding.remedyPass.empty() && !m_session.timeline().isComparison;
}

void Checker::cure(const std::string& pass)
{
    Pipeline pipeline = m_session.document().pipeline();
    if (std::ranges::count(pipeline.expanded(), pass, &Pass::name) > 0 || std::ranges::count(pipeline.passes, pass) > 0)
        return m_session.showRange({0, m_session.stepCount()});
    pipeline.passes.push_back(pass);
    m_stepsBeforeCure = m_session.stepCount();
    m_session.document().setPipeline(pipeline);
}

} // namespace passlens
