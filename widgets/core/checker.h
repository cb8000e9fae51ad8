#pragma once

#include "engine/layout/lens.h"
#include "engine/report/ranking.h"
#include "widgets/core/session.h"

namespace passlens {

/// The chosen target, what it would do with the graph on each side of the current step, and the lens that shows
/// those verdicts or a metric. It works in the background.
class Checker : public QObject {
    Q_OBJECT

public:
    explicit Checker(Session& session);

    /// Without a target, nothing is checked.
    const CheckOptions& options() const { return m_options; }
    void setOptions(const CheckOptions& options);

    /// Empty until the first one has arrived, and for a moment that of the step before.
    const CheckResult& result(Side side = Side::After) const { return *m_shown.results[indexOf(side)]; }
    /// `metric` is a place in Timeline::metrics. Without one, the lens shows the verdicts, or what the pass in view
    /// measured.
    void setLens(std::optional<std::size_t> metric, Ranking::By by);
    /// The metric that the lens shows, or null.
    const Metric* metric() const { return m_shown.metric; }
    const Lens& lens(Side side) const { return m_shown.lenses[indexOf(side)]; }
    const Ranking& ranking() const { return m_shown.ranking; }
    Worker& worker() { return m_worker; }

    /// Whether the finding names a pass, and passes can run on what is open.
    bool canCure(const Finding& finding) const;
    /// Adds the pass to the document's, and shows what it did.
    void cure(const std::string& pass);

Q_SIGNALS:
    void changed();

private:
    struct Shown {
        std::array<std::optional<std::size_t>, 2> positions; ///< all three by side
        std::array<std::shared_ptr<const CheckResult>, 2> results;
        std::array<Lens, 2> lenses;
        const Metric* metric = nullptr;
        Ranking ranking;
    };

    void restart();
    void update();

    Session& m_session;
    CheckOptions m_options;
    std::optional<std::size_t> m_metric;
    Ranking::By m_by = Ranking::By::Node;
    Shown m_shown;
    std::optional<std::size_t> m_stepsBeforeCure;
    Worker m_worker;
};

} // namespace passlens
