"""The vendors' real partitioners, behind stand-ins for the native modules that need their SDKs."""

import sys
from collections import Counter
from unittest import mock

from executorch.exir import to_edge_transform_and_lower
from executorch.exir.backend.backend_details import CompileSpec, PreprocessResult

native = mock.MagicMock()
native.PyEnnWrapperAdaptor.EnnWrapper().IsNodeSupportedByBackend.return_value = False
sys.modules["executorch.backends.samsung.python"] = native
for wrapper in ("PyEnnWrapperAdaptor", "PyGraphWrapperAdaptor"):
    sys.modules[f"executorch.backends.samsung.python.{wrapper}"] = getattr(native, wrapper)


def preprocess(programs, specs):
    return {name: [PreprocessResult(b"stand-in") for _ in each] for name, each in programs.items()}


def outcome(edge):
    graph = edge.exported_program().graph
    calls = Counter(node.target.__name__ for node in graph.nodes if node.op == "call_function")
    del calls["getitem"]
    return {"partitions": calls.pop("executorch_call_delegate", 0), "cpu": calls}


def samsung(program):
    """As `to_edge_transform_and_lower_to_enn`, which takes no dynamic shapes. It changes `program`."""
    from executorch.backends.samsung._passes import DecomposeRemainder, DecomposeRoll
    from executorch.backends.samsung.enn_preprocess import EnnBackend
    from executorch.backends.samsung.partition.enn_partitioner import EnnPartitioner
    from executorch.backends.samsung.utils.export_utils import get_edge_compile_config

    for step in (DecomposeRoll(), DecomposeRemainder()):
        step(program.graph_module)
    with mock.patch.object(EnnBackend, "preprocess_multimethod", preprocess):
        partitioner = EnnPartitioner([CompileSpec("enn_compile_options", b"")])
        return to_edge_transform_and_lower(
            program, partitioner=[partitioner], compile_config=get_edge_compile_config()
        )


def qualcomm(model, inputs):
    """The stand-in for the SDK takes every node that a builder hands it."""
    from executorch.backends.qualcomm.partition import qnn_partitioner
    from executorch.backends.qualcomm.qnn_preprocess import QnnBackend
    from executorch.backends.qualcomm.utils import utils

    specs = utils.generate_qnn_executorch_compiler_spec(
        utils.QcomChipset.SM8650, utils.generate_htp_compiler_spec(use_fp16=True)
    )
    with (
        mock.patch.object(qnn_partitioner, "get_current_qnn_manager"),
        mock.patch.object(utils, "QnnManagerContext"),
        mock.patch.object(QnnBackend, "preprocess_multimethod", preprocess),
    ):
        return utils.to_edge_transform_and_lower_to_qnn(model, inputs, specs)
