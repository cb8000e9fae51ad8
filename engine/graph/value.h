#pragma once

#include "engine/graph/dtype.h"
#include "engine/graph/size.h"

#include <memory>
#include <span>

namespace passlens {

struct Value;
/// Values never change, so nodes of the same type share one.
using ValuePtr = std::shared_ptr<const Value>;

/// What a node yields, without the data: torch.fx's `meta["val"]`.
struct Value {
    enum class Kind {
        None,
        Tensor,
        SymInt,
        SymFloat,
        SymBool,
        Object,
        Tuple, ///< several results, as of `topk`, each read by a `getitem` node
        List, ///< one result that is a list of tensors, as of `split`, also read by `getitem` nodes
    };

    Kind kind = Kind::None;
    DType dtype = DType::Unknown;
    std::vector<Size> shape;
    std::vector<Size> strides;
    Size storageOffset;
    std::string device = "cpu";
    bool requiresGrad = false;
    Size scalar; ///< of SymInt, SymFloat and SymBool
    std::vector<ValuePtr> items; ///< of Tuple and List

    /// The shared value of a node that yields nothing, or of which nothing is known.
    static const ValuePtr& none();
    /// A contiguous tensor of fixed shape.
    static ValuePtr tensor(DType dtype, std::span<const std::int64_t> shape, const std::string& device = "cpu");
    static ValuePtr tuple(std::vector<ValuePtr> items, Kind kind = Kind::Tuple);

    bool isTensor() const { return kind == Kind::Tensor; }
    bool hasItems() const { return kind == Kind::Tuple || kind == Kind::List; }
    /// Empty for a contiguous tensor, and where the strides are unknown. Else "channels last" or "strides [1, 4]".
    std::string layout() const;
    /// "f32[2, s0]", "Sym(s0)" or "(f32[2], i64[2])". Empty for None.
    std::string text() const;
};

/// "[2, s0]"
std::string sizesText(std::span<const Size> sizes);

} // namespace passlens
