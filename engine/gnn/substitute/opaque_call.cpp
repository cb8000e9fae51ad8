#include "engine/gnn/substitute/opaque_call.h"

#include "engine/support/error.h"

namespace passlens {

OpaqueCall::OpaqueCall(Rewriter& rewriter, NodeId id)
    : m_node(rewriter.node(id))
    , m_id(id)
    , m_builder(rewriter, id)
{
}

bool OpaqueCall::isGiven(std::string_view name) const
{
    const Argument* argument = m_node.argument(name);
    return argument && !argument->isNone();
}

template <typename T>
const T& OpaqueCall::get(std::string_view name, std::string_view kind) const
{
    const Argument* argument = m_node.argument(name);
    const T* value = argument ? argument->get<T>() : nullptr;
    if (!value)
        throw Error("its argument '{}' must be {}", name, kind);
    return *value;
}

Tensor OpaqueCall::tensor(std::string_view name)
{
    Tensor given = m_builder.tensor(get<NodeId>(name, "a tensor"));
    const std::vector<Size>& strides = m_builder.node(given.id()).value->strides;
    if (given.rank() < 2 || strides == m_builder.tensorValue(given.dtype(), given.shape())->strides)
        return given;
    return m_builder.call("contiguous.default", {{"self", given.id()}}, given.dtype(), given.shape());
}

std::optional<Tensor> OpaqueCall::optionalTensor(std::string_view name)
{
    return isGiven(name) ? std::optional(tensor(name)) : std::nullopt;
}

std::vector<Tensor> OpaqueCall::tensors(std::string_view name)
{
    std::vector<Tensor> result;
    for (const Argument& item : get<Sequence>(name, "a list of tensors").items) {
        if (!item.get<NodeId>())
            throw Error("its argument '{}' must be a list of tensors", name);
        result.push_back(m_builder.tensor(*item.get<NodeId>()));
    }
    return result;
}

std::optional<Tensor> OpaqueCall::optionalIndex(std::string_view name)
{
    return isGiven(name) ? std::optional(index(name)) : std::nullopt;
}

Tensor OpaqueCall::index(std::string_view name)
{
    const Tensor given = tensor(name);
    if (given.rank() != 1 || isFloatingPoint(given.dtype()))
        throw Error("its argument '{}' must be a vector of integers", name);
    return given.to(DType::Int64);
}

std::int64_t OpaqueCall::integer(std::string_view name, std::int64_t min, std::int64_t max) const
{
    const std::int64_t value = get<std::int64_t>(name, "a fixed integer");
    if (value < min || value > max)
        throw Error("its argument '{}' must be between {} and {}, not {}", name, min, max, value);
    return value;
}

double OpaqueCall::number(std::string_view name) const
{
    return get<double>(name, "a fixed float");
}

bool OpaqueCall::flag(std::string_view name) const
{
    return get<bool>(name, "True or False");
}

const std::string& OpaqueCall::text(std::string_view name) const
{
    return get<std::string>(name, "a string");
}

void OpaqueCall::note(std::string rule, Severity severity, std::string message)
{
    m_findings.push_back({std::move(rule), severity, m_id, std::move(message)});
}

} // namespace passlens
