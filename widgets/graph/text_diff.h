#pragma once

#include "widgets/core/session.h"
#include "widgets/core/table.h"

namespace passlens {

/// The session's step as a diff of the printed graph. Its current line and the session's selection follow each other.
class TextDiff : public Table {
    Q_OBJECT

public:
    explicit TextDiff(Session& session);

protected:
    void showEvent(QShowEvent* event) override;
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    struct Line {
        std::optional<NodeId> node; ///< without one, the heading of `graph`
        GraphId graph = GraphId::Top;
        Mark mark = Mark::None;
        std::size_t userCount = 0;
    };

    QVariant cell(int row, int column, int role) const;
    void refresh();
    void listLines();

    Session& m_session;
    std::shared_ptr<const Comparison> m_comparison; ///< that the lines are of
    std::vector<Line> m_lines;
    bool m_isFollowing = false; ///< the current line is being set from the session
};

} // namespace passlens
