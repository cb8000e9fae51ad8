#pragma once

#include "widgets/core/session.h"

#include <QTextBrowser>

namespace passlens {

/// Everything about the selected node or group, or about the model if nothing is selected. Names of nodes are links.
class Inspector : public QTextBrowser {
    Q_OBJECT

public:
    explicit Inspector(Session& session);

private:
    void refresh();

    Session& m_session;
    QString m_page;
};

} // namespace passlens
