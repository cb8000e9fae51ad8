#include "engine/formats/pt2/arguments.h"

#include "engine/support/error.h"
#include "engine/support/json_text.h"

#include <algorithm>
#include <cmath>

namespace passlens::pt2 {
namespace {

// By their numbers in the schema.
const std::vector<std::string_view> layouts = {"",
                                               "torch.sparse_coo",
                                               "torch.sparse_csr",
                                               "torch.sparse_csc",
                                               "torch.sparse_bsr",
                                               "torch.sparse_bsc",
                                               "torch._mkldnn",
                                               "torch.strided"};
const std::vector<std::string_view> memoryFormats = {"", "torch.contiguous_format", "torch.channels_last",
                                                     "torch.channels_last_3d", "torch.preserve_format"};

constexpr std::string_view operatorPrefix = "torch.ops.";

/// The arms that hold a list, with the arm as which each item is read.
constexpr std::pair<std::string_view, std::string_view> listArms[] = {
    {"as_ints", "as_int"},
    {"as_tensors", "as_tensor"},
    {"as_sym_ints", "as_sym_int"},
    {"as_floats", "as_float"},
    {"as_bools", "as_bool"},
    {"as_strings", "as_string"},
    {"as_sym_bools", "as_sym_bool"},
    {"as_sym_floats", "as_sym_float"},
    {"as_optional_tensors", "as_optional_tensor"},
    {"as_nested_tensors", "as_tensors"},
    {"as_int_lists", "as_ints"},
    {"as_float_lists", "as_floats"},
};

Constant enumerated(Constant::Kind kind, const std::vector<std::string_view>& names, json::Value record)
{
    const std::int64_t number = record.integer();
    if (number < 1 || number >= std::ssize(names))
        record.fail(fmt::format("has the unknown value {}", number));
    return {kind, std::string(names[number])};
}

/// As Python prints it: "1j", "(1+2.5j)".
Constant complexNumber(json::Value record)
{
    const double real = record["real"].number();
    const double imaginary = record["imag"].number();
    const bool isPure = real == 0 && !std::signbit(real);
    return {Constant::Kind::Complex,
            isPure ? fmt::format("{}j", imaginary) : fmt::format("({}{:+}j)", real, imaginary)};
}

NodeId reference(json::Value record, const Scope& scope)
{
    const std::string name = (record.isString() ? record : record["name"]).string();
    const std::optional<NodeId> found = scope.find(name);
    if (!found)
        record.fail(fmt::format("refers to the missing node '{}'", elided(name, 100)));
    return *found;
}

Argument readArm(std::string_view arm, json::Value content, const Scope& scope)
{
    if (arm == "as_tensor" || arm == "as_name")
        return reference(content, scope);
    if (arm == "as_int")
        return content.integer();
    if (arm == "as_float")
        return content.number();
    if (arm == "as_bool")
        return content.boolean();
    if (arm == "as_none")
        return {};
    if (arm == "as_string")
        return content.string();
    if (arm == "as_scalar_type")
        return static_cast<DType>(content.integer());
    if (arm == "as_sym_int" || arm == "as_sym_bool" || arm == "as_sym_float" || arm == "as_optional_tensor")
        return readArgument(content, scope);
    for (const auto& [listArm, itemArm] : listArms) {
        if (arm != listArm)
            continue;
        const bool isTuple = content.rawKey().empty() && arm == "as_ints"; // PyTorch loads inner int lists so
        Sequence list{isTuple ? Sequence::Kind::Tuple : Sequence::Kind::List};
        for (const json::Value item : content.array())
            list.items.push_back(readArm(itemArm, item, scope));
        return list;
    }
    if (arm == "as_device")
        return Constant{Constant::Kind::Device, readDevice(content)};
    if (arm == "as_layout")
        return enumerated(Constant::Kind::Layout, layouts, content);
    if (arm == "as_memory_format")
        return enumerated(Constant::Kind::MemoryFormat, memoryFormats, content);
    if (arm == "as_graph")
        return scope.nest(content);
    if (arm == "as_complex")
        return complexNumber(content);
    if (arm == "as_operator") {
        const std::string name = content.string();
        return Constant{Constant::Kind::Operator,
                        name.substr(name.starts_with(operatorPrefix) ? operatorPrefix.size() : 0)};
    }
    if (arm == "as_custom_obj") {
        const std::string name = content["name"].string();
        const std::optional<NodeId> found = scope.find(name);
        return found ? Argument(*found) : Constant{Constant::Kind::Object, name};
    }
    if (arm != "as_string_to_argument")
        content.fail("is a kind of argument that this version of passlens does not know");
    Sequence dict{Sequence::Kind::Dict};
    for (const json::Value member : content.object()) {
        dict.keys.push_back(member.key());
        dict.items.push_back(readArgument(member, scope));
    }
    return dict;
}

/// One arm of a union, and the JSON in it.
struct Arm {
    std::string_view name;
    std::string content;

    std::string text() const { return json::Object(name, content).text(); }
};

Arm referenceArm(std::string_view name, Value::Kind kind)
{
    const auto holding = [&](std::string_view field) { return json::Object(field, json::quoted(name)).text(); };
    switch (kind) {
    case Value::Kind::SymInt:
        return {"as_sym_int", holding("as_name")};
    case Value::Kind::SymFloat:
        return {"as_sym_float", holding("as_name")};
    case Value::Kind::SymBool:
        return {"as_sym_bool", holding("as_name")};
    default:
        return {"as_tensor", holding("name")};
    }
}

Arm constantArm(const Constant& constant)
{
    const auto numberIn = [&](const std::vector<std::string_view>& names) {
        return std::to_string(std::ranges::find(names, constant.text) - names.begin());
    };
    switch (constant.kind) {
    case Constant::Kind::Layout:
        return {"as_layout", numberIn(layouts)};
    case Constant::Kind::MemoryFormat:
        return {"as_memory_format", numberIn(memoryFormats)};
    case Constant::Kind::Device:
        return {"as_device", writeDevice(constant.text)};
    case Constant::Kind::Operator:
        return {"as_operator", json::quoted(std::string(operatorPrefix) + constant.text)};
    default:
        throw Error("the constant {} cannot be saved in a rewritten argument", constant.text);
    }
}

class ArmWriter {
public:
    const Program& program;
    const Dialect& dialect;

    Arm write(const Argument& argument) const
    {
        if (const auto* id = argument.get<NodeId>())
            return referenceArm(program.node(*id).name, program.node(*id).value->kind);
        if (const auto* flag = argument.get<bool>())
            return {"as_bool", *flag ? "true" : "false"};
        if (const auto* integer = argument.get<std::int64_t>())
            return {"as_int", std::to_string(*integer)};
        if (const auto* number = argument.get<double>())
            return {"as_float", floatText(*number)};
        if (const auto* text = argument.get<std::string>())
            return {"as_string", json::quoted(*text)};
        if (const auto* dtype = argument.get<DType>())
            return {"as_scalar_type", std::to_string(static_cast<int>(*dtype))};
        if (const auto* constant = argument.get<Constant>())
            return constantArm(*constant);
        if (const auto* sequence = argument.get<Sequence>())
            return sequence->kind == Sequence::Kind::Dict ? writeDict(*sequence) : writeList(*sequence);
        return {"as_none", dialect.hasArgumentKinds ? "true" : "[]"};
    }

private:
    std::string floatText(double number) const
    {
        if (std::isfinite(number))
            return pythonFloat(number);
        const std::string word = std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
        return dialect.quotesInfinity ? json::quoted(word) : word;
    }

    Arm writeDict(const Sequence& dict) const
    {
        json::Object members;
        for (std::size_t i = 0; i < dict.items.size(); ++i)
            members.add(dict.keys[i], write(dict.items[i]).text());
        return {"as_string_to_argument", members.text()};
    }

    /// A list has one arm for all its items. Where they are mixed, each is wrapped in a union of its own.
    Arm writeList(const Sequence& list) const
    {
        std::vector<Arm> items;
        std::string_view common = "as_int";
        for (const Argument& item : list.items) {
            items.push_back(write(item));
            const std::string_view arm = items.back().name;
            if (arm == "as_none")
                common = "as_optional_tensor";
            else if (arm.starts_with("as_sym_") || items.size() == 1)
                common = arm;
        }
        const auto* listArm = std::ranges::find_if(listArms, [&](const auto& each) { return each.second == common; });
        if (listArm == std::end(listArms))
            throw Error("a list of {} cannot be saved", common);
        return {listArm->first,
                json::array(items, [&](const Arm& item) { return item.name == common ? item.content : item.text(); })};
    }
};

} // namespace

Argument readArgument(json::Value record, const Scope& scope)
{
    const json::Value content = record.arm();
    return readArm(content.rawKey(), content, scope);
}

std::string writeArgument(const Argument& argument, const Program& program, const Dialect& dialect)
{
    return ArmWriter{program, dialect}.write(argument).text();
}

std::string writeReference(std::string_view name, Value::Kind kind)
{
    return referenceArm(name, kind).text();
}

std::string readDevice(json::Value record)
{
    const std::optional<json::Value> index = record.find("index");
    return record["type"].string() + (index ? ":" + std::to_string(index->integer()) : "");
}

std::string writeDevice(std::string_view device)
{
    const std::size_t colon = device.rfind(':');
    const std::string_view index = device.substr(colon + 1);
    const bool isNumbered = colon != std::string_view::npos && !index.empty()
                            && index.find_first_not_of("0123456789") == std::string_view::npos;
    return json::Object("type", json::quoted(isNumbered ? device.substr(0, colon) : device))
        .add("index", isNumbered ? index : "null")
        .text();
}

} // namespace passlens::pt2
