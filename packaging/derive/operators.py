"""Writes operators.tsv from the installed PyTorch: `python operators.py > operators.tsv`.

A `.pt2` file names its operators but does not hold their schemas. The table has what passlens needs of them.
"""

import importlib

import torch
from torch._library.utils import is_impure

NAMESPACES = ("aten", "prims", "profiler", "quantized_decomposed")
# These may return an argument or a view of it, though their schemas do not say so.
UNDECLARED_VIEWS = {"_unsafe_view", "broadcast_tensors", "einsum", "meshgrid", "sum_to_size", "to_dense"}
UNDECLARED_VIEWS |= {"type_as", "unsafe_split", "unsafe_split_with_sizes"}


def row(qualified: str) -> str:
    """The row for an operator such as `aten::add.Tensor`."""
    namespace, _, rest = qualified.partition("::")
    name, _, overload = rest.partition(".")
    operator = getattr(getattr(getattr(torch.ops, namespace), name), overload or "default")
    schema = operator._schema
    required = sum(not (argument.kwarg_only or argument.has_default_value()) for argument in schema.arguments)
    tensors = {
        f"{at}{each.name}": each for at, each in enumerate(schema.arguments) if "Tensor" in str(each.type)
    }
    written = [key for key, each in tensors.items() if each.is_write]
    shared = [key for key, each in tensors.items() if each.alias_info is not None and schema.returns]
    is_view = any(result.alias_info is not None for result in schema.returns)
    if not is_view:
        is_tagged = torch.Tag.maybe_aliasing_or_mutating in operator.tags and "_norm" not in name
        shared = list(tensors) if is_tagged or name in UNDECLARED_VIEWS else []
    has_effect = (
        torch.Tag.nondeterministic_seeded in operator.tags if schema.is_mutable else is_impure(operator)
    )
    flags = "w" * schema.is_mutable + "i" * has_effect + "v" * is_view
    return f"{operator}\t{required}{flags}\t{' '.join(written)}\t{' '.join(shared)}".rstrip("\t")


def main() -> None:
    importlib.import_module("torch.ao.quantization.fx._decomposed")  # registers quantized_decomposed
    names = {f"{schema.name}.{schema.overload_name}" for schema in torch._C._jit_get_all_schemas()}
    print(f"# PyTorch {torch.__version__}. Operator, required positional arguments, and flags:", end=" ")
    print("w writes to an argument, i has another effect, v returns a view.", end=" ")
    print("Then the arguments that it writes, and those whose memory a result may share.")
    print("\n".join(sorted(row(name) for name in names if name.partition("::")[0] in NAMESPACES)))


if __name__ == "__main__":
    main()
