#pragma once

#include "engine/graph/timeline.h"

#include <QString>

#include <functional>

namespace passlens::test {

/// A path in the source tree.
std::filesystem::path sourcePath(std::string_view relative);
/// A path in a folder that is removed when the test ends.
std::filesystem::path scratchPath(std::string_view name);
std::string contentOf(const std::filesystem::path& path);

/// The graph's JSON in a `.pt2`.
std::string graphJson(const std::filesystem::path& archive);
/// Writes a scratch archive with one member.
std::filesystem::path archiveOf(std::string_view name, std::string_view member, std::string_view content);
/// `text` with the first `from` replaced, which must be there.
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// Writes small models from a few lines. Every tensor is f32[4] unless a call says otherwise.
class ModelBuilder {
public:
    ModelBuilder();

    /// Calls from now on are inside this module, such as "layers.0.mlp".
    void enter(std::string_view module);
    /// Each returns the name of its result.
    std::string call(std::string_view op, const std::vector<std::string>& inputs);
    std::string arange(DType dtype = DType::Float32);
    std::pair<std::string, std::string> topk(const std::string& input);
    std::filesystem::path save(std::string_view name, const std::vector<std::string>& outputs) const;

private:
    std::string declare(std::string_view stem, DType dtype = DType::Float32);
    void add(std::string_view op, const std::string& inputs, const std::vector<std::string>& outputs);

    std::string m_nodes;
    std::string m_values;
    std::string m_stack;
    std::size_t m_count = 0;
};

/// A stack of equal layers that all read one table, each with a float arange.
std::filesystem::path layeredModel(int layers, std::string_view name = "layered.pt2");
/// Any mix of modules, aranges, dead code, in-place operators and multiple results. The same for the same choices.
std::filesystem::path randomModel(const std::vector<std::uint8_t>& choices);

TimelinePtr runPasses(const std::filesystem::path& model,
                      const std::vector<std::string>& passes = {"replace-arange-args"},
                      const std::vector<std::string>& settings = {});
/// Throws if there is none.
NodeId nodeNamed(const Program& program, std::string_view name);
/// Empty if `text` has `part`, and otherwise says so with both.
QString complaintUnlessIn(std::string_view text, std::string_view part);
/// The message of the Error that `work` throws, or "no error".
std::string errorOf(const std::function<void()>& work);

} // namespace passlens::test

#define VERIFY_CONTAINS(text, part) QCOMPARE(passlens::test::complaintUnlessIn(text, part), QString())
