#include "engine/layout/picture.h"
#include "engine/support/text.h"

#include <fmt/format.h>

namespace passlens {
namespace {

/// A string that Graphviz shows as it is: it would read a backslash as an escape, and an ampersand as an entity.
std::string literal(std::string_view text)
{
    std::string result = "\"";
    for (const char letter : text) {
        if (letter == '"' || letter == '\\')
            result += {'\\', letter};
        else
            result += letter == '\n' ? "\\n" : letter == '&' ? "&amp;" : std::string(1, letter);
    }
    return asXmlCharacters(result + '"');
}

std::string dotColor(Color color)
{
    return fmt::format("\"#{:06x}\"", color & 0xffffff);
}

std::string labelOf(const Scene::Item& item)
{
    const Card& card = item.card(Side::After);
    std::string label = std::string(signOf(item.mark)) + (item.mark == Mark::None ? "" : " ") + card.title;
    for (const Card::Row& row : card.rows)
        label += "\n" + row.name + " " + row.value;
    return card.hasLabel() ? label + "\n" + card.labelName + " " + card.labelType : label;
}

void writeInside(std::string& dot, const Scene& scene, const Scene::Item& group, const Palette& palette)
{
    for (const Scene::Index index : group.children) {
        const Scene::Item& item = scene.items[index];
        const Color color = palette.of(item.mark);
        if (item.isOpen) {
            dot += fmt::format("subgraph cluster{} {{\nlabel={}; color={};\n", index, literal(labelOf(item)),
                               dotColor(color));
            writeInside(dot, scene, item, palette);
            dot += "}\n";
        } else {
            dot +=
                fmt::format("n{} [label={}, color={}, fillcolor={}];\n", index, literal(labelOf(item)), dotColor(color),
                            dotColor(mixed(palette.card, color, item.mark == Mark::None ? 0 : 0.2)));
        }
    }
}

} // namespace

std::string toDot(const Scene& scene, const Palette& palette)
{
    std::string dot =
        fmt::format("digraph passlens {{\nbgcolor={0}; fontname=monospace; fontcolor={1}; labeljust=l;\n"
                    "node [shape=box, style=\"rounded,filled\", fontname=monospace, fontsize=11, fontcolor={1}];\n",
                    dotColor(palette.canvas), dotColor(palette.text));
    writeInside(dot, scene, scene.items.front(), palette);
    for (const Scene::Edge& edge : scene.edges) {
        const bool isRemoved = !edge.sides.has(Side::After);
        const Color color = edge.sides.isBoth() ? palette.edge : palette.of(isRemoved ? Mark::Removed : Mark::Added);
        if (!edge.isFar)
            dot += fmt::format("n{} -> n{} [color={}{}];\n", edge.from, edge.to, dotColor(color),
                               isRemoved ? ", style=dashed" : "");
    }
    return dot + "}\n";
}

} // namespace passlens
