#include "widgets/core/checker.h"

namespace passlens {

Checker::Checker(Session& session)
    : m_session(session)
{
    restart();
    connect(&session, &Session::sceneChanged, this, [this](Session::Cause, const ScenePtr& previous) {
        const Scene& scene = *m_session.scene();
        if (!previous || previous->outline != scene.outline)
            restart();
        else if (previous->comparison->range() != scene.comparison->range())
            update();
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

void Checker::restart()
{
    m_worker.cancel();
    m_sides.fill(std::make_shared<const Checked>());
    Q_EMIT changed();
    update();
}

void Checker::update()
{
    if (!m_options.target || !m_session.scene())
        return;
    m_worker.start([this, scene = m_session.scene(), options = m_options,
                    known = m_sides](const Progress& progress) -> Worker::Delivery {
        const auto [from, to] = scene->comparison->range();
        // One step's after is the next step's before.
        const auto checked = [&](Side side, std::size_t position) {
            for (const std::shared_ptr<const Checked>& each : known) {
                if (each->position == position)
                    return each;
            }
            CheckResult result = check(scene->comparison->program(side), options, progress);
            PlacementMap placements(*scene->outline, result);
            return std::make_shared<const Checked>(position, std::move(result), std::move(placements));
        };
        const std::shared_ptr<const Checked> after = checked(Side::After, to);
        return [this, sides = Sides{from == to ? after : checked(Side::Before, from), after}] {
            m_sides = sides;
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
    if (std::ranges::count(pipeline.stages(), pass, &Pass::name) > 0 || std::ranges::count(pipeline.passes, pass) > 0)
        return m_session.showRange({0, m_session.stepCount()});
    pipeline.passes.push_back(pass);
    m_stepsBeforeCure = m_session.stepCount();
    m_session.document().setPipeline(pipeline);
}

} // namespace passlens
