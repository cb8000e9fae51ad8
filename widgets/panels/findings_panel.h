#pragma once

#include "widgets/core/session.h"
#include "widgets/core/table.h"

namespace passlens {

/// The findings of all steps. Choosing one goes to its step and its node.
class FindingsPanel : public Table {
    Q_OBJECT

public:
    explicit FindingsPanel(Session& session);

Q_SIGNALS:
    void countChanged(int count);

private:
    QVariant cell(int row, int column, int role) const;
    void jump(const QModelIndex& index);

    Session& m_session;
    TimelinePtr m_timeline;
};

} // namespace passlens
