"""Writes operators.tsv from the installed PyTorch: `python operators.py > operators.tsv`.

A `.pt2` file names its operators but does not hold their schemas. The table has what passlens needs of them.
"""

import importlib

import torch
from torch._library.utils import is_impure

NAMESPACES = ("aten", "prims", "profiler", "quantized_decomposed")


def row(qualified: str) -> str:
    """The row for an operator such as `aten::add.Tensor`."""
    namespace, _, rest = qualified.partition("::")
    name, _, overload = rest.partition(".")
    operator = getattr(getattr(getattr(torch.ops, namespace), name), overload or "default")
    schema = operator._schema
    required = sum(not (argument.kwarg_only or argument.has_default_value()) for argument in schema.arguments)
    is_view = any(result.alias_info is not None for result in schema.returns)
    flags = "w" * schema.is_mutable + "i" * is_impure(operator) + "v" * is_view
    return f"{operator}\t{required}{flags}"


def main() -> None:
    importlib.import_module("torch.ao.quantization.fx._decomposed")  # registers quantized_decomposed
    names = {f"{schema.name}.{schema.overload_name}" for schema in torch._C._jit_get_all_schemas()}
    print(f"# PyTorch {torch.__version__}. Operator, required positional arguments, and flags:", end=" ")
    print("w writes to an argument, i is kept by dead code elimination, v returns a view.")
    print("\n".join(sorted(row(name) for name in names if name.partition("::")[0] in NAMESPACES)))


if __name__ == "__main__":
    main()
