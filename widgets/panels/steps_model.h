#pragma once

#include "engine/graph/comparison.h"

#include <QAbstractItemModel>

namespace passlens {

/// A timeline as a tree. A pass holds the passes that it ran, its steps, and the nodes that it left alone. Equal steps
/// share a row, and someone else's passes that changed nothing share the last one.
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
    /// Whether the row stands for passes, and not for steps.
    bool isPass(const QModelIndex& index) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& index) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& = {}) const override { return 2; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    struct Row {
        enum class Kind { Pass, Caller, Repeats, Step, Declined, Remark };

        Kind kind = Kind::Remark;
        std::string label;
        std::optional<StepRange> range;
        std::size_t pass = 0;
        std::string tip;
        const Declined* declined = nullptr;
        std::size_t parent = 0; ///< these three are filled in by add()
        int place = 0;
        std::vector<std::size_t> children;
    };

    std::size_t add(std::size_t parent, Row row);
    void addPasses();
    void addSteps(std::size_t parent, std::size_t pass);
    const Row& rowAt(const QModelIndex& index) const { return m_rows[index.internalId()]; }
    QString countOf(const Row& row) const;

    TimelinePtr m_timeline;
    std::vector<Row> m_rows{1}; ///< by internal id; the root first
};

} // namespace passlens
