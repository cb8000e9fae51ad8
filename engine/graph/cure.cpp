#include "engine/graph/cure.h"

#include "engine/support/embedded.h"
#include "engine/support/json_text.h"

#include <algorithm>
#include <span>

namespace passlens {
namespace {

constexpr std::pair<std::string_view, std::string_view> placesOfSteps[] = {
    {"model", "Before the export:"},
    {"export", "In place of the export:"},
    {"quantizer", "Before prepare_pt2e(module, quantizer):"},
    {"module", "After the export, and before prepare_pt2e(module, quantizer):"},
    {"program", "After the export, and before the lowering:"},
    {"lowering",
     "Before to_edge_transform_and_lower(program, partitioner=partitioners, compile_config=compile_config):"},
    {"edge", "After the lowering, and before edge.to_executorch():"},
    {"backend_config",
     "Before edge.to_executorch(backend_config), where backend_config is an ExecutorchBackendConfig:"}};

/// "step: NAME", the sentence, a line of three dashes, and the code.
struct CureFile {
    explicit CureFile(const std::string& kind)
    {
        constexpr std::string_view rule = "\n---\n";
        const std::string_view text = embeddedFile(kind + ".cure");
        const std::size_t first = text.find('\n');
        const std::size_t middle = text.find(rule);
        if (middle == std::string_view::npos)
            return;
        step = trimmed(lastPart(text.substr(0, first), ':'));
        sentence = trimmed(text.substr(first, middle - first));
        code = trimmed(text.substr(middle + rule.size()));
    }

    std::string_view step;
    std::string_view sentence;
    std::string_view code;
};

std::string wordsFor(const Cure::Setting& setting)
{
    if (const auto* names = std::get_if<std::vector<std::string>>(&setting))
        return elided(joined(*names), 200);
    const auto* text = std::get_if<std::string>(&setting);
    return text ? elided(*text, 200) : fmt::to_string(std::get<double>(setting));
}

std::string literalFor(const Cure::Setting& setting)
{
    if (const auto* number = std::get_if<double>(&setting))
        return fmt::to_string(*number);
    return std::visit([](const auto& value) { return json::Text(value).str(); }, setting);
}

/// Replaces each `$name`. Empty if an argument is missing.
std::string filled(std::string_view text, const Cure& cure, std::string (*spell)(const Cure::Setting&))
{
    const std::vector<std::string_view> pieces = split(text, '$');
    std::string result(pieces.front());
    for (const std::string_view piece : std::span(pieces).subspan(1)) {
        const std::string_view name = piece.substr(0, piece.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
        const auto argument = cure.arguments.find(std::string(name));
        if (argument == cure.arguments.end())
            return {};
        result.append(spell(argument->second)).append(piece.substr(name.size()));
    }
    return result;
}

} // namespace

std::string Cure::sentence() const
{
    return filled(joined(split(CureFile(kind).sentence, '\n'), " "), *this, wordsFor);
}

std::string Cure::code() const
{
    const CureFile file(kind);
    const std::string statements = filled(file.code, *this, literalFor);
    const auto* place = std::ranges::find(placesOfSteps, file.step, [](const auto& each) { return each.first; });
    return statements.empty() || place == std::end(placesOfSteps) ? statements
                                                                  : fmt::format("# {}\n{}", place->second, statements);
}

std::vector<std::string> Cure::passes() const
{
    const auto found = kind == "run-passes" ? arguments.find("passes") : arguments.end();
    const auto* names = found == arguments.end() ? nullptr : std::get_if<std::vector<std::string>>(&found->second);
    return names ? *names : std::vector<std::string>();
}

Cure cureByPasses(std::vector<std::string> passes)
{
    return {"run-passes", {{"passes", std::move(passes)}}};
}

} // namespace passlens
