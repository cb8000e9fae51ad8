#pragma once

#include "widgets/graph/graph_view.h"

class QLabel;
class QStackedLayout;

namespace passlens {

/// The middle of the window: a breadcrumb over the before and after panes and the minimap, or over the text view.
/// Where no node changes, there is one pane.
class GraphPanes : public QWidget {
    Q_OBJECT

public:
    GraphPanes(Session& session, const Finder& finder, Checker& checker);

    Camera& camera() { return m_camera; }
    GraphView& view(Side side) const { return *m_panes[indexOf(side)].view; }
    void setTextShown(bool isShown);

private:
    struct Pane {
        QWidget* frame;
        QLabel* caption;
        GraphView* view;
    };

    Pane makePane(Side side, const Finder& finder);
    void updateCaptions();

    Session& m_session;
    Checker& m_checker;
    Camera m_camera;
    std::array<Pane, 2> m_panes;
    QStackedLayout* m_stack;
};

} // namespace passlens
