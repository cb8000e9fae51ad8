#pragma once

#include "engine/layout/outline.h"

namespace passlens {

/// All text in the picture is monospaced, so the engine can size it without a font.
namespace metrics {
inline constexpr double characterWidth = 0.602; ///< in ems
inline constexpr double titleSize = 13;
inline constexpr double textSize = 11;
inline constexpr double headerHeight = 26;
inline constexpr double rowHeight = 16;
inline constexpr double labelHeight = 22;
inline constexpr double padding = 10;

double textWidth(std::string_view text, double size = textSize);
} // namespace metrics

/// The text and size of one box in the picture.
struct Card {
    enum class Kind { Compute, Activation, Normalization, Shape, Other, Boundary, Chip, Group };
    struct Row {
        enum class Kind { Argument, Weight, FarInput, Note };
        Kind kind;
        std::string name;
        std::string value;
    };

    Kind kind = Kind::Other;
    std::string title;
    std::string tag; ///< at the right of the title
    std::vector<Row> rows;
    /// On the edge that leaves it: the value's name and type.
    std::string labelName;
    std::string labelType;

    double width = 0;
    double height = 0; ///< without the label
    double span = 0; ///< the width that it needs together with its label

    bool hasLabel() const { return !labelName.empty() || !labelType.empty(); }
    /// Sets the sizes from the text.
    void measure();
};

using CardPtr = std::shared_ptr<const Card>;

/// The card for one version of a node that is a Role::Card or a Role::Chip.
Card makeCard(const Outline& outline, NodeId id, const Node& node);

} // namespace passlens
