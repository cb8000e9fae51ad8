"""Calls a graph several times in a row, on copies of its weights, and notes what each call writes to."""

import copy
from operator import attrgetter
from typing import Any

import torch
from torch import fx
from torch.utils import _pytree as pytree

from passlens._execution import cloned, is_large, written_by
from passlens._judge import Outcome, Update, identical
from passlens._recording.subjects import Signature, Subject

CALLS = 2  # of a graph with state. A buffer that starts at zero hides what the first call multiplies it by.


class CannotRun(Exception):
    """Its text is the stage's note."""


class Calls:
    def __init__(self, subject: Subject, signature: Signature) -> None:
        self._subject, self._signature = subject, signature
        self._weights: dict[str, Any] = {}  # by path, as the next call finds them
        self.written = written_by(subject.graph)
        self._written_names = {n.name if n.op == "placeholder" else n.target for n in self.written}
        self.writers: dict[str, fx.Node] = {}  # for each name in the last call's state
        self.has_state = False

    def attribute(self, path: str) -> Any:
        if path not in self._weights:
            self._weights[path] = self._private(attrgetter(path)(self._subject.module), path)
        return self._weights[path]

    def call(self, interpreter: fx.Interpreter, inputs: list[Any]) -> Outcome:
        """An interpreter of a graph whose weights are not lifted must fetch them from `attribute`."""
        values, names = self._sources(inputs)
        starts = {node: cloned(value) for node, value in values.items() if node in self.written}
        held = self._held_by_modules()
        held_starts = cloned(held)
        arguments = [value for node, value in values.items() if node.op == "placeholder"]
        results = pytree.tree_leaves(interpreter.run(*arguments, enable_io_processing=False))
        returned = self._signature.mutations(results)
        makers = self._signature.mutations(pytree.tree_leaves(list(self._subject.graph.nodes)[-1].args))
        state, self.writers = {}, {}
        for node, (key, name) in names.items():
            start, end = starts.get(node, values[node]), returned.get(key, values[node])
            if isinstance(maker := makers.get(key), fx.Node):  # even if a pass has made it change nothing
                self.writers[name] = maker
            if isinstance(start, torch.Tensor) and end is not start and not identical(start, end):
                end = cloned(end) if node in self.written else end
                state[name] = Update(start, end)
                if node in self.written:
                    self.writers.setdefault(name, self.written[node])
                if key in self._weights:
                    self._weights[key], self.has_state = cloned(end) if node in self.written else end, True
        for path, end in held.items():
            if not identical(held_starts[path], end):
                state[f"buffer {path}"], self.has_state = Update(held_starts[path], cloned(end)), True
        return Outcome(cloned(self._signature.user_outputs(results)), state)

    def _held_by_modules(self) -> dict[str, torch.Tensor]:
        """The buffers of the modules that a traced graph calls. Those of observers are not the model's."""
        paths = [str(node.target) for node in self._subject.graph.nodes if node.op == "call_module"]
        modules = {path: self.attribute(path) for path in paths}
        return {
            name: buffer
            for path, module in modules.items()
            if isinstance(module, torch.nn.Module) and not hasattr(module, "calculate_qparams")
            for name, buffer in module.named_buffers(path)
        }

    def _sources(self, inputs: list[Any]) -> tuple[dict[fx.Node, Any], dict[fx.Node, tuple[str, str]]]:
        """The value of each input and weight, with its key in the signature and its name in the state."""
        values, names, given = {}, {}, enumerate(inputs)
        for node in self._subject.graph.nodes:
            if node.op == "get_attr":
                path = str(node.target)
                values[node], names[node] = self.attribute(path), (path, f"buffer {path}")
            elif node.op == "placeholder" and node.name in self._signature.lifted:
                path = self._signature.lifted[node.name].target or node.name
                if path not in self._weights:
                    self._weights[path] = self._private(self._signature.value(node.name), node.name)
                values[node], names[node] = self._weights[path], (path, f"buffer {path}")
            elif node.op == "placeholder" and (pair := next(given, None)):  # the last may have defaults
                values[node], names[node] = self._private(pair[1], node.name), (node.name, f"input {pair[0]}")
        return values, names

    def _private(self, value: Any, name: str) -> Any:
        if isinstance(value, torch.ScriptObject):
            raise CannotRun("Not run: that could change the state of a TorchBind object.")
        if is_large(value) and name not in self._written_names:
            return value
        return copy.deepcopy(value) if isinstance(value, torch.nn.Module) else cloned(value)
