"""`samsung.py FOLDER FIRST END` saves generated models, each with the answer of Samsung's real partitioner.

It is a program of its own, so that it can run under another release of ExecuTorch than the tests do.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from unittest import mock

import torch
from generated import generated

# The native wrapper needs Samsung's SDK.
native = mock.MagicMock()
native.PyEnnWrapperAdaptor.EnnWrapper().IsNodeSupportedByBackend.return_value = False
sys.modules["executorch.backends.samsung.python"] = native
for wrapper in ("PyEnnWrapperAdaptor", "PyGraphWrapperAdaptor"):
    sys.modules[f"executorch.backends.samsung.python.{wrapper}"] = getattr(native, wrapper)


def partitioned(model, inputs):
    from executorch import version
    from executorch.backends.samsung.enn_preprocess import EnnBackend
    from executorch.backends.samsung.utils.export_utils import to_edge_transform_and_lower_to_enn
    from executorch.exir.backend.backend_details import CompileSpec, PreprocessResult

    with mock.patch.object(EnnBackend, "preprocess", return_value=PreprocessResult(b"stand-in")):
        specs = [CompileSpec("enn_compile_options", b"")]
        graph = (
            to_edge_transform_and_lower_to_enn(model, inputs, compile_specs=specs).exported_program().graph
        )
    calls = Counter(node.target.__name__ for node in graph.nodes if node.op == "call_function")
    del calls["getitem"]
    return {
        "partitions": calls.pop("executorch_call_delegate", 0),
        "cpu": calls,
        "version": version.__version__,
    }


def save(path, model, inputs):
    torch.export.save(torch.export.export(model, inputs), path.with_suffix(".pt2"))
    path.with_suffix(".json").write_text(json.dumps(partitioned(model, inputs)))


if __name__ == "__main__":
    for seed in range(int(sys.argv[2]), int(sys.argv[3])):
        save(Path(sys.argv[1], str(seed)), *generated(seed))
