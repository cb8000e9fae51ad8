"""Seeded models: random wirings of layers and idioms that all map one shape to itself."""

import random

import torch
from torch import nn
from torch.nn import functional as F

SHAPE = (2, 4, 4, 4)


def rotate_half(x, y):
    return x * y.cos() + torch.cat([-x[..., 2:], x[..., :2]], -1) * y.sin()


def write_into_slice(x, y):
    out = x * 2
    out[..., :2] = y[..., 2:]
    return out


def write_into_row(x, y):
    out = x + 1
    row = out[0]
    row += y[1].sigmoid()
    return out.transpose(1, 2)


def without_gradients(x, y):
    with torch.no_grad():
        scale = y.tanh().relu()
    return x * scale


def gated(x, y):
    a, b = torch.cat([x, y], 1).chunk(2, 1)
    return a * b.relu()


def causal(x, y):
    mask = torch.triu(torch.ones(4, 4, dtype=torch.bool), 1)
    return (x @ y.transpose(-1, -2)).masked_fill(mask, float("-inf")).softmax(-1) @ y


class Recurrent(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x):
        return self.layer(x.flatten(2))[0].reshape(SHAPE)


LAYERS = [
    lambda: nn.Conv2d(4, 4, 3, padding=1),
    lambda: nn.Sequential(nn.Conv2d(4, 4, 1, bias=False), nn.BatchNorm2d(4), nn.ReLU(inplace=True)),
    lambda: nn.Sequential(nn.Conv2d(4, 4, 3, padding="same", groups=4), nn.ReLU6()),
    lambda: nn.Conv2d(4, 4, 3, padding=1, padding_mode="reflect"),
    lambda: nn.Sequential(nn.ConvTranspose2d(4, 4, 2, stride=2), nn.MaxPool2d(2)),
    lambda: nn.Sequential(nn.AvgPool2d(2), nn.Upsample(scale_factor=2)),
    lambda: nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Upsample(size=4, mode="bilinear")),
    lambda: nn.Sequential(nn.PixelShuffle(2), nn.PixelUnshuffle(2)),
    lambda: nn.Sequential(nn.Flatten(2), nn.Conv1d(4, 4, 1), nn.Unflatten(2, (4, 4))),
    lambda: nn.Sequential(nn.Flatten(0, 1), nn.TransformerEncoderLayer(4, 2, 8), nn.Unflatten(0, (2, 4))),
    lambda: Recurrent(nn.LSTM(16, 8, batch_first=True, bidirectional=True)),
    lambda: Recurrent(nn.GRU(16, 16, 2)),
    lambda: nn.Linear(4, 4),
    lambda: nn.LayerNorm(4),
    lambda: nn.RMSNorm(4),
    lambda: nn.GroupNorm(2, 4),
    lambda: nn.InstanceNorm2d(4, affine=True),
    *(
        nn.Dropout,
        nn.GELU,
        nn.SiLU,
        nn.Sigmoid,
        nn.Tanh,
        nn.Hardswish,
        nn.Hardsigmoid,
        nn.PReLU,
        nn.LeakyReLU,
    ),
    *(nn.ELU, nn.Mish, nn.Softplus, nn.Softsign, nn.Softmax2d, nn.LogSigmoid),
]
IDIOMS = [
    *(rotate_half, write_into_slice, write_into_row, without_gradients, gated, causal),
    *(torch.add, torch.mul, torch.sub, torch.div, torch.maximum, torch.matmul),
    lambda x, y: x * F.adaptive_avg_pool2d(y, 1).sigmoid(),
    lambda x, y: x * torch.rsqrt(y.float().pow(2).mean(-1, keepdim=True) + 1e-6).to(x.dtype),
    lambda x, y: F.scaled_dot_product_attention(x, y, y),
    lambda x, y: F.scaled_dot_product_attention(x, x, y, is_causal=True),
    lambda x, y: F.scaled_dot_product_attention(x, x, x, attn_mask=y > 0),
    lambda x, y: torch.einsum("bhid,bhjd->bhij", x, y),
    lambda x, y: x @ y[0, 0] + x.transpose(0, 1).mT.transpose(0, 1) @ y[1, 1],
    lambda x, y: torch.stack(x.unbind(1)[::-1], 1) + y,
    lambda x, y: torch.cat(x.split([1, 3], -1)[::-1], -1),
    lambda x, y: torch.where(x > 0, y, 0.0),
    lambda x, y: 1 - x,
    lambda x, y: 2 / x,
    lambda x, y: x + torch.arange(4, dtype=torch.float32),
    lambda x, y: x * torch.tensor([1.0, 2.0, 3.0, 4.0]),
    lambda x, y: x + torch.zeros_like(y),
    lambda x, y: x - y.max(-1, keepdim=True).values,
    lambda x, y: x + y.topk(1).values,
    lambda x, y: (x - y.mean()) / y.std(-1, keepdim=True),
    lambda x, y: x / y.sum(1, keepdim=True),
    lambda x, y: F.normalize(x, dim=-1),
    lambda x, y: F.glu(torch.cat([x, y], -1)),
    lambda x, y: F.pad(x[..., 1:], (0, 1)),
    lambda x, y: F.log_softmax(x, 1),
    lambda x, y: x.transpose(1, 3).contiguous(),
    lambda x, y: x.permute(0, 2, 3, 1).reshape(2, -1).view(SHAPE),
    lambda x, y: torch.slice_copy(torch.cat([x, y]).erf(), 0, 1, 3).erf().clone().erf().swapaxes(1, 2),
    lambda x, y: x.detach() + y,
    lambda x, y: x.half().float().type_as(y),
    lambda x, y: (x * y).add_(x).clamp_(min=0),
    lambda x, y: x.roll((1, 1), (2, 3)).flip(-1),
    lambda x, y: x[:, :2].repeat_interleave(2, 1) + y[:, :1].repeat(1, 4, 1, 1),
    lambda x, y: x.tril().cumsum(-1),
    lambda x, y: x.square().sqrt().exp(),
    lambda x, y: x.gather(1, y.argmax(1, keepdim=True)).expand_as(x),
]
BLOCKS = LAYERS + IDIOMS
# What the builders of ExecuTorch 1.6 decide by its arguments, and what depends on no input.
FUSSY_LAYERS = [
    lambda: nn.ConvTranspose2d(4, 4, 3, stride=2, padding=3, output_padding=1),
    lambda: nn.ConvTranspose2d(4, 4, 3, padding=1, groups=2),
    lambda: nn.Sequential(nn.Flatten(2), nn.ConvTranspose1d(4, 4, 1), nn.Unflatten(2, (4, 4))),
    lambda: nn.Sequential(nn.Unflatten(1, (4, 1)), nn.Conv3d(4, 4, 1), nn.Flatten(1, 2)),
    lambda: nn.Sequential(nn.AvgPool2d(2), nn.Upsample(scale_factor=2, mode="bilinear")),
]
FUSSY = [
    *FUSSY_LAYERS,
    lambda x, y: torch.add(x, y, alpha=2),
    lambda x, y: torch.sub(x, y, alpha=0.5),
    lambda x, y: x + y[:, :1, :1].expand(-1, 4, 4, -1),
    lambda x, y: x + y[:, :1].expand(-1, 4, -1, -1),
    lambda x, y: x[:, torch.tensor([3, 2, 1, 0])],
    lambda x, y: x + y[:, :, torch.tensor([0, 1, 2, 3]), torch.tensor([3, 2, 1, 0])].unsqueeze(-1),
    lambda x, y: x + y.long().clamp(0, 1),
    lambda x, y: x + y.long() % 3,
    lambda x, y: x % 3,
    lambda x, y: x + y.max(1, keepdim=True).indices,
    lambda x, y: x + y.double().mean(1, keepdim=True).float(),
    lambda x, y: x * torch.arange(4.0).erf().tan(),
    lambda x, y: torch.atan2(x, torch.arange(4.0).exp()),
    lambda x, y: x * torch.ones(4).erf(),
    lambda x, y: F.pad(x[..., 1:], (0, 1), value=1.0) // 2,
    lambda x, y: x * y.shape[0],
]
LAYERS += FUSSY_LAYERS


class Generated(nn.Module):
    """Each block reads one or two of the latest values. Some values are results, and some are never read."""

    def __init__(self, seed, blocks):
        super().__init__()
        chance = random.Random(seed)
        self.layers = nn.ModuleDict({str(at): block() for at, block in enumerate(blocks) if block in LAYERS})
        self.steps = [
            (block, *(max(0, at + 1 - chance.choice(reach)) for reach in ((0, 0, 0, 1), (0, 1, 2, 5))))
            for at, block in enumerate(blocks)
        ]
        self.extra_result = chance.randrange(2, len(blocks) + 2)

    def forward(self, first, second):
        values = [first, second]
        for at, (block, x, y) in enumerate(self.steps):
            values.append(self.layers[str(at)](values[x]) if block in LAYERS else block(values[x], values[y]))
        return values[-1], values[self.extra_result] * 2


def generated(seed, fussy=0):
    """The model and its inputs. Seeds take turns through the blocks, so that thirty use them all."""
    chance = random.Random(seed)
    blocks = [BLOCKS[(3 * seed + turn) % len(BLOCKS)] for turn in range(3)] + chance.choices(BLOCKS, k=4)
    blocks += [FUSSY[(fussy * seed + turn) % len(FUSSY)] for turn in range(fussy)]
    chance.shuffle(blocks)
    return Generated(seed, blocks).eval(), (torch.ones(SHAPE), torch.ones(SHAPE))
