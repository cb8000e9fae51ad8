"""State that a model keeps in plain attributes, or in buffers whose changes the export has not seen."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import nn
from torch.utils import _pytree as pytree

from passlens._judge import identical
from passlens._recording.findings import Finding, finding
from passlens._recording.model.sites import assignment_of
from passlens._recording.model.user_model import Reference

_MODULES_OWN = frozenset(vars(nn.Module()))
_MOST_CALLS, _MOST_TRIED = 8, 8

_Attribute = tuple[nn.Module, str]


def python_state(
    reference: Reference,
    written: Collection[str],
    lists: list[list[Any]],
    differs: Callable[[list[Any], list[Any]], bool],
) -> Finding | None:
    """Tries whether a later call gives other outputs once the attributes have their first values again.

    `written` are the paths of the buffers that the export writes to.
    """
    if (model := reference.model) is None:
        return None
    *earlier, last = (lists if len(lists) > 1 else lists * 2)[:_MOST_CALLS]
    with suppress(Exception):  # the model may not take a second call
        constant = _make_attributes_of_buffers(model, written)
        first = _attributes(model)
        reference.call(earlier[0])
        if not _changed(first, _attributes(model)):
            return None
        for inputs in earlier[1:]:
            reference.call(inputs)
        later, buffers = _attributes(model), [each.clone() for each in model.buffers()]
        changed, outputs = _changed(first, later), reference.call(last)

        def matter(chosen: list[_Attribute]) -> bool:
            for buffer, value in zip(model.buffers(), buffers, strict=True):
                buffer.copy_(value)
            _restore(model, {key: v for key, v in later.items() if key not in chosen})
            _restore(model, {key: first[key] for key in chosen if key in first}, removing=chosen)
            return differs(outputs, reference.call(last))

        if not matter(changed):
            return None
        part, name = changed[0]
        with suppress(Exception):  # one attribute may not fit the others
            part, name = next(each for each in changed[:_MOST_TRIED] if matter([each]))
        message = (
            f"The model keeps state in the attribute {name}, which the export made a constant. A later "
            "call of the model depends on the earlier calls, and a later call of the program does not."
        )
        remedy = "Keep the state in a buffer from register_buffer, and change that in place."
        if (part, name) in constant:
            message = message.replace("the attribute", "the buffer")
            remedy = (
                f"Register {name} with a tensor as its first value, and write to it with "
                f"self.{name}.copy_(value.detach()). An export does not see a write through .data."
            )
        return finding("output-loss", "warning", message, remedy, trace=assignment_of(part, name))
    return None


def _make_attributes_of_buffers(model: nn.Module, written: Collection[str]) -> list[_Attribute]:
    """To the program, a buffer that it never writes to is as constant as an attribute."""
    state = {id(each) for path, each in model.named_buffers(remove_duplicate=False) if path in written}
    found = [
        (part, name) for part in model.modules() for name, v in part._buffers.items() if id(v) not in state
    ]
    for part, name in found:
        vars(part)[name] = part._buffers.pop(name)
    return found


def _attributes(model: nn.Module) -> dict[_Attribute, Any]:
    found = {(part, name): v for part in model.modules() for name, v in vars(part).items()}
    return _copied(model, {key: value for key, value in found.items() if key[1] not in _MODULES_OWN})


def _copied(model: nn.Module, values: dict[_Attribute, Any]) -> dict[_Attribute, Any]:
    """A tensor in the memory of a buffer is part of the program's state, so it is not copied."""
    known = {each.untyped_storage().data_ptr() for each in model.buffers() if type(each) is torch.Tensor}

    def copy(value: Any) -> Any:
        is_plain = type(value) is torch.Tensor and value.untyped_storage().data_ptr() not in known
        return value.clone() if is_plain else value

    return {key: pytree.tree_map(copy, value) for key, value in values.items()}


def _restore(model: nn.Module, values: dict[_Attribute, Any], removing: Sequence[_Attribute] = ()) -> None:
    for part, name in removing:
        vars(part).pop(name, None)
    for (part, name), value in _copied(model, values).items():
        vars(part)[name] = value


def _changed(old: dict[_Attribute, Any], new: dict[_Attribute, Any]) -> list[_Attribute]:
    return [key for key, value in new.items() if key not in old or not _is_same(old[key], value)]


def _is_same(old: Any, new: Any) -> bool:
    def are_equal(a: Any, b: Any) -> bool:
        if a is not b and isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor):
            return identical(a, b)
        return a is b or (isinstance(a, (int, float, str)) and type(a) is type(b) and a == b)

    olds, news = pytree.tree_leaves(old), pytree.tree_leaves(new)
    return len(olds) == len(news) and all(map(are_equal, olds, news))
