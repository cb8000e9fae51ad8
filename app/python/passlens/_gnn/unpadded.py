"""Runs a program that still holds opaque operators, with edge lists as short as PyG would make them.

Such a program cannot run as it is: its layers would take the padding for edges. Here each operator's padding
is cut off at once, so the result owes nothing to the engine's guards and can be used to judge them. The
export wrote the padded length into some nodes, such as `view(E, 4)` and `ones(E)`, which are fitted to the
true length when they meet a tensor that has it.
"""

import math
from typing import Any

import torch
from torch import Tensor, fx
from torch.utils._pytree import tree_map_only

_RESHAPES = ("view", "reshape", "_unsafe_view", "view_copy")
_INDEXED = ("index", "scatter", "gather", "embedding")  # their first argument has a row per node


def _exported_shape(node: fx.Node) -> tuple[Any, ...]:
    return tuple(getattr(node.meta.get("val"), "shape", ()))


def _without_padding(result: Any) -> Any:
    """An opaque operator yields an edge list first, if at all, and then tensors with a row per edge."""
    edges, *per_edge = result if isinstance(result, list) else [result]
    if edges.is_floating_point() or edges.dim() != 2:
        return result
    real = edges[0] >= 0
    return (
        [edges[:, real], *(rows[real] for rows in per_edge)] if isinstance(result, list) else edges[:, real]
    )


def _axis_after_reshape(shape: tuple[int, ...], axis: int, result: tuple[int, ...]) -> int:
    """The longest of the result's dimensions that take their elements from along `axis`."""
    start, end = math.prod(shape[:axis]), math.prod(shape[: axis + 1])
    places = (
        p for p in range(len(result)) if math.prod(result[:p]) < end and math.prod(result[: p + 1]) > start
    )
    return max(places, key=lambda place: result[place], default=0)


class Unpadded(fx.Interpreter):
    def run_node(self, n: fx.Node) -> Any:
        if not isinstance(n.target, torch._ops.OpOverload):
            result = super().run_node(n)
            return Unpadded(result).run if isinstance(result, fx.GraphModule) else result
        name = n.target._opname
        if name == "_assert_tensor_metadata":
            return None
        args, kwargs = self.fetch_args_kwargs_from_env(n)
        if shortened := self._shortened_input(n):
            args = self._fitted(n, name, list(args), *shortened)
        result = n.target(*args, **kwargs)
        return _without_padding(result) if n.target.namespace == "passlens" else result

    def _shortened_input(self, node: fx.Node) -> tuple[fx.Node, int] | None:
        """An input that is shorter than it was in the export, and along which axis."""
        for source in node.all_input_nodes:
            actual = getattr(self.env[source], "shape", ())
            for axis, (was, now) in enumerate(zip(_exported_shape(source), actual, strict=False)):
                if isinstance(was, int) and was != now:
                    return source, axis
        return None

    def _fitted(
        self, node: fx.Node, name: str, args: list[Any], source: fx.Node, axis: int
    ) -> tuple[Any, ...]:
        shape, result = _exported_shape(source), _exported_shape(node)
        padded, true = shape[axis], self.env[source].size(axis)

        def fitted(tensor: Tensor) -> Tensor:
            if isinstance(tensor, torch.nn.Parameter) or padded not in tensor.shape:
                return tensor
            return tensor.narrow(tensor.shape.index(padded), 0, true)

        if name in _RESHAPES or name == "expand":
            place = (
                axis + len(result) - len(shape)
                if name == "expand"
                else _axis_after_reshape(shape, axis, result)
            )
            return args[0], [*result[:place], result[place] * true // padded, *result[place + 1 :]]
        if name == "cat" and result[axis] != padded:
            return tuple(args)
        first = 1 if name.startswith(_INDEXED) else 0
        return (*args[:first], *tree_map_only(Tensor, fitted, args[first:]))
