"""Writes a build with a recipe of cures as Python. A trial executes the very blocks that fixed.py shows."""

import re
import textwrap
from typing import NamedTuple

from passlens._cures import Cure
from passlens._fix.build import Build, Method
from passlens._fix.trials import Recipe

HEADER = "# Written by `python -m passlens fix`."
DATA_SUFFIX = ".inputs.pt"

# These are followed by writing the export in another way, so their own code would only repeat it.
DROP_QUANTIZATION, IN_ONE_CALL = Cure("drop-quantization"), Cure("lower-in-one-call")
_NOT_STRICT = Cure("export-without-strict")
_STRUCTURAL = (DROP_QUANTIZATION, IN_ONE_CALL, _NOT_STRICT)

_IMPORTS = {
    "Path": "from pathlib import Path",
    "quantize_": "from torchao.quantization import quantize_",
    "quantize_pt2e": "from torchao.quantization.pt2e import quantize_pt2e",
    "exir": "from executorch import exir",
    "EdgeCompileConfig": "from executorch.exir import EdgeCompileConfig",
    "ExecutorchBackendConfig": "from executorch.exir import ExecutorchBackendConfig",
}
_IMPORT = re.compile(r"^(?:from \S+ )?import .*\n?", re.MULTILINE)


class Block(NamedTuple):
    step: str  # a cure's step, or one of: setup, data, export, calibration, conversion, lower, build
    code: str
    cure: Cure | None = None


def is_held_out(number: int) -> bool:
    return number % 3 == 1


class Source:
    """`stores_samples` says that the samples are the script's, so that fixed.py reads them from a file."""

    def __init__(self, build: Build, recipe: Recipe, *, stores_samples: bool = False) -> None:
        self._build, self._recipe, self._stores_samples = build, recipe, stores_samples
        self._has_several = list(build.methods) != ["forward"]
        self.opening = self._opening()
        self.methods = {name: self._method(name, method) for name, method in build.methods.items()}
        self.closing = self._closing()
        self.blocks = [*self.opening, *(b for each in self.methods.values() for b in each), *self.closing]
        self.imports = self._imports()

    def text(self) -> str:
        given = [name for name in self._build.speller.given if self.mentions(name)]
        arguments = ", ".join(["model, inputs, samples=None", *(["*", *given] if given else [])])
        lines = [HEADER, "", *self.imports, "", "", f"def build({arguments}):", _indented(self._help(given))]
        for block in self.blocks:
            code = _IMPORT.sub("", block.code).replace("built = edge.", "return edge.")
            if block.cure:
                comment = textwrap.fill(block.cure.sentence, 106, initial_indent="# ", subsequent_indent="# ")
                code = f"\n{comment}\n{code}\n" if code else f"\n{comment}"
            lines.append(_indented(code))
        return re.sub(r"\n\n\n(?= )", "\n\n", "\n".join(lines)) + "\n"

    def mentions(self, word: str) -> bool:
        return any(re.search(rf"(?<![\w.]){re.escape(word)}\b", block.code) for block in self.blocks)

    def _help(self, given: list[str]) -> str:
        methods = self._build.methods.values()
        text = "Returns the built program. `model` is the module that the script exported"
        text += (
            "." if any(each.is_quantized_already for each in methods) else ", in float, and may be changed."
        )
        text += " `inputs` is a tuple of example inputs, and `samples` a list of such tuples."
        if any(each.keywords for each in methods):
            text += " The values of keyword arguments come last in each tuple."
        if self._has_several:
            text += " All three are dicts by method."
        if given:
            text += f" Pass the script's own objects, which have no spelling here, as {', '.join(given)}."
        return f'"""{textwrap.fill(text, 100)}\n"""'

    def _imports(self) -> list[str]:
        code = "\n".join(block.code for block in self.blocks)
        lines = {line.strip() for line in _IMPORT.findall(code)} | {"import torch"}
        own = "\n".join(block.code for block in self.blocks if not block.cure)
        lines |= {line for name, line in _IMPORTS.items() if re.search(rf"(?<![\w.]){name}[.(]", own)}
        lines |= set(self._build.speller.imports_of(own))
        if "quantize" in code or self._build.is_quantized:
            lines.add("import executorch.kernels.quantized")
        names: dict[str, set[str]] = {}
        for start, _, some in sorted(
            line.partition(" import ") for line in lines if line.startswith("from ")
        ):
            names.setdefault(start, set()).update(some.split(", "))
        joined = [f"{start} import {', '.join(sorted(some))}" for start, some in names.items()]
        return sorted(line for line in lines if line.startswith("import ")) + joined

    def _cures(self, step: str) -> list[Block]:
        """Coarser quantization comes first, because a cure leaves alone what is quantized already."""

        def rank(cure: Cure) -> int:
            is_coarse = cure.arguments.get("bits") == 4 or "4-bits" in cure.kind
            return 0 if step != "model" or "quantize" not in cure.kind else 1 if is_coarse else 2

        chosen = [each for each in self._recipe if each.step == step and each not in _STRUCTURAL]
        return [Block(step, each.code, each) for each in sorted(chosen, key=rank)]

    def _remark(self, cure: Cure, step: str) -> list[Block]:
        return [Block(step, "", cure)] if cure in self._recipe else []

    def _opening(self) -> list[Block]:
        lowering = self._build.lowering
        lines = [f"partitioners = {lowering.partitioners}"]
        if lowering.is_by_method:
            lines = [f"by_method = {lowering.partitioners}", "partitioners = sum(by_method.values(), [])"]
        lines += [
            f"compile_config = {lowering.compile_config}",
            f"backend_config = {lowering.backend_config}",
        ]
        if self._has_several:
            lines.append("models, examples, all_samples, programs = model, inputs, samples or {}, {}")
        return [Block("setup", "\n".join(lines))]

    def _method(self, name: str, method: Method) -> list[Block]:
        blocks = []
        if self._has_several:
            choice = f"models[{name!r}], examples[{name!r}], all_samples.get({name!r})"
            blocks.append(Block("setup", f"\nmodel, inputs, samples = {choice}"))
        parameters = list(method.model.parameters())
        if parameters and not any(each.requires_grad for each in parameters):
            blocks.append(Block("setup", "model.requires_grad_(False)"))
        keeps = DROP_QUANTIZATION not in self._recipe
        blocks += self._remark(DROP_QUANTIZATION, "setup") + self._remark(_NOT_STRICT, "setup")
        blocks += self._cures("model")
        blocks += [Block("model", call) for call in method.quantize_calls if keeps]
        if (keeps and method.calibration) or self._cures("quantizer"):
            blocks += self._calibrated(name, method, is_own=keeps and method.calibration is not None)
        else:
            blocks.append(Block("export", self._export(method, "model", "inputs", method.export_options)))
        blocks += self._cures("program")
        return blocks + [Block("program", f"programs[{name!r}] = program")] * self._has_several

    def _calibrated(self, name: str, method: Method, *, is_own: bool) -> list[Block]:
        def stored(key: str) -> str:
            return f"torch.load(Path(__file__).with_suffix({DATA_SUFFIX!r}))[{key!r}][{name!r}]"

        example, options, guards, before = "inputs", method.export_options, "check_guards=False", []
        if is_own and (own := method.calibration):
            options, guards = own.export_options, "" if own.checks_guards else guards
            before = [Block("quantizer", own.quantizer)]
            data = "calibration = [inputs]"
            if own.inputs:
                example, data = "calibration[0]", f"calibration = {stored('calibration')}  # the script's own"
        else:
            data = f"samples = samples or {stored('samples') if self._stores_samples else '[inputs]'}\n"
            data += "calibration = [each for n, each in enumerate(samples) if n % 3 != 1]"
            data += "  # fix judged on the rest"
        count = len(method.inputs) - len(method.keywords)
        arguments = f"*each[:{count}], **{_keywords(method, 'each')}" if method.keywords else "*each"
        calibrate = "module = quantize_pt2e.prepare_pt2e(module, quantizer)\nwith torch.no_grad():\n"
        calibrate += f"    for each in calibration:\n        module({arguments})"
        return [
            Block("data", data),
            Block("export", self._export(method, "model", example, options)),
            *before,
            *self._cures("quantizer"),
            Block("module", f"module = program.module({guards})"),
            *self._cures("module"),
            Block("calibration", calibrate),
            Block("conversion", "module = quantize_pt2e.convert_pt2e(module)"),
            Block("program", self._export(method, "module", "inputs", method.export_options)),
        ]

    def _export(self, method: Method, model: str, inputs: str, options: str) -> str:
        if method.keywords:
            inputs = f"{inputs}[:{len(method.inputs) - len(method.keywords)}], {_keywords(method, inputs)}"
        if _NOT_STRICT in self._recipe:
            options = options.replace(", strict=True", "")
        return f"program = torch.export.export({model}, {inputs}{options})"

    def _closing(self) -> list[Block]:
        lowering = self._build.lowering
        calls, passes = lowering.edge_calls, lowering.passes
        arguments = ["programs" if self._has_several else "program", "compile_config=compile_config"]
        arguments += [f"constant_methods={lowering.constant_methods}"] if lowering.constant_methods else []
        function = "to_edge"
        if lowering.is_in_one_call or IN_ONE_CALL in self._recipe:
            function = "to_edge_transform_and_lower"
            arguments.insert(1, f"partitioner={'by_method' if lowering.is_by_method else 'partitioners'}")
            arguments += [f"transform_passes={passes}"] if passes else []
            calls = [call for call in calls if not call.startswith("to_backend(partitioners[")]
        lines = [
            f"edge = exir.{function}({', '.join(arguments)})",
            *(f"edge = edge.{call}" for call in calls),
        ]
        return [
            *self._cures("lowering"),
            *self._remark(IN_ONE_CALL, "lowering"),
            Block("lower", "\n".join(lines)),
            *self._cures("edge"),
            *self._cures("backend_config"),
            Block("build", "built = edge.to_executorch(backend_config)"),
        ]


def _keywords(method: Method, inputs: str) -> str:
    return f"dict(zip({method.keywords!r}, {inputs}[-{len(method.keywords)}:]))"


def _indented(code: str) -> str:
    return "\n".join(f"    {line}" if line else "" for line in code.split("\n"))
