// What each family of ATen operators does with the dimensions of its inputs. An operator that is not listed
// here gets a finding when it meets padding, so a gap in these lists is never silent.

#include "engine/gnn/padding/axes.h"

#include "engine/support/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace passlens {

namespace {

using Axis = std::optional<int>;

constexpr std::string_view copies = "alias broadcast_to clone contiguous detach expand expand_as lift_fresh";
constexpr std::string_view reshapes =
    "_unsafe_view flatten reshape reshape_as squeeze unflatten unsqueeze view view_as";
constexpr std::string_view permutations = "mT movedim numpy_T permute swapaxes t transpose";
constexpr std::string_view rearrangements =
    "cat chunk concat concatenate flip narrow roll select slice split split_with_sizes stack unbind";

constexpr std::string_view elementwise =
    "__and__ __iand__ __ior__ __or__ __xor__ _to_copy abs acos acosh add addcdiv addcmul alpha_dropout asin asinh "
    "atan atan2 atanh bitwise_and bitwise_not bitwise_or bitwise_xor ceil celu clamp clamp_max clamp_min clip copy "
    "copysign cos cosh deg2rad div dropout elu empty_like eq erf erfc exp exp2 expm1 feature_dropout fill floor "
    "floor_divide fmax fmin fmod frac full_like ge gelu gt hardshrink hardsigmoid hardswish hardtanh hypot isclose "
    "isfinite isinf isnan le leaky_relu lerp log log10 log1p log2 log_sigmoid logaddexp logical_and logical_not "
    "logical_or logical_xor logit lt masked_fill maximum minimum mish mul nan_to_num native_dropout ne neg "
    "ones_like pow rad2deg rand_like randn_like reciprocal relu relu6 remainder round rrelu rsqrt rsub selu sgn "
    "sigmoid sign silu sin sinc sinh softplus softshrink sqrt square sub tan tanh threshold to true_divide trunc "
    "type_as where xlogy zero zeros_like";

/// These work along their argument `dim` or `dims`, and leave the other dimensions in order.
constexpr std::string_view alongDims =
    "_log_softmax _softmax all amax amin any argmax argmin argsort cosine_similarity cross cumprod cumsum glu "
    "linalg_cross linalg_norm linalg_vecdot linalg_vector_norm log_softmax "
    "logsumexp max mean median min nansum norm prod repeat_interleave scatter scatter_add scatter_reduce "
    "select_scatter slice_scatter softmax sort std std_mean sum topk var var_mean";

/// These treat the entries of their first input's first dimension as separate samples.
constexpr std::string_view perSample = "conv1d conv2d convolution group_norm native_group_norm";
constexpr std::string_view batchNorms = "_native_batch_norm_legit_no_training batch_norm";

std::int64_t listLength(const Call& call, std::string_view argument)
{
    const Argument* given = call.node.argument(argument);
    return given && given->get<Sequence>() ? std::ssize(given->get<Sequence>()->items) : 0;
}

Axis unless(bool isMixed, int axis)
{
    return isMixed ? Axis() : axis;
}

Axis throughReshape(const Call& call, const Input& input, int axis)
{
    double before = 1;
    for (int i = 0; i < axis; ++i)
        before *= static_cast<double>(input.shape[i]);
    double passed = 1;
    for (int i = 0; i < call.rank(); ++i) {
        if (passed == before && call.result[i] == input.shape[axis])
            return i;
        passed *= static_cast<double>(call.result[i]);
    }
    return {};
}

Axis throughPermutation(const Call& call, int axis)
{
    const int rank = call.rank();
    const auto dim = [&](std::string_view name) {
        return static_cast<int>((call.integer(name).value_or(0) % rank + rank) % rank);
    };
    const auto swapped = [axis](int a, int b) { return axis == a ? b : axis == b ? a : axis; };
    if (call.family == "permute") {
        const std::vector<int> order = call.dims(rank).value_or(std::vector<int>());
        const auto found = std::ranges::find(order, axis);
        return unless(found == order.end(), static_cast<int>(found - order.begin()));
    }
    if (call.family == "movedim") {
        const int rest = axis - (axis > dim("source") ? 1 : 0);
        return unless(!call.integer("source"),
                      axis == dim("source") ? dim("destination") : rest + (rest >= dim("destination") ? 1 : 0));
    }
    if (call.family == "transpose")
        return swapped(dim("dim0"), dim("dim1"));
    if (call.family == "swapaxes")
        return swapped(dim("axis0"), dim("axis1"));
    return call.family == "mT" ? swapped(rank - 2, rank - 1) : rank - 1 - axis;
}

Axis pastDims(const Call& call, const Input& input, int axis)
{
    if (call.family == "stack" || (call.family == "select_scatter" && input.argument == "src")) {
        const std::optional<std::vector<int>> added = call.dims(call.rank());
        return added ? Axis(axis + (added->front() <= axis ? 1 : 0)) : Axis();
    }
    // Some of these broadcast their inputs first.
    const int rank = std::ranges::max(call.inputs, {}, &Input::rank).rank();
    axis += rank - input.rank();
    if (call.actsAlong(axis, rank))
        return unless(call.family != "slice", axis); // the caller rejects a slice that changes the length
    const std::vector<int> dims = *call.dims(rank);
    const auto dropped = call.rank() < rank ? std::ranges::count_if(dims, [axis](int dim) { return dim < axis; }) : 0;
    return axis - static_cast<int>(dropped);
}

Axis throughMatmul(const Call& call, const Input& input, int axis)
{
    const bool isAddend = call.isOneOf("addmm baddbmm") && input.argument == "self";
    const bool isRight = input.argument == call.inputs.back().argument;
    const bool hasVector = call.inputs.back().rank() == 1;
    const int summed = isRight ? std::max(input.rank() - 2, 0) : input.rank() - 1;
    if (isRight && call.inputs.front().rank() == 1 && call.family == "matmul")
        return unless(axis == summed, axis - (axis > summed ? 1 : 0));
    return unless(!isAddend && axis == summed, hasVector ? axis : axis + call.rank() - input.rank());
}

Axis throughEinsum(const Call& call, const Input& input, int axis)
{
    const Argument* given = call.node.argument("equation");
    std::string equation = given && given->get<std::string>() ? *given->get<std::string>() : "";
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    if (arrow == std::string::npos || equation.find('.') != std::string::npos)
        return {};
    const std::vector<std::string_view> terms = split(std::string_view(equation).substr(0, arrow), ',');
    if (input.position >= std::ssize(terms) || axis >= std::ssize(terms[input.position]))
        return {};
    const std::size_t place = equation.find(terms[input.position][axis], arrow);
    return unless(place == std::string::npos, static_cast<int>(place - arrow - 2));
}

/// For `self[indices]`, where the tensors among the indices stand side by side.
Axis throughIndex(const Call& call, const Input& input, int axis)
{
    std::vector<Input> indices = call.inputs;
    std::erase_if(indices, [](const Input& each) { return each.argument != "indices"; });
    if (indices.empty() || indices.back().position - indices.front().position + 1 != std::ssize(indices))
        return {};
    const int first = indices.front().position;
    if (input.argument == "indices")
        return first + axis + std::ranges::max(indices, {}, &Input::rank).rank() - input.rank();
    if (axis < first)
        return axis;
    return unless(axis <= indices.back().position, axis + call.rank() - input.rank());
}

Axis throughLookup(const Call& call, const Input& input, int axis)
{
    if (call.family == "index")
        return throughIndex(call, input, axis);
    if (call.isOneOf("embedding one_hot"))
        return unless(input.argument == "weight", axis);
    const std::optional<std::vector<int>> dims = call.dims(call.rank());
    if (!dims)
        return {};
    if (input.argument == "index")
        return call.family == "gather" ? axis : dims->front();
    return unless(axis == dims->front(), axis);
}

Axis candidate(const Call& call, const Input& input, int axis)
{
    const bool isFirst = &input == call.inputs.data();
    const int aligned = axis + call.rank() - input.rank();
    const bool isPairwise = call.isOneOf("max min") && call.inputs.size() == 2;
    if (call.isOneOf(elementwise) || call.isOneOf(copies) || call.family == "repeat" || isPairwise)
        return aligned;
    if (call.isOneOf(reshapes))
        return throughReshape(call, input, axis);
    if (call.isOneOf(permutations))
        return throughPermutation(call, axis);
    if (call.isOneOf(alongDims) || call.isOneOf(rearrangements))
        return pastDims(call, input, axis);
    if (call.isOneOf("embedding gather index index_select one_hot"))
        return throughLookup(call, input, axis);
    if (call.isOneOf("addmm baddbmm bmm matmul mm mv"))
        return throughMatmul(call, input, axis);
    if (call.family == "einsum")
        return throughEinsum(call, input, axis);
    if (call.isOneOf("linear pairwise_distance"))
        return unless((call.family == "linear" && !isFirst) || axis == input.rank() - 1, axis);
    if (call.isOneOf("layer_norm native_layer_norm rms_norm"))
        return unless(!isFirst || axis >= input.rank() - listLength(call, "normalized_shape"), axis);
    if (call.isOneOf("constant_pad_nd pad"))
        return unless(axis >= input.rank() - listLength(call, "pad") / 2, axis);
    if (call.isOneOf(batchNorms) || call.family == "prelu") {
        const Argument* training = call.node.argument("training");
        return unless(!isFirst || axis == 1 || (training && *training != Argument(false)), axis);
    }
    return unless(!call.isOneOf(perSample) || !isFirst || axis != 0, axis);
}

} // namespace

std::optional<int> followAxis(const Call& call, const Input& input, int axis)
{
    if (call.rank() == 0 || axis >= input.rank())
        return {};
    const Axis found = candidate(call, input, axis);
    return found && *found >= 0 && *found < call.rank() && call.result[*found] == input.shape[axis] ? found : Axis();
}

std::optional<Padding> followReshape(const Call& call, const Padded& padded, Slots& slots)
{
    // In row-major order, the slots advance every `step` elements, and start again every `cycle`.
    const Shape& shape = padded.input->shape;
    const Slots::Repetition old = slots.repetition(padded.padding.slots);
    const auto stride = [](const Shape& sizes, int axis) {
        return std::accumulate(sizes.begin() + axis + 1, sizes.end(), 1.0, std::multiplies<>());
    };
    const double step = stride(shape, padded.padding.axis) * old.inner;
    const double cycle = stride(shape, padded.padding.axis - 1) / old.outer;
    for (int axis = 0; axis < call.rank() && isReshape(call); ++axis) {
        const double inner = step / stride(call.result, axis);
        const double outer = stride(call.result, axis - 1) / cycle;
        const auto isCount = [](double value) {
            return value >= 1 && value <= INT32_MAX && value == std::floor(value);
        };
        if (isCount(inner) && isCount(outer)) {
            const SlotsId repeated = slots.repeated({old.base, std::llround(outer), std::llround(inner)});
            return Padding{repeated, axis, padded.padding.holdsFiller};
        }
    }
    return {};
}

bool ignoresContent(const Call& call, const Input& input)
{
    return call.isOneOf("_assert_tensor_metadata new_empty new_full new_ones new_zeros sym_size")
           || (call.isOneOf("to type_as") && input.argument == "other");
}

bool onlyMovesElements(const Call& call)
{
    return call.isOneOf(copies) || call.isOneOf(reshapes) || call.isOneOf(permutations) || call.isOneOf(rearrangements);
}

bool isReshape(const Call& call)
{
    return call.isOneOf(reshapes);
}

} // namespace passlens
