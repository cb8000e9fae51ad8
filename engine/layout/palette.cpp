#include "engine/layout/palette.h"

#include <cmath>

namespace passlens {

Color mixed(Color under, Color over, double amount)
{
    Color result = 0xff000000;
    for (const int shift : {0, 8, 16})
        result |= std::lround(std::lerp((under >> shift) & 0xff, (over >> shift) & 0xff, amount)) << shift;
    return result;
}

const Palette& Palette::light()
{
    static const Palette palette{
        .isDark = false,
        .window = 0xfff1f3f6,
        .canvas = 0xfffbfcfd,
        .card = 0xffffffff,
        .header = 0xffe9edf2,
        .frame = 0xff5b7190,
        .border = 0xffb4bdc9,
        .edge = 0xff7b8696,
        .text = 0xff1b2230,
        .muted = 0xff5d6878,
        .added = 0xff0768bd,
        .removed = 0xffc8480a,
        .changed = 0xff7d2a78,
        .selection = 0xff1b2230,
        .match = 0xfff5c518,
        .warning = 0xff946200,
        .kinds = {0xff3f5f8f, 0xff2f8467, 0xff8a7a2f, 0xffa9b2bf},
        .accents = {0xff00998a, 0xffc98a00, 0xffcf4f9b, 0xff6659d6, 0xff6b9420, 0xff8c6a4f},
    };
    return palette;
}

const Palette& Palette::dark()
{
    static const Palette palette{
        .isDark = true,
        .window = 0xff20242c,
        .canvas = 0xff15181e,
        .card = 0xff1f242d,
        .header = 0xff2e3541,
        .frame = 0xff9db4d6,
        .border = 0xff4a5465,
        .edge = 0xff7c8798,
        .text = 0xffe7ebf1,
        .muted = 0xff9ca7b7,
        .added = 0xff55aef7,
        .removed = 0xfff58747,
        .changed = 0xffeec6ee,
        .selection = 0xffffffff,
        .match = 0xffb8920c,
        .warning = 0xffe8b84a,
        .kinds = {0xff7fa3dc, 0xff5dbf9c, 0xffc4b35c, 0xff596373},
        .accents = {0xff2fcfbd, 0xffedb434, 0xffee7fbf, 0xff9c92f5, 0xff9fc94e, 0xffc4a183},
    };
    return palette;
}

Color Palette::of(Mark mark) const
{
    return std::array{border, added, removed, changed}[indexOf(mark)];
}

Color Palette::of(Severity severity) const
{
    return std::array{muted, warning, removed}[indexOf(severity)];
}

Color Palette::heat(double amount) const
{
    amount = amount > 0 ? std::min(amount, 1.0) : 0;
    return amount < 0.5 ? mixed(accent(0), accent(1), 2 * amount) : mixed(accent(1), removed, 2 * amount - 1);
}

Color Palette::partition(std::uint32_t number) const
{
    const std::array unlikeCpu{accent(0), accent(3), accent(4), added};
    return number == 0 ? 0 : unlikeCpu[(number - 1) % unlikeCpu.size()];
}

std::string_view signOf(Mark mark)
{
    return std::array{"", "+", "−", "~"}[indexOf(mark)];
}

} // namespace passlens
