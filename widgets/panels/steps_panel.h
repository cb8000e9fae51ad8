#pragma once

#include "widgets/core/session.h"
#include "widgets/panels/steps_model.h"

#include <QTreeView>

namespace passlens {

/// The timeline. Its current row and the session's step follow each other; a pass's row shows all its steps at once.
class StepsPanel : public QTreeView {
    Q_OBJECT

public:
    explicit StepsPanel(Session& session);

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void unfoldPasses(const QModelIndex& parent);
    void follow();

    Session& m_session;
    StepsModel* m_model;
    bool m_isFollowing = false;
};

} // namespace passlens
