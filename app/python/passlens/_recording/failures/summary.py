"""One sentence on what went wrong, and what the model's author can do, for the exceptions that are common."""

import re

WHILE_TRACED = "The model threw an exception while it was traced."

# A pattern in the exception's text, the sentence, and the remedy. The first that matches counts.
_KNOWN = (
    (
        r"Could not extract spec",
        "This line needs a Python integer for a value that depends on the data, and an export has no data.",
        "Use the result of .item() as it is, without int() or range(), and state its range with "
        "torch._check. Or take the number from a tensor's shape.",
    ),
    (
        r"Could not guard on data-dependent expression u\d+ ([<>]=? -?\d+) \(",
        r"This line needs to know whether n \1, for a number n that depends on the data. An export has none.",
        "State the range of each such number where you compute it, as with n = x.item(), then "
        "torch._check(n >= low) and torch._check(n <= high). For a branch, use torch.cond or torch.where.",
    ),
    (
        r"Could not guard on data-dependent|[Dd]ata.dependent (?:branching|jump)",
        "Python needs a value here that depends on the data, and an export has no data.",
        "Use torch.where or torch.cond, or state what always holds with torch._check.",
    ),
    (
        r"specialized it to be a constant \([01]\)|0/1 specialized",
        "The example has a size of 0 or 1 in a dynamic dimension, and an export takes such a size as fixed.",
        "Use an example whose size is at least 2 there. The Dim may still have min=1.",
    ),
    (
        r"L\['(\w+)'\]\S* = (\d+) is not equal to L\['(\w+)'\]\S* = (\d+)",
        r"The inputs \3 and \1 share a Dim, but the example gives them the sizes \4 and \2.",
        "Give each of the two sizes a Dim of its own.",
    ),
    (
        r"Constraints violated|ConstraintViolation|conflicts with|Received user-specified dim",
        "The model does not take every size that dynamic_shapes declares.",
        "Change this line so that it works for each size, give sizes that must be equal the same Dim, or "
        "narrow the Dim.",
    ),
    (
        r"structure of `inputs` and `dynamic_shapes`|`dynamic_shapes` is specified as a dict",
        "dynamic_shapes does not have the structure of the inputs.",
        "Give one entry for each argument of forward, and None for an argument without a dynamic size.",
    ),
    (
        r"Missing out variants: \{'([\w:]+)'",
        r"The operator \1 was not delegated, and ExecuTorch has no kernel to run it on the CPU.",
        None,
    ),
    (
        r"Operator (?:torch\._ops\.)?([\w.]+) is not (?:in Core ATen|Aten Canonical)",
        r"The operator \1 is not among the Core ATen operators that ExecuTorch expects.",
        None,
    ),
    (
        r"Cannot evaluate (?:a finite|the shape) upper bound",
        "A size that depends on the data has no upper bound, so memory cannot be planned.",
        "State a bound with torch._check(size <= limit).",
    ),
    (
        r"Mutating module attribute (\w+)|attributes? [\w., ]+ (?:was|were) assigned during export",
        "forward assigns a tensor to a plain attribute, which an export cannot keep.",
        "Register the attribute with register_buffer, and change it in place.",
    ),
    (
        r"Constant ([\w.]+) is mutated",
        r"This line writes to \1, which is a plain attribute. An export makes a constant of such a tensor.",
        "Register the attribute with register_buffer.",
    ),
    (
        r"no fake impl registered for <\w+\(([\w:]+)\)",
        r"The custom operator \1 does not say what shapes it returns, and an export cannot run it.",
        "Give the operator a function that makes empty results, with register_fake.",
    ),
    (
        r"\.numpy\(\) is not supported|Cannot access data pointer",
        "This line reads a tensor's memory, and an export has no data.",
        "Write the line with PyTorch's operators.",
    ),
    (
        r"mismatched dtypes|violating dtype constraint",
        "An operator has a dtype that ExecuTorch's edge dialect does not allow for it.",
        "Convert the inputs of this line to float32 or int64.",
    ),
    (
        r"(?:Found|returned) <class '[^']+'> in output|Unsupported input type",
        "An input or an output has a class that torch.export does not know.",
        "Wrap the model in a module that takes and returns only tensors.",
    ),
)


def summary_of(text: str, stage: str, operator: str | None) -> tuple[str, str | None]:
    """The sentence and the remedy. `operator` is that of the node to blame."""
    for pattern, sentence, remedy in _KNOWN:
        if match := re.search(pattern, text):
            return match.expand(sentence), remedy
    if operator:
        return f"{stage} cannot handle {operator} here.", None
    if "export" in stage:
        return WHILE_TRACED, None
    return f"{stage} threw an exception that names no node.", None
