// What a stage tells besides its graph: its place in the lowering, its verdicts, metrics and findings.

#include "engine/diff/chain.h"

#include <algorithm>

namespace passlens {

void Chain::notePhase(const PassFacts& facts)
{
    using Phase = PassFacts::Phase;
    const std::size_t pass = m_timeline.passes.size();
    if (facts.phase == Phase::Export)
        m_exportPass = pass;
    if (facts.phase != Phase::Other || !facts.verdicts.empty())
        m_isLowering = facts.phase == Phase::Lowering || !facts.verdicts.empty();
    if (m_isLowering) {
        m_timeline.modelPass = m_exportPass;
        m_timeline.loweredPass = pass;
    }
}

void Chain::attachFacts(Stage& stage, PassRun& pass)
{
    const std::size_t index = m_timeline.passes.size();
    pass.facts = std::move(stage.facts);
    for (Verdict& verdict : pass.facts.verdicts)
        verdict.node = m_ids[indexOf(verdict.node)];
    for (const auto& [metrics, ids] : {std::pair(&stage.metrics, &m_ids), {&stage.modelMetrics, &m_exportIds}}) {
        for (Metric& metric : *metrics) {
            for (auto& [node, value] : metric.values)
                node = (*ids)[indexOf(node)];
            metric.pass = metric.pass ? std::optional(index) : std::nullopt;
            // Each partition of a model adds its own part.
            if (const auto same = std::ranges::find(m_timeline.metrics, metric.name, &Metric::name);
                same != m_timeline.metrics.end() && stage.isOfPartition)
                same->values.insert(same->values.end(), metric.values.begin(), metric.values.end());
            else
                m_timeline.metrics.push_back(std::move(metric));
        }
    }
    for (Finding& finding : stage.modelFindings) {
        finding.node = m_exportIds[indexOf(finding.node)];
        finding.position = m_exportPass && *m_exportPass < index ? m_timeline.passes[*m_exportPass].end
                           : m_exportPass                        ? pass.end
                                                                 : 0;
        finding.pass = index;
        m_timeline.findings.push_back(std::move(finding));
    }
    for (Finding& finding : stage.findings)
        finding.node = m_ids[indexOf(finding.node)];
    placeFindings(std::move(stage.findings), pass);
}

void Chain::placeFindings(std::vector<Finding> findings, PassRun& pass)
{
    // A pass that threw, tagged nodes or changed only weights has no edits, and still needs a step to be shown at.
    if (pass.begin == pass.end && (!pass.facts.verdicts.empty() || !findings.empty())) {
        const Finding* first = findings.empty() ? nullptr : &findings.front();
        m_timeline.steps.push_back({.pass = m_timeline.passes.size(),
                                    .subject = first ? first->node : pass.facts.verdicts.front().node,
                                    .reason = first ? first->message : pass.facts.note,
                                    .title = first ? first->rule : "verdicts"});
        ++pass.end;
    }
    for (Finding& finding : findings) {
        // A finding is shown at the step that touches its node, and that step is about the node from then on.
        const auto steps = std::span(m_timeline.steps).subspan(pass.begin);
        const auto own = std::ranges::find_if(
            steps, [&](const Step& step) { return std::ranges::count(step.edits, finding.node, &Edit::id) > 0; });
        Step& step = own == steps.end() ? steps.back() : *own;
        if (own != steps.end() || &finding == &findings.front())
            step.subject = finding.node;
        finding.position = &step - m_timeline.steps.data() + 1;
        finding.pass = m_timeline.passes.size();
        m_timeline.findings.push_back(std::move(finding));
    }
}

} // namespace passlens
