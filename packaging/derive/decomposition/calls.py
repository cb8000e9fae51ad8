"""Sample calls of ATen operators, as they stand in an export that is not yet decomposed."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch._ops import OpOverload
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from .usual import usual_calls

LARGEST_TENSOR = 100_000
SAMPLES_PER_DTYPE = {torch.float32: 60, torch.int64: 3, torch.bool: 2}


@dataclass
class Call:
    operator: OpOverload
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any
    is_usual: bool = False

    def arguments(self) -> Iterator[tuple[str, torch.Argument, Any]]:
        """Each argument's key in the table, its declaration, and its value or its default."""
        for index, declared in enumerate(self.operator._schema.arguments):
            given = self.args[index] if index < len(self.args) else self.kwargs.get(declared.name)
            yield f"{index}{declared.name}", declared, declared.default_value if given is None else given


def is_composite(operator: OpOverload) -> bool:
    key = torch._C.DispatchKey.CompositeImplicitAutograd
    return key in operator.py_kernels or operator.has_kernel_for_dispatch_key(key)


def is_plain(value: Any) -> bool:
    """Whether a model for a phone could hold it. The rest would only add cases to the table."""
    if not isinstance(value, torch.Tensor):
        return not isinstance(value, complex | torch.Generator)
    return value.layout == torch.strided and not value.is_complex() and 0 < value.numel() <= LARGEST_TENSOR


class Listener(TorchDispatchMode):
    """Hears each operator. In inference mode, composite operators arrive whole."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []

    def __torch_dispatch__(self, func: OpOverload, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        self.calls.append(Call(func, args, kwargs or {}, result))
        return result


def heard(function: Callable[[], Any], depth: int = 2) -> list[Call]:
    """The calls that a function makes, and those that its composite operators make in turn."""
    with torch.inference_mode(), Listener() as listener, contextlib.suppress(Exception):
        function()
    calls = list(listener.calls)
    for call in listener.calls:
        if depth and is_composite(call.operator):
            calls += heard(partial(call.operator.decompose, *call.args, **call.kwargs), depth - 1)
    return calls


def tested_calls() -> Iterator[Call]:
    """From the inputs with which PyTorch tests its own operators."""
    for info, (dtype, count) in itertools.product(op_db, SAMPLES_PER_DTYPE.items()):
        if dtype not in info.supported_dtypes("cpu") or info.name.startswith(
            ("masked.", "jiterator", "_refs")
        ):
            continue
        torch.manual_seed(0)
        with contextlib.suppress(Exception):
            for sample in itertools.islice(info.sample_inputs("cpu", dtype), count):
                yield from heard(partial(info.op, sample.input, *sample.args, **sample.kwargs))


def guessed_calls(operator: OpOverload) -> Iterator[Call]:
    """For an operator without tests, such as an alias: whatever it accepts of a few simple arguments."""
    for shape, dtype, number in itertools.product(
        [(2, 2), (2, 2, 2, 2), (2, 2, 2), (2,), (2, 2, 2, 2, 2)],
        [torch.float32, torch.int64, torch.bool],
        [1, 2],
    ):

        def guess(
            declared: torch.Argument, shape: Any = shape, dtype: Any = dtype, number: int = number
        ) -> Any:
            if declared.name in ("index", "indices", "target", "mask", "condition"):
                dtype = torch.bool if declared.name in ("mask", "condition") else torch.int64
            tensor = torch.ones(shape, dtype=dtype)
            by_type = {
                "Tensor": tensor,
                "List[Tensor]": [tensor, tensor.clone()],
                "bool": False,
                "float": 0.5,
            }
            by_type |= {"int": number, "number": number, "List[int]": [number] * (declared.N or len(shape))}
            return by_type.get(str(declared.type))

        required = [each for each in operator._schema.arguments if not each.has_default_value()]
        args = [guess(each) for each in required if not each.kwarg_only]
        kwargs = {each.name: guess(each) for each in required if each.kwarg_only}
        if calls := heard(partial(operator, *args, **kwargs), depth=0):
            yield calls[0]
            return


def sample_calls(wanted: list[OpOverload]) -> dict[OpOverload, list[Call]]:
    """Calls of each wanted operator, first those that models usually make."""
    samples: dict[OpOverload, list[Call]] = {operator: [] for operator in wanted}

    def keep(calls: Iterator[Call] | list[Call]) -> None:
        for call in calls:
            values = tree_leaves((call.args, call.kwargs, call.result))
            if call.operator in samples and (call.is_usual or all(map(is_plain, values))):
                samples[call.operator].append(call)

    for function in usual_calls():
        keep([Call(each.operator, each.args, each.kwargs, each.result, True) for each in heard(function, 0)])
    keep(tested_calls())
    for operator in wanted:
        # The kernels of backward and private operators trust their arguments, and a guess can crash them.
        if not samples[operator] and not re.search(r"backward|\._[a-z]|fbgemm|sparse", str(operator)):
            keep(guessed_calls(operator))
    return samples
