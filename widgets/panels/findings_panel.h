#pragma once

#include "widgets/core/checker.h"
#include "widgets/core/table.h"

namespace passlens {

/// The findings of all steps' passes, and then the target's for the current step. Choosing one goes to its node, and
/// a click on a remedy runs it.
class FindingsPanel : public Table {
    Q_OBJECT

public:
    FindingsPanel(Session& session, Checker& checker);

Q_SIGNALS:
    void countChanged(int count);

private:
    void refresh();
    bool isFromPass(int row) const { return std::cmp_less(row, m_timeline->findings.size()); }
    const Finding& findingAt(int row) const;
    const Node& nodeAt(int row) const;
    QVariant cell(int row, int column, int role) const;
    void jump(const QModelIndex& index);

    Session& m_session;
    Checker& m_checker;
    TimelinePtr m_timeline;
};

} // namespace passlens
