"""What the search needs to know of a script's options, and of where its model's weights and work are."""

from collections import Counter
from typing import Any

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from torch import fx, nn
from torch.export import ExportedProgram
from torch.nn.utils import parametrize
from torch.utils import _pytree as pytree

from passlens._cures import cure
from passlens._execution import input_specs, operator_name, weights_of
from passlens._fix.build import Build, Lowering, Method
from passlens._fix.source import IN_ONE_CALL
from passlens._fix.trials import Facts, Recipe, Survey
from passlens._recording.model.training import drops_values, training_calls

_TRANSPOSES = ("aten.t.", "aten.numpy_T.", "aten.transpose.", "aten.permute.", "aten.mT.")
_RECURRENT = ("aten.lstm.", "aten.gru.", "aten.rnn_tanh.", "aten.rnn_relu.")
_HALVES = (torch.float16, torch.bfloat16)


def facts_of(build: Build) -> Facts:
    methods, lowering = build.methods.values(), build.lowering
    tensors = (t for each in methods for t in (*each.model.parameters(), *pytree.tree_leaves(each.inputs)))
    dtypes = {getattr(each, "dtype", None) for each in tensors}
    tables = [table for each in methods for table in each.tables]
    is_fusing = "do_quant_fusion_and_const_prop=True" in lowering.backend_config
    texts = [text for m in methods for text in (*m.quantize_calls, m.calibration and m.calibration.quantizer)]
    partitioners = lowering.partitioner_objects
    has_own_passes = lowering.passes or any(each.startswith("transform") for each in lowering.edge_calls)
    is_for_xnnpack = all(isinstance(each, XnnpackPartitioner) for each in partitioners)
    is_for_xnnpack &= bool(partitioners or not (has_own_passes or lowering.edge_calls))
    pipelines = ["for-xnnpack"] if is_for_xnnpack else ["for-enn"]
    if not is_for_xnnpack and not any(type(each).__name__.startswith("Enn") for each in partitioners):
        pipelines.append("for-xnnpack")
    options = _options(lowering, torch.bfloat16 in dtypes) if is_for_xnnpack else []
    if any(_computes_weights(part) for each in methods for part in each.model.modules()):
        options.append((cure("store-weights"),))
    return Facts(
        is_quantized=build.is_quantized,
        is_coarse=any(word in (text or "") for text in texts for word in ("int4", "int2", "weight_qmax=7")),
        is_half=not dtypes.isdisjoint(_HALVES),
        is_training=any(map(_is_training, methods)),
        is_edited=any(each.is_edited for each in methods),
        can_drop_quantization=any(each.can_drop_quantization for each in methods)
        and not any(each.is_quantized_already for each in methods),
        is_for_xnnpack=is_for_xnnpack,
        has_data_file="external_constants=" in lowering.backend_config,
        has_quantized_tables=bool(tables),
        has_unfused_tables=any(not is_fusing or each.padding_idx is not None for each in tables),
        options=options,
        pipelines=pipelines,
    )


def _computes_weights(part: nn.Module) -> bool:
    hooks = (type(each).__name__ for each in part._forward_pre_hooks.values())
    return parametrize.is_parametrized(part) or "WeightNorm" in hooks


def _is_training(method: Method) -> bool:
    """Whether the export has a dropout or a batch norm that acts as in training."""
    if isinstance(method.model, fx.GraphModule) or not any(each.training for each in method.model.modules()):
        return False
    if method.calibration:  # the last export no longer shows them
        kinds = (nn.modules.dropout._DropoutNd, nn.modules.batchnorm._BatchNorm)
        return any(each.training and isinstance(each, kinds) for each in method.model.modules())
    calls = training_calls(method.placeholders[0].graph) if method.placeholders else []
    return any(not drops_values(node) or node.args[1] for node in calls)  # a dropout's p may be 0


def _options(lowering: Lowering, has_bfloat16: bool) -> list[Recipe]:
    partitioners = lowering.partitioner_objects
    configs = [list(each.target_partitioner_configs.values()) for each in partitioners]
    can_join_calls = all(each.startswith("to_backend(partitioners[") for each in lowering.edge_calls)
    in_one_call: Recipe = () if lowering.is_in_one_call else (IN_ONE_CALL,)
    options = [in_one_call] if in_one_call and partitioners and can_join_calls else []
    takes_all = any(
        all(set(each.enabled_precision_types) == set(each.supported_precision_types()) for each in some)
        for some in configs
    )
    if not takes_all and not lowering.is_by_method and (lowering.is_in_one_call or can_join_calls):
        options.append((*in_one_call, cure("delegate")))
    if any(each.per_op_mode for each in partitioners):
        options.append((cure("join-partitions"),))
    if has_bfloat16 and not (configs and all(each.enable_bf16 for some in configs for each in some)):
        options.append((cure("enable-bf16"),))
    return options


def survey_of(exports: list[tuple[nn.Module, ExportedProgram]]) -> Survey:
    """Takes each float model with its program. A kind's share is the larger of its bytes' and its work's."""
    sizes, work, survey = Counter[str](), Counter[str](), Survey()
    for model, program in exports:
        weights, modules = weights_of(program), dict(model.named_modules(remove_duplicate=False))
        for node, spec in input_specs(program).items():
            if not isinstance(weight := weights.get(spec.target or ""), torch.Tensor):
                continue
            transposes = [each for each in node.users if operator_name(each).startswith(_TRANSPOSES)]
            operands = [node, *transposes] if weight.dim() >= 2 else []
            kinds = {user: _kind(user, each, modules, survey) for each in operands for user in each.users}
            kinds = {user: kind for user, kind in kinds.items() if kind}
            survey.has_tied_weights |= "tables" in kinds.values() and len(set(kinds.values())) > 1
            sizes.update(dict.fromkeys(kinds.values() or [""], weight.nbytes))
            for user, kind in kinds.items():
                result = pytree.tree_leaves(user.meta["val"])[0]
                work[kind] += weight.numel() * places_of(user, result) if kind != "tables" else 0
        names = (operator_name(node) for node in program.graph.nodes)
        survey.has_attention |= any(
            "attention" in name or "aten.matmul" in name or "bmm" in name for name in names
        )
    survey.bytes = sizes.total()
    for kind in ("tables", "linears", "other_products", "convolutions"):
        setattr(survey, kind, max(sizes[kind] / max(survey.bytes, 1), work[kind] / max(work.total(), 1)))
    return survey


def _kind(user: fx.Node, weight: fx.Node, modules: dict[str, nn.Module], survey: Survey) -> str:
    """Also notes the tables, and the classes that are linear layers with a transposed weight."""
    name, paths = operator_name(user), [path for path, _ in user.meta.get("nn_module_stack", {}).values()]
    layer = modules.get(paths[-1]) if paths else None
    if name.startswith("aten.embedding."):
        if not isinstance(layer, nn.Embedding):
            return ""
        survey.table_bytes[paths[-1]] = layer.weight.nbytes
        return "tables"
    if name.startswith("aten.conv"):
        return "convolutions"
    if name.startswith(_RECURRENT):
        survey.has_recurrent_layers = True
        return "other_products"
    if name.startswith("aten.linear."):
        return "linears" if type(layer) is nn.Linear else "other_products"
    if not name.startswith(("aten.addmm.", "aten.mm.", "aten.matmul.")) or user.args[-1] is not weight:
        return ""
    own = {key for key, _ in layer.named_parameters()} - {"bias"} if layer and paths[-1] else set()
    if own != {"weight"} or weight.op != "placeholder" or weight.meta["val"].dim() != 2:
        survey.has_spelled_products = True
        return "other_products"
    survey.transposed = sorted({*survey.transposed, type(layer).__name__})
    return "linears"


def places_of(layer: fx.Node, result: Any) -> int:
    """How often a convolution or a product uses each of its weights."""
    channels = result.shape[1 if operator_name(layer).startswith("aten.conv") else -1] if result.dim() else 1
    places = result.numel() // channels
    return int((places.node.hint or 1) if isinstance(places, torch.SymInt) else places)
