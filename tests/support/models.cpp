#include "tests/support/models.h"

#include "engine/formats/zip.h"
#include "engine/load/load.h"
#include "engine/passes/pipeline.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "engine/support/json_text.h"

#include <QTemporaryDir>

namespace fs = std::filesystem;

namespace passlens::test {
namespace {

std::string tensor(const std::string& name)
{
    return R"({"as_tensor": {"name": ")" + name + "\"}}";
}

std::string positional(std::string_view name, const std::string& argument)
{
    return fmt::format(R"({{"name": "{}", "arg": {}, "kind": 1}})", name, argument);
}

} // namespace

fs::path sourcePath(std::string_view relative)
{
    return fs::path(PASSLENS_SOURCE_DIR) / relative;
}

fs::path scratchPath(std::string_view name)
{
    static const QTemporaryDir folder;
    return fs::path(folder.path().toStdString()) / name;
}

std::string contentOf(const fs::path& path)
{
    return readStart(path, fs::file_size(path));
}

std::string graphJson(const fs::path& archive)
{
    const ZipArchive zip(archive);
    for (const ZipMember& member : zip.members()) {
        if (member.name.ends_with("/model.json") || member.name.ends_with("program.json"))
            return zip.read(member, json::maxBytes);
    }
    throw std::logic_error("no graph in " + archive.string());
}

fs::path archiveOf(std::string_view name, std::string_view member, std::string_view content)
{
    ZipArchive(sourcePath("resources/samples/rotary.pt2"))
        .writeCopy(scratchPath(name), {{std::string(member), nullptr, {&content, 1}}}, {});
    return scratchPath(name);
}

std::string replaced(std::string text, std::string_view from, std::string_view to)
{
    return text.replace(text.find(from), from.size(), to);
}

ModelBuilder::ModelBuilder()
{
    declare("x");
}

void ModelBuilder::enter(std::string_view module)
{
    m_stack = "self,,Model";
    std::string path;
    for (const std::string_view part : split(module, '.')) {
        path += (path.empty() ? "" : ".") + std::string(part);
        m_stack += fmt::format(";{0},{0},Block", path);
    }
}

std::string ModelBuilder::declare(std::string_view stem, DType dtype)
{
    std::string name = m_count++ == 0 ? "x" : fmt::format("{}_{}", stem, m_count);
    m_values += fmt::format(R"({}"{}": {{"dtype": {}, "sizes": [{{"as_int": 4}}], "strides": [{{"as_int": 1}}]}})",
                            m_values.empty() ? "" : ", ", name, indexOf(dtype));
    return name;
}

void ModelBuilder::add(std::string_view op, const std::string& inputs, const std::vector<std::string>& outputs)
{
    m_nodes += fmt::format(
        R"({}{{"target": "torch.ops.aten.{}", "inputs": [{}], "outputs": {}, "metadata": {{"nn_module_stack": "{}"}}, "name": "{}"}})",
        m_nodes.empty() ? "" : ", ", op, inputs, "[" + joined(outputs, ", ", tensor) + "]", m_stack,
        outputs.size() == 1 ? outputs[0] : "all_" + outputs[0]);
}

std::string ModelBuilder::call(std::string_view op, const std::vector<std::string>& inputs)
{
    std::string name = declare(op.substr(0, op.find('.')));
    add(op, joined(inputs, ", ", [](const std::string& input) { return positional("self", tensor(input)); }), {name});
    return name;
}

std::string ModelBuilder::arange(DType dtype)
{
    std::string name = declare("arange", dtype);
    add("arange.default", positional("end", R"({"as_int": 4})"), {name});
    return name;
}

std::pair<std::string, std::string> ModelBuilder::topk(const std::string& input)
{
    std::pair<std::string, std::string> names{declare("values"), declare("indices", DType::Int64)};
    add("topk.default", positional("self", tensor(input)), {names.first, names.second});
    return names;
}

fs::path ModelBuilder::save(std::string_view name, const std::vector<std::string>& outputs) const
{
    const auto spec = [](const std::string& output) { return R"({"user_output": {"arg": )" + tensor(output) + "}}"; };
    return archiveOf(name, "model/models/model.json",
                     fmt::format(R"({{"graph_module": {{"graph": {{"inputs": [{}], "outputs": {}, "nodes": [{}], )"
                                 R"("tensor_values": {{{}}}}}, "signature": {{"output_specs": {}}}}}, )"
                                 R"("schema_version": {{"major": 8, "minor": 20}}}})",
                                 tensor("x"), "[" + joined(outputs, ", ", tensor) + "]", m_nodes, m_values,
                                 "[" + joined(outputs, ", ", spec) + "]"));
}

fs::path layeredModel(int layers, std::string_view name)
{
    ModelBuilder model;
    const std::string table = model.call("cos.default", {"x"});
    std::string state = "x";
    for (int layer = 0; layer < layers; ++layer) {
        model.enter(fmt::format("layers.{}.attention", layer));
        const std::string mixed = model.call("mul.Tensor", {model.call("add.Tensor", {state, model.arange()}), table});
        model.enter(fmt::format("layers.{}.mlp", layer));
        const std::string update =
            model.call("tanh.default", {model.call("neg.default", {model.call("relu.default", {mixed})})});
        model.enter(fmt::format("layers.{}", layer));
        state = model.call("add.Tensor", {state, update});
    }
    return model.save(name, {state});
}

fs::path randomModel(const std::vector<std::uint8_t>& choices)
{
    ModelBuilder model;
    std::vector<std::string> values{"x"};
    for (const std::uint8_t choice : choices) {
        const std::string last = values.back();
        const std::string earlier = values[std::size_t{choice} * 31 % values.size()];
        switch (choice % 8) {
        case 0:
            model.enter(fmt::format("layers.{}{}", choice / 8 % 5, choice > 128 ? ".inner" : ""));
            break;
        case 1:
        case 2:
            values.push_back(model.arange(std::array{DType::Float32, DType::Float16, DType::Int64}[choice / 8 % 3]));
            break;
        case 3:
            values.push_back(choice > 128 ? model.topk(last).first : model.topk(earlier).second);
            break;
        case 4:
            values.push_back(model.call(choice > 200 ? "add_.Tensor" : "mul.Tensor", {earlier, earlier}));
            break;
        default:
            values.push_back(model.call("add.Tensor", {last, earlier}));
        }
    }
    return model.save("random.pt2", {values.back(), values[values.size() / 2]});
}

TimelinePtr runPasses(const fs::path& model, const std::vector<std::string>& passes,
                      const std::vector<std::string>& settings)
{
    return std::make_shared<const Timeline>(loadTimeline({model}, Pipeline::parse(passes, settings), {}));
}

NodeId nodeNamed(const Program& program, std::string_view name)
{
    for (const Graph& graph : program.graphs) {
        for (const NodeId id : graph.nodes) {
            if (program.node(id).name == name)
                return id;
        }
    }
    throw std::logic_error("no node " + std::string(name));
}

QString complaintUnlessIn(std::string_view text, std::string_view part)
{
    return text.find(part) == std::string_view::npos ? QString::fromStdString(fmt::format("no '{}' in: {}", part, text))
                                                     : QString();
}

std::string errorOf(const std::function<void()>& work)
{
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

} // namespace passlens::test
