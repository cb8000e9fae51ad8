"""Calls as models make them, where the way in which an operator decomposes depends on its arguments."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch.nn import functional

aten = torch.ops.aten
Calls = Iterator[Callable[[], Any]]
SHAPES = [(4,), (4, 4), (2, 4, 4), (2, 4, 4, 4)]


def tensors(dtypes: tuple[torch.dtype, ...] = (torch.float32,)) -> Iterator[torch.Tensor]:
    for shape, dtype in itertools.product(SHAPES, dtypes):
        yield torch.ones(shape, dtype=dtype)
        if len(shape) > 1:
            yield torch.ones(shape, dtype=dtype).transpose(0, 1)


def views() -> Calls:
    for x in tensors():
        for cut in (aten.slice, aten.slice_copy):
            yield from (partial(cut, x, 0, 0, end) for end in (1, 2**63 - 1))
        yield from (partial(aten.narrow, x, 0, 0, length) for length in (1, x.shape[0]))
        yield from (partial(aten.reshape, x, shape) for shape in ([-1], list(x.shape)))
        yield from (partial(aten.flatten, x, start) for start in (0, -1))
        yield from (
            partial(op, x) for op in (aten.contiguous, aten.alias, aten.lift_fresh_copy, aten.numpy_T)
        )
        yield from (
            partial(op, x, 2, -1) for op in (aten.chunk, aten.split.Tensor, aten.tensor_split.sections)
        )
        yield partial(aten.slice_scatter, x, x[:1].clone(), 0, 0, 1)
        yield partial(aten.slice_scatter, x, x.clone(), 0, 0, 2**63 - 1)
        yield from (partial(aten.cat, parts) for parts in ([x], [x, x.clone()], [x, x.clone(), x.clone()]))
        yield from (partial(aten.dropout, x, p, train) for p in (0.0, 0.1) for train in (False, True))


def casts() -> Calls:
    kinds = (torch.float32, torch.int64, torch.bool)
    for source, dtype in itertools.product(kinds, kinds):
        x, other = torch.ones(4, 4, dtype=source), torch.ones(4, 4, dtype=dtype)
        for copy in (False, True):
            yield partial(aten.to.dtype, x, dtype, False, copy)
            yield partial(aten.to.device, x, x.device, dtype, False, copy)
            yield partial(aten.to.dtype_layout, x, dtype=dtype, layout=x.layout, device=x.device, copy=copy)
        yield from (partial(op, x, other) for op in (aten.type_as, aten.to.other, aten.copy))
        yield partial(aten._to_copy, x, dtype=dtype)
        yield partial(aten._to_copy, x, dtype=dtype, memory_format=torch.preserve_format)


def products() -> Calls:
    def operands(rows: int, columns: int) -> Iterator[torch.Tensor]:
        for batch, trains in itertools.product((None, (), (1,), (2,), (2, 2)), (False, True)):
            yield torch.ones((4,) if batch is None else (*batch, rows, columns), requires_grad=trains)
            if batch in ((), (2,), (2, 2)):
                yield torch.ones(*batch, columns, rows).mT.requires_grad_(trains)

    yield from (partial(aten.matmul, a, b) for a in operands(3, 4) for b in operands(4, 5))
    for rank, bias in itertools.product((2, 3, 4, 5), (None, torch.ones(5))):
        yield partial(aten.linear, torch.ones(*[2] * (rank - 1), 4), torch.ones(5, 4), bias)
    equations = "bij,bjk->bik ij,jk->ik bhid,bhjd->bhij i,j->ij bij,jk->bik ij->ji ij->i ij,jk->k"
    for equation in equations.split():
        factors = [torch.ones([4] * len(each)) for each in equation.partition("->")[0].split(",")]
        yield partial(aten.einsum, equation, factors)
    for shape, grouped in (((2, 4, 6, 8), False), ((2, 4, 6, 8), True), ((2, 6, 8), False)):
        query = torch.ones(shape)
        key = query[:, :2] if grouped else query
        attend = partial(
            aten.scaled_dot_product_attention, query, key.clone(), key.clone(), enable_gqa=grouped
        )
        yield from (attend, partial(attend, is_causal=True), partial(attend, scale=0.3))
        for dtype in (torch.bool, torch.float32):
            yield partial(attend, attn_mask=torch.ones(6, 6, dtype=dtype))


def images() -> Calls:
    for rank in (1, 2, 3):
        x = torch.ones(2, 4, *[6] * rank)
        for size, kind in itertools.product((1, 3, 4), ("avg", "max")):
            yield partial(getattr(aten, f"adaptive_{kind}_pool{rank}d"), x, [size] * rank)
        for mode in ("constant", "reflect", "replicate", "circular"):
            yield from (partial(aten.pad, x, pads * rank, mode) for pads in ([1, 1], [2, 2]))
        yield from (partial(aten.pad, x, pads) for pads in ([0, 1], [1, 0], [0, 0, 1, 2], [-1, 1]))
        for kernel, bias in itertools.product((2, 3), (None, torch.ones(4))):
            weight = torch.ones(4, 4, *[kernel] * rank)
            for padding in ("same", "valid"):
                yield partial(getattr(aten, f"conv{rank}d").padding, x, weight, bias, [1] * rank, padding)
        yield from (partial(aten.roll, x, [1] * count, list(range(count))) for count in range(1, rank + 1))
        for affine, tracked in itertools.product((False, True), repeat=2):
            scale = [torch.ones(4) if affine else None for _ in range(2)]
            statistics = [torch.ones(4) if tracked else None for _ in range(2)]
            for op in (aten.batch_norm, aten.instance_norm):
                yield partial(op, x, *scale, *statistics, not tracked, 0.1, 1e-5, False)


def reductions() -> Calls:
    for x, keep in itertools.product((torch.ones(4, 4), torch.ones(2, 4, 4)), (False, True)):
        yield from (
            partial(aten.linalg_vector_norm, x, p, [-1], keep) for p in (2, 1, 3, 0, math.inf, -math.inf)
        )
        yield from (partial(aten.norm.ScalarOpt_dim, x, p, [-1], keep) for p in (2, 1, 3))
        yield partial(aten.linalg_norm, x, None, [-1], keep)
        yield partial(functional.rms_norm, x, [4], torch.ones(4) if keep else None)
    for x in (torch.ones(2, 4), torch.ones(2, 4, dtype=torch.int64)):
        yield from (partial(aten.diff, x, 1, -1, before) for before in (None, x[:, :1].clone()))
        yield from (partial(aten.where.ScalarOther, x > 0, x, fill) for fill in (0, 0.5))


def untested() -> Calls:
    """Those that PyTorch's operator tests do not reach, and whose arguments are hard to guess."""
    x, index, image = torch.ones(4, 4), torch.zeros(4, dtype=torch.int64), torch.ones(1, 4, 4, 4)
    yield partial(aten._weight_norm, x, torch.ones(4, 1), 0)
    yield partial(aten._weight_norm_interface, x, torch.ones(4, 1), 0)
    yield partial(aten._unsafe_index_put, x, [index], x.clone())
    yield from (partial(op, x, 0, 1) for op in (aten.swapaxes, aten.swapdims))
    yield partial(aten.broadcast_tensors, [torch.ones(4), torch.ones(4, 1)])
    yield from (partial(aten.norm.Scalar, x, p) for p in (1, 2))
    yield partial(aten._reshape_alias, x, [16], [1])
    yield partial(aten._upsample_bicubic2d_aa.vec, image, [2, 2], False, None)
    yield partial(aten.affine_grid_generator, torch.ones(1, 2, 3), [1, 1, 4, 4], False)
    yield partial(aten.clip.Tensor, x, x.clone(), x.clone())
    yield partial(aten.col2im, torch.ones(1, 4, 4), [3, 3], [2, 2], [1, 1], [0, 0], [1, 1])
    yield partial(aten.embedding_bag, x, index, index[:1].clone())
    yield partial(aten.fake_quantize_per_channel_affine, x, torch.ones(4), index.int(), 0, 0, 255)
    yield partial(aten.fill.Tensor, x, torch.tensor(1.0))
    yield partial(aten.inverse, torch.eye(2))
    yield partial(aten.moveaxis.intlist, image, [0, 1], [1, 0])
    yield partial(aten.norm.ScalarOpt_dim_dtype, x, 2, [1], False, dtype=torch.float32)
    yield partial(aten.norm.ScalarOpt_dtype, x, 2, dtype=torch.float32)
    yield partial(aten.squeeze_copy.dims, image, [0])
    yield partial(aten.view_as_complex, torch.ones(4, 2))
    yield from (partial(op, x.cfloat()) for op in (aten.view_as_real, aten.real, aten.imag))
    for kind, rank in itertools.product(("fft", "ifft", "rfft", "ihfft"), ("", "2", "n")):
        yield partial(getattr(aten, f"fft_{kind}{rank}"), x)
    for cell in (torch.nn.LSTMCell(4, 4), torch.nn.GRUCell(4, 4), torch.nn.RNNCell(4, 4)):
        yield partial(cell, x)


def usual_calls() -> Calls:
    return itertools.chain(views(), casts(), products(), images(), reductions(), untested())
