#include "engine/formats/pt2/arguments.h"

#include "engine/formats/pt2/arms.h"
#include "engine/support/text.h"

#include <fmt/format.h>

#include <cmath>

namespace passlens::pt2 {
namespace {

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
        return readDType(content);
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

} // namespace

Argument readArgument(json::Value record, const Scope& scope)
{
    const json::Value content = record.arm();
    return readArm(content.rawKey(), content, scope);
}

DType readDType(json::Value record)
{
    // An ETRecord has these three right after bfloat16, where a .pt2 has none.
    constexpr DType ofEtRecord[] = {DType::UInt16, DType::Float8E5M2, DType::Float8E4M3FN};
    const std::int64_t number = record.integer();
    return number >= 14 && number <= 16 ? ofEtRecord[number - 14] : static_cast<DType>(number);
}

std::string readDevice(json::Value record)
{
    const std::optional<json::Value> index = record.find("index");
    return record["type"].string() + (index ? ":" + std::to_string(index->integer()) : "");
}

} // namespace passlens::pt2
