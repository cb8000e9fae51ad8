#include "engine/formats/pt2/values.h"

#include "engine/formats/pt2/arguments.h"
#include "engine/support/json_text.h"

namespace passlens::pt2 {
namespace {

constexpr int stridedLayout = 7;

/// Reads the unions SymInt, SymBool and SymFloat.
Size readSize(json::Value record)
{
    const json::Value content = record.arm();
    if (content.rawKey() == "as_int")
        return {content.integer()};
    if (content.rawKey() != "as_expr")
        return {-1, std::string(content.raw())};
    if (content.isString())
        return {-1, content.string()};

    std::optional<json::Value> hint = content.find("hint");
    if (hint && hint->isObject())
        hint = hint->find("as_int");
    const bool isInteger = hint && hint->raw().find_first_not_of("-0123456789") == std::string_view::npos;
    return {isInteger ? hint->integer() : -1, content["expr_str"].string()};
}

std::vector<Size> readSizes(json::Value record)
{
    std::vector<Size> sizes;
    for (const json::Value item : record.array())
        sizes.push_back(readSize(item));
    return sizes;
}

json::Text writeSize(const Size& size)
{
    const json::Object number{{"as_int", size.value}};
    const json::Object expression{{"expr_str", size.expression},
                                  {"hint", size.value < 0 ? json::Text() : json::Text(number)}};
    return size.isStatic() ? number : json::Object{{"as_expr", expression}};
}

} // namespace

ValuePtr readValue(json::Value record, Value::Kind kind)
{
    Value value{.kind = kind};
    if (kind == Value::Kind::Tensor) {
        const json::Value meta = record.find("meta").value_or(record);
        value.dtype = readDType(meta["dtype"]);
        value.shape = readSizes(meta["sizes"]);
        if (const auto strides = meta.find("strides"))
            value.strides = readSizes(*strides);
        if (const auto offset = meta.find("storage_offset"))
            value.storageOffset = offset->isObject() ? readSize(*offset) : Size{offset->integer()};
        if (const auto device = meta.find("device"))
            value.device = readDevice(*device);
        if (const auto requiresGrad = meta.find("requires_grad"))
            value.requiresGrad = requiresGrad->boolean();
    } else if (kind != Value::Kind::Object) {
        value.scalar = readSize(record);
    }
    return std::make_shared<const Value>(std::move(value));
}

json::Text writeValue(const ValuePtr& value, const Source& source)
{
    if (const auto known = source.valueRecords.find(value); known != source.valueRecords.end())
        return json::Text::verbatim(known->second);
    if (!value->isTensor())
        return writeSize(value->scalar);

    const bool isOldest = source.dialect.wrapsTensorMeta;
    const json::Object meta{{"dtype", static_cast<int>(value->dtype)},
                            {"sizes", json::array(value->shape, writeSize)},
                            {"requires_grad", value->requiresGrad},
                            {"device", writeDevice(value->device)},
                            {"strides", json::array(value->strides, writeSize)},
                            {"storage_offset", isOldest ? value->storageOffset.value : writeSize(value->storageOffset)},
                            {"layout", stridedLayout}};
    return isOldest ? json::Object{{"meta", meta}} : meta;
}

} // namespace passlens::pt2
