"""Each cure's own code, applied to a small real lowering, gains what its sentence promises."""

import copy
import io
from collections import Counter
from dataclasses import dataclass, field
from types import SimpleNamespace

import executorch.kernels.quantized  # noqa: F401
import pytest
import torch
from executorch import exir
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.exir._serialize._program import deserialize_pte_binary
from executorch.exir.pass_base import ExportPass
from executorch.runtime import Runtime
from small_models import Conv1D, Net, decibels, linears, with_fragile_layer
from torch import nn
from torchao import quantization
from torchao.quantization.pt2e import quantize_pt2e

from passlens._cures import Cure, cure, kinds


def int8():
    config = xnnpack_quantizer.get_symmetric_quantization_config(is_per_channel=True)
    return xnnpack_quantizer.XNNPACKQuantizer().set_global(config)


@dataclass
class Export:
    """A user's script, with a place for a cure at each step."""

    model: nn.Module
    inputs: tuple
    quantizer: object = lambda: None
    partitioners: object = lambda: [XnnpackPartitioner()]
    before: list = field(default_factory=list)  # cures that the script has already
    methods: tuple = ("forward",)
    in_two_calls: bool = False
    is_strict: bool = False

    def build(self, *cures):
        names = {"model": copy.deepcopy(self.model), "inputs": self.inputs, "samples": [self.inputs]}
        names |= {"quantizer": self.quantizer(), "partitioners": self.partitioners()}
        names |= {
            "compile_config": exir.EdgeCompileConfig(),
            "backend_config": exir.ExecutorchBackendConfig(),
        }

        def apply(step):
            for each in (*self.before, *cures):
                if each.step == step:
                    exec(each.code, names)

        apply("model")
        apply("export")
        if "program" not in names:
            names["program"] = torch.export.export(names["model"], self.inputs, strict=self.is_strict)
        apply("quantizer")
        if names["quantizer"]:
            names["module"] = names["program"].module()
            apply("module")
            observed = quantize_pt2e.prepare_pt2e(names["module"], names["quantizer"])
            observed(*self.inputs)
            names["program"] = torch.export.export(quantize_pt2e.convert_pt2e(observed), self.inputs)
        apply("program")
        apply("lowering")
        if self.in_two_calls:
            names["edge"] = exir.to_edge(names["program"], compile_config=names["compile_config"])
            for partitioner in names["partitioners"]:
                names["edge"] = names["edge"].to_backend(partitioner)
        else:
            programs = dict.fromkeys(self.methods, names["program"])
            options = {"partitioner": names["partitioners"], "compile_config": names["compile_config"]}
            names["edge"] = exir.to_edge_transform_and_lower(programs, **options)
        apply("edge")
        apply("backend_config")
        return names["edge"].to_executorch(names["backend_config"])

    def figures(self, folder, *cures):
        built = self.build(*cures)
        folder.mkdir()
        built.save(str(folder / "model.pte"))
        built.write_tensor_data_to_file(str(folder))
        data = {"data_path": str(folder / "weights.ptd")} if (folder / "weights.ptd").exists() else {}
        program = Runtime.get().load_program(folder / "model.pte", **data)
        (got,) = program.load_method("forward").execute(self.inputs)
        plans = deserialize_pte_binary(built.buffer).program.execution_plan
        calls = [each.instr_args for each in plans[0].chains[0].instructions]
        kernels = Counter(
            plans[0].operators[each.op_index].name for each in calls if hasattr(each, "op_index")
        )
        with torch.no_grad():
            want = copy.deepcopy(self.model).eval()(*self.inputs)
        return SimpleNamespace(
            bytes=sum(path.stat().st_size for path in folder.iterdir()),
            sqnr=decibels(want, got),
            kernels=kernels,
            cpu_calls=kernels.total(),
            partitions=len(plans[0].delegates),
            arenas=len(plans[0].non_const_buffer_sizes),
        )


CASES = []


def case(*arguments, **keywords):
    """A case gives an export, and what must hold of its figures before and after. None: it threw before."""
    return lambda make: CASES.append(pytest.param(cure(*arguments, **keywords), make, id=make.__name__))


def on_cpu(model, x, **options):
    """The quickest lowering, for cures that have nothing to do with a backend."""
    return Export(model, (x,), partitioners=list, in_two_calls=True, **options)


def perceptron(width=64, **options):
    model = Net(lambda m, x: m.l1(m.l0(x).relu()), **linears(width, width, width))
    return Export(model, (torch.randn(4, width),), **options)


def table():
    model = Net(lambda m, x: m.table(x), table=nn.Embedding(1000, 64, padding_idx=0))
    return on_cpu(model, torch.tensor([[0, 5, 7]]))


def fewer_cpu_calls(before, after):
    return after.cpu_calls < before.cpu_calls and after.sqnr > 100


def now_right(before, after):
    return (before is None or not before.sqnr > 15) and after.sqnr > 25


def smaller(times, sqnr):
    return lambda before, after: after.bytes * times < before.bytes and after.sqnr > sqnr


@case("run-passes", passes=["for-xnnpack"])
def a_float_exponent():
    return Export(Net(lambda m, x: x**2.0), (torch.randn(4),)), fewer_cpu_calls


@case("delegate")
def no_partitioner():
    return perceptron(partitioners=list), fewer_cpu_calls


@case("store-weights")
def weights_that_are_normalized_in_each_run():
    old = nn.utils.weight_norm(nn.Conv1d(4, 4, 3))
    old.weight = old.weight.detach()  # or the model cannot be copied
    new = nn.utils.parametrizations.weight_norm(nn.Conv1d(4, 4, 3))
    model = Net(lambda m, x: m.new(m.old(x)), old=old, new=new)
    return Export(model, (torch.randn(1, 4, 8),)), lambda _, after: after.cpu_calls == 0 and after.sqnr > 100


@case("export-without-strict")
def code_that_dynamo_cannot_follow():
    model = Net(lambda m, x: x * float(io.StringIO("2").read()))
    return on_cpu(model, torch.randn(4), is_strict=True), now_right


@case("eval-mode")
def dropout_in_training():
    return on_cpu(Net(lambda m, x: m.drop(x) + 1, drop=nn.Dropout()).train(), torch.randn(64)), now_right


def with_constants(m, x):
    wide = torch.arange(128.0).cos().expand(1024, 128)
    return (m.l0(x) + torch.arange(128.0).sin()) * wide + x @ m.matrix.t().tanh().t()


def folds_and_stays_small(before, after):
    is_folded = after.cpu_calls < before.cpu_calls and "aten::arange" not in after.kernels
    return is_folded and after.bytes < before.bytes + 4096 and after.sqnr > before.sqnr - 1


def constants(**options):
    model = Net(with_constants, **linears(128, 128), matrix=torch.randn(128, 128))
    return Export(model, (torch.randn(1, 128),), **options), folds_and_stays_small


@case("fold-constants")
def constants_beside_pt2e():
    return constants(quantizer=int8)


@case("fold-constants")
def constants_beside_quantized_tensors():
    return constants(before=[cure("quantize-linears", bits=8)])


@case("fold-constants")
def a_large_table_of_which_little_is_read():
    model = Net(lambda m, x: x + m.table.t().to(x.dtype).mean(0), table=torch.randn(4, 9000))
    return on_cpu(model, torch.randn(4)), smaller(5, 100)


@case("drop-unused-weights")
def a_buffer_that_nothing_reads():
    model = Net(lambda m, x: x + m.row.expand(4096, 4), row=torch.ones(4), unused=torch.randn(9000))
    return on_cpu(model, torch.randn(4)), smaller(5, 100)


@case("share-weights")
def a_tied_head():
    model = Net(lambda m, x: nn.functional.linear(m.table(x), m.table.weight), table=nn.Embedding(1000, 64))
    return Export(model, (torch.tensor([[1, 2]]),)), smaller(1.9, 100)


@case("initialize-buffers", buffers=["inner.Level"])
def a_buffer_that_starts_at_eight():
    inner = Net(lambda m, x: m.Level.mul_(0.5).add_(x) * 1.0, Level=torch.full((4,), 8.0))
    return on_cpu(Net(lambda m, x: m.inner(x), inner=inner), torch.randn(4)), now_right


def loud_input():
    model = Net(lambda m, x: m.l1(m.l0(x).tanh()), **linears(16, 16, 16))
    model.l0.weight.data[:, 0] = 0
    return Export(model, (torch.randn(8, 16) + torch.eye(16)[0] * 3000,), quantizer=int8), now_right


case("keep-in-float", modules=["l0"], nodes=[])(loud_input)
case("keep-in-float", modules=[], nodes=["linear"])(loud_input)


@case("keep-on-cpu", operators=["aten.rsqrt.default"])
def the_root_of_zero():
    return Export(Net(lambda m, x: x.abs().rsqrt().clamp(max=5.0)), (torch.tensor([0.0, 4.0]),)), now_right


@case("enable-bf16")
def bfloat16_layers():
    export = Export(perceptron().model.bfloat16(), (torch.randn(4, 64).bfloat16(),))
    return export, lambda before, after: after.cpu_calls < before.cpu_calls and after.sqnr > 35


@case("join-partitions")
def one_partition_for_each_operator():
    export = perceptron(partitioners=lambda: [XnnpackPartitioner(per_op_mode=True)])
    return export, lambda before, after: before.partitions > after.partitions == 1


@case("skip-guards")
def a_quantizer_that_retraces():
    def retracing():
        quantizer = int8()
        quantizer.transform_for_annotation = lambda module: ExportPass()(module).graph_module
        return quantizer

    return Export(Net(lambda m, x: x + x), (torch.randn(64),), quantizer=retracing), now_right


@case("skip-ir-check")
def an_operator_outside_core_aten():
    model = Net(lambda m, x: x.cummin(0).values)
    return on_cpu(model, torch.randn(16)), now_right


@case("freeze-weights")
def a_cache_of_values_that_need_gradients():
    def forward(m, x):
        m.cache.index_copy_(0, torch.tensor([1]), m.l0(x))
        return x @ m.cache.t()

    return Export(Net(forward, **linears(4, 4), cache=torch.zeros(8, 4)), (torch.randn(1, 4),)), now_right


@case("share-buffers")
def two_methods_with_one_buffer():
    model = Net(lambda m, x: m.total.copy_(x) * 2.0, total=torch.zeros(4))
    export = Export(model, (torch.randn(4),), methods=("forward", "again"), partitioners=list)
    return export, lambda before, after: after.arenas == before.arenas + 1 and after.sqnr > 100


@case("quantize-linears", bits=8)
def eight_bit_weights():
    return perceptron(256), smaller(3.5, 35)


@case("quantize-linears", bits=4)
def four_bit_weights():
    return perceptron(256), smaller(6, 15)


@case("quantize-other-linears", bits=8, modules=["l1"])
def one_fragile_layer():
    return Export(with_fragile_layer(), (torch.randn(4, 128),)), smaller(1.8, 35)


def is_fused(figures):
    return all("embedding_" in name for name in figures.kernels)


@case("quantize-tables")
def an_eight_bit_table():
    return table(), lambda before, after: smaller(3.5, 40)(before, after) and is_fused(after)


@case("quantize-some-tables", tables=["table"])
def a_table_beside_one_that_is_read_directly():
    parts = {"table": nn.Embedding(1000, 64, padding_idx=0), "places": nn.Embedding(3, 64)}
    model = Net(lambda m, x: m.table(x) + m.places.weight, **parts)
    return on_cpu(model, torch.tensor([0, 5, 7])), smaller(3.5, 40)


@case("quantize-tables-to-4-bits")
def a_four_bit_table():
    return table(), lambda before, after: smaller(5.5, 18)(before, after) and is_fused(after)


@case("fuse-tables")
def a_table_that_is_dequantized_in_each_run():
    export = table()
    quantization.quantize_(export.model.table, quantization.IntxWeightOnlyConfig(), lambda *_: True)
    return export, lambda before, after: before is None and is_fused(after) and after.sqnr > 100


def convolution():
    return Export(Net(lambda m, x: m.conv(x), conv=nn.Conv2d(64, 64, 3)), (torch.randn(1, 64, 6, 6),))


@case("quantize-statically")
def a_static_convolution():
    return convolution(), smaller(3.5, 30)


@case("quantize-convolutions")
def a_convolution_before_a_quantized_layer():
    model = Net(lambda m, x: m.l0(m.conv(x).flatten(1)), conv=nn.Conv2d(64, 64, 3), **linears(256, 8))
    return Export(model, (torch.randn(1, 64, 4, 4),), before=[cure("quantize-linears", bits=8)]), smaller(
        3, 30
    )


@case("quantize-dynamically")
def a_dynamic_convolution():
    return convolution(), smaller(3.5, 35)


@case("expose-products")
def a_product_that_the_quantizer_misses():
    model = Net(lambda m, x: m.layer(x), layer=Conv1D(256, 128))
    return Export(model, (torch.randn(4, 256),), quantizer=int8), smaller(3.5, 30)


@case("unroll-recurrent-layers")
def a_recurrent_layer():
    model = Net(lambda m, x: m.layer(x)[0], layer=nn.GRU(128, 128))
    return Export(model, (torch.randn(2, 1, 128),), quantizer=int8), smaller(2.5, 25)


@case("use-linears", classes=["Conv1D"])
def a_transposed_layer():
    model = Net(lambda m, x: m.layer(x), layer=Conv1D(256, 128))
    export = Export(model, (torch.randn(4, 256),))
    build = export.build
    export.build = lambda *cures: build(*cures, cure("quantize-linears", bits=8))
    return export, smaller(3.5, 35)


@case("lower-in-one-call")
def a_layer_that_to_edge_decomposes():
    model = Net(lambda m, x: nn.functional.hardswish(nn.functional.prelu(x, m.slope)), slope=torch.rand(4))
    return Export(model, (torch.randn(1, 4, 3, 3),), in_two_calls=True), fewer_cpu_calls


@case("drop-quantization")
def a_ruined_quantization():
    return loud_input()


@pytest.mark.parametrize(("remedy", "make"), CASES)
def test_a_cure_gains_what_it_promises(remedy, make, tmp_path):
    export, has_gained = make()
    try:
        before = export.figures(tmp_path / "before")
    except Exception:
        before = None
    after = export.figures(tmp_path / "after", remedy)
    assert has_gained(before, after), (before, after)


def test_every_cure_file_has_a_case():
    assert sorted({each.values[0].kind for each in CASES}) == kinds()


def test_names_from_a_model_stay_text():
    name = 'a"]); raise SystemExit  # \\ $buffers\n\U0001f600'
    names = {"partitioners": [SimpleNamespace(target_partitioner_configs={name: 1, "other": 2})]}
    exec(Cure("keep-on-cpu", {"operators": [f"aten.{name}"]}).code, names)
    assert names["partitioners"][0].target_partitioner_configs == {"other": 2}


def test_an_unknown_cure_and_a_missing_argument_are_refused():
    with pytest.raises(ValueError, match="no cure"):
        cure("../rules")
    with pytest.raises(KeyError, match="bits"):
        cure("quantize-linears")
