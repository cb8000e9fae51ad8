#pragma once

#include "engine/graph/dtype.h"
#include "engine/graph/ids.h"

#include <concepts>
#include <string>
#include <variant>
#include <vector>

namespace passlens {

class Argument;

/// A constant that has no type of its own here, held as PyTorch prints it: "torch.strided", "cuda:0", "(1+2j)".
struct Constant {
    enum class Kind { Layout, MemoryFormat, Device, Operator, Complex, Object };
    Kind kind;
    std::string text;

    bool operator==(const Constant&) const = default;
};

struct Sequence {
    enum class Kind { List, Tuple, Dict };
    Kind kind = Kind::List;
    std::vector<Argument> items;
    std::vector<std::string> keys; ///< of a Dict, one for each item

    bool operator==(const Sequence& other) const;
};

/// What a node passes to its operator: None, a bool, an std::int64_t, a double, an std::string, another node's
/// result (NodeId), a DType, a Constant or a Sequence of these.
class Argument {
public:
    Argument() = default;
    Argument(int value)
        : m_value(std::int64_t{value})
    {
    }
    Argument(const char* text)
        : m_value(std::string(text))
    {
    }
    template <typename T>
        requires std::is_arithmetic_v<T> || std::is_enum_v<T> || std::same_as<T, std::string>
                 || std::same_as<T, Constant> || std::same_as<T, Sequence>
    Argument(T value)
        : m_value(std::move(value))
    {
    }

    static Argument list(std::vector<Argument> items) { return Sequence{.items = std::move(items)}; }

    bool isNone() const { return m_value.index() == 0; }
    /// The content if it is a T, otherwise null.
    template <typename T>
    const T* get() const
    {
        return std::get_if<T>(&m_value);
    }

    /// Calls `visit(NodeId)` for each node that is read, in order and with repeats.
    template <typename Visit>
    void forEachNode(const Visit& visit) const
    {
        if (const auto* node = get<NodeId>()) {
            visit(*node);
        } else if (const auto* sequence = get<Sequence>()) {
            for (const Argument& item : sequence->items)
                item.forEachNode(visit);
        }
    }
    /// Replaces each node that is read by `map(NodeId)`, in the same order.
    template <typename Map>
    void mapNodes(Map& map)
    {
        if (auto* node = std::get_if<NodeId>(&m_value)) {
            *node = map(*node);
        } else if (auto* sequence = std::get_if<Sequence>(&m_value)) {
            for (Argument& item : sequence->items)
                item.mapNodes(map);
        }
    }

    /// Floats are compared by their bits, so NaN equals itself.
    bool operator==(const Argument& other) const;

private:
    std::variant<std::monostate, bool, std::int64_t, double, std::string, NodeId, DType, Constant, Sequence> m_value;
};

struct NamedArgument {
    std::string name; ///< as in the operator's schema, by which PyTorch looks it up on loading
    Argument value;
    bool isKeyword = false;

    bool operator==(const NamedArgument&) const = default;
};

} // namespace passlens
