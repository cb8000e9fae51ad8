#include "engine/formats/pte/slots.h"

#include <cctype>

namespace passlens::pte {
namespace {

Value tensorValue(const wire::Tensor& tensor, Budget& budget)
{
    constexpr std::size_t maxRank = 256; // the most that dim_order can name
    if (sizeOf(tensor.sizes()) > maxRank)
        throw Error("the program is damaged: a tensor has {} dimensions", sizeOf(tensor.sizes()));
    Value value{Value::Kind::Tensor, dtypeOfScalarType(tensor.dtype())};
    for (const std::int32_t size : budget.items(tensor.sizes()))
        value.shape.push_back({size});
    value.strides.resize(value.shape.size());
    const std::vector<std::uint8_t> order = budget.items(tensor.dim_order());
    std::uint64_t stride = 1;
    for (std::size_t i = value.shape.size(); i-- > 0;) {
        const std::size_t dimension = i < order.size() && order[i] < value.shape.size() ? order[i] : i;
        value.strides[dimension].value = static_cast<std::int64_t>(stride);
        stride *= std::max<std::int64_t>(value.shape[dimension].value, 1);
    }
    value.storageOffset = {tensor.storage_offset()};
    value.requiresGrad = tensor.requires_grad();
    if (const wire::TensorExtras* extras = tensor.extras(); extras && extras->device() != 0)
        value.device = fmt::format("{}:{}", extras->device() == 1 ? "cuda" : "unknown", int{extras->device_index()});
    return value;
}

} // namespace

Slots::Slots(const wire::Method& method, Budget& budget)
    : m_method(method)
    , m_budget(budget)
{
    budget.spend(4 * sizeOf(method.values()));
    m_writers.resize(sizeOf(method.values()));
    m_values.resize(m_writers.size());
}

NodeId Slots::add(Node node)
{
    constexpr std::size_t perNode = 48;
    m_budget.spend(perNode);
    const auto id = static_cast<NodeId>(m_program.nodes.size());
    std::ranges::replace_if(node.name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
    node.name = node.name.empty() ? m_names.claimFor(node.target) : m_names.claim(node.name);
    if (node.op == Node::Op::Placeholder)
        node.target = node.name;
    (node.op == Node::Op::Placeholder ? m_placeholders : m_others).push_back(id);
    m_program.nodes.push_back(std::make_shared<Node>(std::move(node)));
    return id;
}

std::optional<NodeId> Slots::writer(std::int64_t position) const
{
    slot(position); // checks the position
    return m_writers[position];
}

void Slots::write(std::int64_t position, NodeId node)
{
    if (const wire::Tensor* stored = tensor(position); stored && stored->address())
        m_occupants[{stored->address()->arena(), stored->address()->high(), stored->address()->low()}] = position;
    m_writers[position] = node;
    m_writes.push_back({position, node});
}

ValuePtr Slots::valueOf(std::int64_t position)
{
    const wire::Slot& source = slot(position);
    if (m_values[position])
        return m_values[position];
    Value value;
    if (const wire::Tensor* stored = source.content_as_Tensor()) {
        value = tensorValue(*stored, m_budget);
        m_hasDynamicShapes |= stored->dynamism() != 0;
    } else if (source.content_as_Integer() || source.content_as_Real() || source.content_as_Boolean()) {
        value.kind = source.content_as_Integer() ? Value::Kind::SymInt
                     : source.content_as_Real()  ? Value::Kind::SymFloat
                                                 : Value::Kind::SymBool;
        value.scalar = {-1, fmt::format("Symbol('v{}')", position)};
    }
    return m_values[position] = std::make_shared<const Value>(std::move(value));
}

std::optional<std::vector<std::int32_t>> Slots::listedTensors(std::int64_t position)
{
    const wire::TensorList* list = slot(position).content_as_TensorList();
    return list ? std::optional(m_budget.items(list->positions())) : std::nullopt;
}

std::optional<std::int64_t> Slots::sameMemory(std::int64_t position)
{
    const wire::Address* address = tensor(position) ? tensor(position)->address() : nullptr;
    const auto found =
        address ? m_occupants.find({address->arena(), address->high(), address->low()}) : m_occupants.end();
    if (found == m_occupants.end())
        return std::nullopt;
    const Value& wanted = *valueOf(position);
    const Value& held = *valueOf(found->second);
    m_budget.spend(wanted.shape.size() + held.shape.size());
    const bool fits = wanted.dtype == held.dtype && elementCount(wanted) == elementCount(held);
    return fits && elementCount(held) > 0 ? std::optional(found->second) : std::nullopt;
}

/// A view of planned memory takes no instruction: it is a second tensor at the same address.
NodeId Slots::addUnwritten(std::int64_t position, const wire::Tensor& stored)
{
    Node node{.value = valueOf(position)};
    if (const std::optional<std::int64_t> base = sameMemory(position)) {
        Sequence sizes;
        for (const Size& size : node.value->shape)
            sizes.items.emplace_back(size.value);
        node.target = "memory.view";
        node.arguments = {{"", *m_writers[*base]}, {"", std::move(sizes)}};
    } else {
        const bool isStored = stored.data() != 0 || (stored.extras() && stored.extras()->is_external());
        node.op = Node::Op::Placeholder;
        node.input = isStored && !stored.address() ? Node::Input::Constant : Node::Input::Buffer;
        const std::string kind = node.input == Node::Input::Constant ? "constant" : "buffer";
        const std::string name = m_budget.text(stored.extras() ? stored.extras()->name() : nullptr);
        node.name = name.empty() ? kind : kind.substr(0, 1) + "_" + name;
        node.attribute = name.empty() ? kind : name;
    }
    const NodeId id = add(std::move(node));
    write(position, id);
    return id;
}

template <typename Position>
Argument Slots::readList(const flatbuffers::Vector<Position>* positions, bool mayHaveGaps)
{
    std::vector<Argument> items;
    for (const std::int64_t position : m_budget.items(positions)) {
        const bool isGap = mayHaveGaps && position == -1;
        if (!isGap && slot(position).content_type() >= wire::Content::IntegerList)
            throw Error("the program is damaged: value {} is a list inside a list", position);
        items.push_back(isGap ? Argument() : read(position));
    }
    return Argument::list(std::move(items));
}

Argument Slots::read(std::int64_t position)
{
    if (const std::optional<NodeId> node = writer(position))
        return *node;
    const wire::Slot& source = slot(position);
    if (const auto* stored = source.content_as_Tensor())
        return addUnwritten(position, *stored);
    if (const auto* integer = source.content_as_Integer())
        return std::int64_t{integer->value()};
    if (const auto* boolean = source.content_as_Boolean())
        return boolean->value();
    if (const auto* real = source.content_as_Real())
        return real->value();
    if (const auto* text = source.content_as_Text())
        return m_budget.text(text->value());
    if (const auto* list = source.content_as_IntegerList())
        return readList(list->positions(), false);
    if (const auto* list = source.content_as_TensorList())
        return readList(list->positions(), false);
    if (const auto* list = source.content_as_SparseTensorList())
        return readList(list->positions(), true);
    if (const auto* list = source.content_as_RealList())
        return m_budget.list<double>(list->values());
    if (const auto* list = source.content_as_BooleanList())
        return m_budget.list<bool>(list->values());
    if (source.content_type() > wire::Content::MAX)
        return Constant{Constant::Kind::Object, fmt::format("<value of type {}>", indexOf(source.content_type()))};
    return {};
}

Program Slots::finish() &&
{
    m_placeholders.insert(m_placeholders.end(), m_others.begin(), m_others.end());
    m_program.graphs.push_back({"main", std::move(m_placeholders)});
    return std::move(m_program);
}

} // namespace passlens::pte
