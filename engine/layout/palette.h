#pragma once

#include "engine/graph/comparison.h"
#include "engine/layout/card.h"

namespace passlens {

/// 0xAARRGGBB. Zero is no colour.
using Color = std::uint32_t;

/// `amount` of `over`, from 0 to 1, on top of `under`.
Color mixed(Color under, Color over, double amount);

/// The colours of the picture and of the window. Added, removed and changed are blue, vermilion and purple, which
/// stay apart under the common kinds of colour blindness. Each also has a sign of its own.
struct Palette {
    bool isDark;
    Color window, canvas, card, header, frame, border, edge, text, muted;
    Color added, removed, changed, selection, match, warning;
    std::array<Color, 4> kinds; ///< of compute, activation, normalization and shape operators
    std::array<Color, 6> accents;

    static const Palette& light();
    static const Palette& dark();

    Color of(Mark mark) const;
    Color of(Severity severity) const;
    /// From teal at 0 through amber to vermilion at 1.
    Color heat(double amount) const;
    /// Neighbours differ, and none is the vermilion of the CPU. None for 0.
    Color partition(std::uint32_t number) const;
    /// Each pass of a timeline has its own.
    Color accent(std::size_t pass) const { return accents[pass % accents.size()]; }
};

/// "+", "−" or "~". Empty for Mark::None.
std::string_view signOf(Mark mark);

} // namespace passlens
