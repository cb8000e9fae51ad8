#pragma once

#include "widgets/core/checker.h"
#include "widgets/core/table.h"

class QComboBox;
class QLabel;

namespace passlens {

/// The target's partitions, and the operators that it leaves on the CPU, the costliest first. Each click on one goes
/// to the next node that it comes from.
class CpuPanel : public QWidget {
    Q_OBJECT

public:
    CpuPanel(Session& session, Checker& checker);

private:
    void refresh();
    QVariant cell(int row, int column, int role) const;
    void jump(const QModelIndex& index);

    Session& m_session;
    Checker& m_checker;
    QLabel* m_summary;
    QComboBox* m_release;
    Table* m_table;
    QLabel* m_caveat;
};

} // namespace passlens
