#pragma once

#include "widgets/core/checker.h"
#include "widgets/core/finder.h"
#include "widgets/graph/camera.h"

#include <QWidget>

namespace passlens {

/// A strip beside the panes with the whole scene, its changes and matches, and the part that is on screen.
/// Graphs are tall and thin, so it stretches the two axes separately. Pressing or dragging moves the view.
class Minimap : public QWidget {
    Q_OBJECT

public:
    Minimap(const Session& session, const Finder& finder, const Checker& checker, Camera& camera);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QTransform sceneToPixels() const;
    void drawOverview();

    const Session& m_session;
    const Finder& m_finder;
    const Checker& m_checker;
    Camera& m_camera;
    QImage m_overview; ///< null when it is out of date
};

} // namespace passlens
