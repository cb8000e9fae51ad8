#pragma once

#include "engine/layout/placement_map.h"
#include "widgets/core/session.h"

namespace passlens {

/// The chosen target, and what it would do with the graph on each side of the current step. It works in the background.
class Checker : public QObject {
    Q_OBJECT

public:
    explicit Checker(Session& session);

    /// Without a target, nothing is checked.
    const CheckOptions& options() const { return m_options; }
    void setOptions(const CheckOptions& options);

    /// Empty until the first one has arrived, and for a moment that of the step before.
    const CheckResult& result(Side side = Side::After) const { return m_sides[indexOf(side)]->result; }
    const PlacementMap& placements(Side side) const { return m_sides[indexOf(side)]->placements; }
    Worker& worker() { return m_worker; }

    /// Whether the finding names a pass, and passes can run on what is open.
    bool canCure(const Finding& finding) const;
    /// Adds the pass to the document's, and shows what it did.
    void cure(const std::string& pass);

Q_SIGNALS:
    void changed();

private:
    struct Checked {
        std::optional<std::size_t> position;
        CheckResult result;
        PlacementMap placements;
    };
    using Sides = std::array<std::shared_ptr<const Checked>, 2>;

    void restart();
    void update();

    Session& m_session;
    CheckOptions m_options;
    Sides m_sides;
    std::optional<std::size_t> m_stepsBeforeCure;
    Worker m_worker;
};

} // namespace passlens
