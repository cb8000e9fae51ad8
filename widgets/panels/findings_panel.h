#pragma once

#include "widgets/core/checker.h"

#include <QTextBrowser>

namespace passlens {

/// The findings in full, the worst first. A click on one goes to its node, and a click on a cure runs it.
class FindingsPanel : public QTextBrowser {
    Q_OBJECT

public:
    /// An overview starts with the figures of the outcome, each of which leads to its lens.
    FindingsPanel(Session& session, Checker& checker, bool isOverview);

Q_SIGNALS:
    void realVerdictsRequested();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void follow(const QUrl& link);

    Session& m_session;
    Checker& m_checker;
    bool m_isOverview;
    QString m_page;
};

} // namespace passlens
