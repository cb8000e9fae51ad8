#include "engine/formats/pt2/arguments.h"
#include "engine/formats/pt2/arms.h"
#include "engine/support/error.h"
#include "engine/support/json_text.h"
#include "engine/support/text.h"

#include <algorithm>
#include <cmath>

namespace passlens::pt2 {
namespace {

/// One arm of a union, and the JSON in it.
struct Arm {
    std::string_view name;
    json::Text content;

    json::Text text() const { return json::Object{{name, content}}; }
};

Arm referenceArm(std::string_view name, Value::Kind kind)
{
    const auto holding = [&](std::string_view field) { return json::Object{{field, name}}; };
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

/// The reverse of how Python prints it: "1j", "(1+2.5j)".
Arm complexArm(std::string_view text)
{
    const bool isPure = !text.starts_with('(');
    text = isPure ? text.substr(0, text.size() - 1) : text.substr(1, text.size() - 3);
    // The imaginary part starts at the last sign that is not an exponent's.
    std::size_t sign = isPure || text.empty() ? 0 : text.size() - 1;
    while (sign > 0 && ((text[sign] != '+' && text[sign] != '-') || text[sign - 1] == 'e'))
        --sign;
    const double real = numberIn<double>(text.substr(0, sign)).value_or(0);
    text.remove_prefix(sign + (text.substr(sign).starts_with('+') ? 1 : 0));
    return {"as_complex", json::Object{{"real", real}, {"imag", numberIn<double>(text)}}};
}

Arm constantArm(const Constant& constant)
{
    const auto numberIn = [&](const std::vector<std::string_view>& names) {
        return std::ranges::find(names, constant.text) - names.begin();
    };
    switch (constant.kind) {
    case Constant::Kind::Layout:
        return {"as_layout", numberIn(layouts)};
    case Constant::Kind::MemoryFormat:
        return {"as_memory_format", numberIn(memoryFormats)};
    case Constant::Kind::Device:
        return {"as_device", writeDevice(constant.text)};
    case Constant::Kind::Complex:
        return complexArm(constant.text);
    case Constant::Kind::Operator:
        return {"as_operator", std::string(operatorPrefix) + constant.text};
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
            return {"as_bool", *flag};
        if (const auto* integer = argument.get<std::int64_t>())
            return {"as_int", *integer};
        if (const auto* number = argument.get<double>())
            return {"as_float", floatText(*number)};
        if (const auto* text = argument.get<std::string>())
            return {"as_string", *text};
        if (const auto* dtype = argument.get<DType>())
            return {"as_scalar_type", static_cast<int>(*dtype)};
        if (const auto* constant = argument.get<Constant>())
            return constantArm(*constant);
        if (const auto* sequence = argument.get<Sequence>())
            return sequence->kind == Sequence::Kind::Dict ? writeDict(*sequence) : writeList(*sequence);
        return {"as_none", dialect.hasArgumentKinds ? json::Text(true) : std::vector<int>()};
    }

private:
    json::Text floatText(double number) const
    {
        if (std::isfinite(number))
            return number;
        const std::string word = std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
        return dialect.quotesInfinity ? word : json::Text::verbatim(word);
    }

    Arm writeDict(const Sequence& dict) const
    {
        json::Object members;
        for (std::size_t i = 0; i < dict.items.size(); ++i)
            members.add(dict.keys[i], write(dict.items[i]).text());
        return {"as_string_to_argument", members};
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

json::Text writeArgument(const Argument& argument, const Program& program, const Dialect& dialect)
{
    return ArmWriter{program, dialect}.write(argument).text();
}

json::Text writeReference(std::string_view name, Value::Kind kind)
{
    return referenceArm(name, kind).text();
}

json::Text writeDevice(std::string_view device)
{
    const std::size_t colon = device.rfind(':');
    const std::string_view index = device.substr(colon + 1);
    const std::optional<int> number = colon == std::string_view::npos ? std::nullopt : numberIn<int>(index);
    return json::Object{{"type", number ? device.substr(0, colon) : device}, {"index", number}};
}

} // namespace passlens::pt2
