"""What a built program returns, takes and holds."""

from collections.abc import Iterator
from typing import Any

from torch.utils import _pytree as pytree

from passlens._execution import cloned, input_specs, weights_of
from passlens._fix.build import Inputs
from passlens._fix.loaded import Loaded
from passlens._repro.cutting import tidy

_SMALL_BYTES = 4096


def outputs_of(loaded: Loaded, name: str, samples: list[Inputs]) -> Iterator[list[Any]]:
    return (cloned(loaded.call(name, leaves_of(each))) for each in samples)


def leaves_of(inputs: Inputs) -> list[Any]:
    return [tidy(each) for each in cloned(pytree.tree_leaves(inputs))]


def interface_of(built: Any) -> dict[str, Any]:
    """The types and the largest sizes of each method's inputs and outputs."""

    def described(value: Any, is_input: bool) -> Any:
        if not hasattr(value, "sizes"):
            return type(value).__name__
        is_dynamic = is_input and int(value.shape_dynamism)
        layout = [each for each in value.dim_order if value.sizes[each] != 1]
        return int(value.scalar_type), list(value.sizes), layout, is_dynamic

    return {
        plan.name: [
            [described(plan.values[index].val, indices is plan.inputs) for index in indices]
            for indices in (plan.inputs, plan.outputs)
        ]
        for plan in built.executorch_program.execution_plan
    }


def counts_of(built: Any) -> tuple[int, int]:
    """The calls of delegates, and those of kernels."""
    plans = built.executorch_program.execution_plan
    kinds = [
        type(each.instr_args).__name__ for p in plans for chain in p.chains for each in chain.instructions
    ]
    return kinds.count("DelegateCall"), kinds.count("KernelCall")


def has_unused_weights(built: Any) -> bool:
    for program in map(built.exported_program, built.methods):
        weights = weights_of(program)
        unread = (spec.target for node, spec in input_specs(program).items() if not node.users)
        if any(getattr(weights.get(path or ""), "nbytes", 0) > _SMALL_BYTES for path in unread):
            return True
    return False
