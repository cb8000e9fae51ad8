#pragma once

#include "engine/checks/check.h"

namespace passlens {

/// A table of what a lens shows, the worst row first. The window, the terminal and the report all print this.
struct Ranking {
    enum class By { Node, Operator, Module, Line };
    struct Cell {
        std::string text;
        std::optional<double> number; ///< by which it sorts
    };
    struct Row {
        std::vector<Cell> cells;
        std::vector<NodeId> nodes;
    };

    std::vector<std::string> columns;
    std::vector<Row> rows;
};

/// `program` must have every node that the metric names.
Ranking rankingOf(const Metric& metric, const Program& program, Ranking::By by);
/// The operators on the CPU.
Ranking rankingOf(const CheckResult& result);

} // namespace passlens
