#pragma once

#include "engine/graph/comparison.h"

#include <QAbstractItemModel>

namespace passlens {

/// A timeline as a tree: its passes, and under each its steps and then the nodes that it left alone.
class StepsModel : public QAbstractItemModel {
    Q_OBJECT

public:
    using QAbstractItemModel::QAbstractItemModel;

    void setTimeline(TimelinePtr timeline);
    const TimelinePtr& timeline() const { return m_timeline; }

    /// What a row of a pass or of a step shows.
    std::optional<StepRange> rangeAt(const QModelIndex& index) const;
    const Declined* declinedAt(const QModelIndex& index) const;
    QModelIndex indexFor(StepRange range) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& index) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& = {}) const override { return 2; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    /// A row's internal id is 0 for a pass, and else its pass's position plus one.
    const PassRun& passAt(const QModelIndex& index) const;
    QVariant passData(const QModelIndex& index, int role) const;

    TimelinePtr m_timeline;
};

} // namespace passlens
