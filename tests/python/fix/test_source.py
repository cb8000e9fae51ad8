"""Without any cure, the source that fix writes builds what the script built."""

import copy
import io
import runpy

import pytest
import torch
from executorch import exir
from executorch.backends.xnnpack.partition.config.xnnpack_config import ConfigPrecisionType
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir.pass_base import ExportPass
from executorch.exir.passes import MemoryPlanningPass
from small_models import Net, linears
from torch import nn
from torch.export import Dim, export
from torchao import quantization

from passlens._cures import cure
from passlens._fix.observer import Observer
from passlens._fix.source import Source


def rebuilt(script, folder, *arguments, **keywords):
    observer = Observer()
    with observer.watching():
        built = script()
    (folder / "fixed.py").write_text(Source(observer.build(), ()).text())
    return built, runpy.run_path(folder / "fixed.py")["build"](*arguments, **keywords)


def test_quantized_layers_dynamic_shapes_keywords_and_options(tmp_path):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleDict({"it's": nn.Linear(32, 32), "last": nn.Linear(32, 4)})

        def forward(self, x, *, scale):
            return self.layers["last"](self.layers["it's"](x)) * scale

    def script():
        model = copy.deepcopy(original)
        config = quantization.Int8DynamicActivationIntxWeightConfig(torch.int4, quantization.PerGroup(32))
        quantization.quantize_(model.layers, config, lambda part, _: getattr(part, "out_features", 0) == 32)
        shapes = {"x": {0: 2 * Dim("n", min=2, max=8)}, "scale": None}
        program = export(model, (x,), {"scale": scale}, dynamic_shapes=shapes)
        partitioner = XnnpackPartitioner(
            config_precisions=ConfigPrecisionType.DYNAMIC_QUANT, per_op_mode=True
        )
        edge = exir.to_edge_transform_and_lower(program, None, [partitioner], {"width": 32})
        planning = MemoryPlanningPass(alloc_graph_input=False)
        return edge.to_executorch(exir.ExecutorchBackendConfig(memory_planning_pass=planning))

    original, x, scale = Model(), torch.randn(6, 32), torch.randn(4)
    theirs, ours = rebuilt(script, tmp_path, original, (x, scale))
    assert ours.buffer == theirs.buffer


def test_several_methods_in_two_calls_with_a_pass_of_the_script(tmp_path):
    class Own(ExportPass):
        def call_operator(self, op, args, kwargs, meta):
            return args[0] if "neg" in str(op) else super().call_operator(op, args, kwargs, meta)

    def script():
        programs = {name: export(models[name], inputs[name]) for name in models}
        return exir.to_edge(programs).transform([Own()]).to_backend(XnnpackPartitioner()).to_executorch()

    models = {"encode": Net(lambda m, x: -m.l0(x), **linears(4, 4)), "decode": Net(lambda m, x: x.cos())}
    inputs = {"encode": (torch.randn(2, 4),), "decode": (torch.randn(3),)}
    theirs, ours = rebuilt(script, tmp_path, models, inputs, own_passes=[Own()])
    assert ours.buffer == theirs.buffer


def test_a_strict_export_that_threw_is_written_without_that_option(tmp_path):
    observer, model, x = Observer(), Net(lambda m, x: x * float(io.StringIO("2").read())), torch.ones(3)
    with observer.watching(), pytest.raises(Exception, match="Unsupported"):
        export(model, (x,), strict=True)
    (tmp_path / "fixed.py").write_text(Source(observer.build(), (cure("export-without-strict"),)).text())
    built = runpy.run_path(tmp_path / "fixed.py")["build"](model, (x,))
    assert built.exported_program().module()(x).tolist() == [2] * 3


@pytest.mark.parametrize("factor", [2.0, 3.0])
def test_an_edit_is_left_out_only_if_it_keeps_the_values(factor):
    observer, x = Observer(), torch.ones(3)
    with observer.watching():
        program = export(Net(lambda m, x: x + x), (x,), dynamic_shapes=({0: Dim("n", max=9)},))
        (node,) = program.graph.find_nodes(op="call_function", target=torch.ops.aten.add.Tensor)
        node.target, node.args = torch.ops.aten.mul.Tensor, (node.args[0], factor)
        program.graph_module.recompile()
        exir.to_edge(program)
    (method,) = observer.build().methods.values()
    assert method.model(x).tolist() == [factor] * 3
    assert isinstance(method.model, Net) == (factor == 2)
    assert "max=9" in method.export_options
    assert "min=0" not in method.export_options
