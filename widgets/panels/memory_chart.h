#pragma once

#include "engine/graph/costs.h"
#include "engine/graph/timeline.h"

#include <QWidget>

namespace passlens {

/// A built program's memory plan: instructions along, offsets up, and each tensor a box for its lifetime. A line marks
/// the peak. The wheel zooms along the instructions, and a drag moves along them.
class MemoryChart : public QWidget {
    Q_OBJECT

public:
    explicit MemoryChart(QWidget* parent = nullptr);

    /// Shows nothing if the timeline is null or has no memory plan.
    void setTimeline(TimelinePtr timeline);
    bool hasPlan() const { return m_plan != nullptr; }
    /// Marks the tensors of a node, which may be one of the user's model or of the last graph.
    void setSelected(std::optional<NodeId> node);

    QSize sizeHint() const override { return {600, 220}; }
    /// By the tensor's place in MemoryPlan::tensors. A box is at least a pixel wide and high.
    QRectF boxOf(std::size_t tensor) const;

Q_SIGNALS:
    /// The tensor's node in the user's model where that is known, and otherwise its node in the last graph.
    void nodeClicked(passlens::NodeId node);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    QRectF plotArea() const;
    double xOf(double instruction) const;
    double yOf(std::uint64_t offset) const;
    void showSpan(double first, double count);
    const MemoryPlan::Tensor* tensorAt(QPointF point) const;
    void paintAxes(QPainter& painter) const;
    void paintTensors(QPainter& painter) const;

    QMargins m_margins; ///< room for the labels. Measuring text for each box would be slow.
    TimelinePtr m_timeline;
    const MemoryPlan* m_plan = nullptr;
    std::vector<std::uint64_t> m_bases; ///< by arena. The arenas are stacked.
    std::optional<NodeId> m_selected;
    double m_first = 0; ///< the instructions in view
    double m_count = 1;
    QPointF m_pressed;
    double m_firstAtPress = 0;
};

} // namespace passlens
