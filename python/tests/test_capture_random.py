"""Random functions of the supported ops. `SNN_TEST_SEEDS=10` multiplies their number."""

import os
import random

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch_support import assert_same

import mlir_snn

SEEDS = range(40 * int(os.environ.get("SNN_TEST_SEEDS", "1")))
STEPS = 9


def coarse(*shape):
    """Multiples of 1/8. Their sums are exact in any order, so no rounding can move a spike."""
    return torch.randint(-6, 8, shape) / 8


def coarsened(layer):
    for parameter in layer.parameters():
        parameter.copy_(coarse(*parameter.shape))
    return layer


def frame_layer(r, shape):
    """A function on `[rows, channels, height, width]` that keeps those axes, and its values coarse."""
    c, h, w = shape
    k, axis = min(h, w, r.choice([1, 2, 3])), r.choice([1, 2, 3])
    gain, order, other = coarse(c, 1, 1), torch.randint(shape[axis - 1], (3,)), r.randint(1, 4)
    groups = r.choice([1, c])
    conv = nn.Conv2d(c, groups * other, k, r.choice([1, 2]), r.choice([0, 1, 2]), groups=groups, bias=r.random() < 0.5)
    conv, linear = coarsened(conv), coarsened(nn.Linear(w, other))
    line, matrix = coarsened(nn.Conv1d(c, other, 2, dilation=2, padding=2)), coarse(other, h)
    spread = coarsened(nn.ConvTranspose2d(c, other, k + 1, 2, r.choice([0, k // 2]), r.choice([0, 1])))
    norm = coarsened(nn.BatchNorm2d(c, eps=1.0)).eval()
    norm.running_mean.copy_(coarse(c)), norm.running_var.fill_(3)
    ceil = r.random() < 0.5

    def overwritten(x):
        y = x.clone()
        y[..., : w // 2] = 1 - x[..., w - w // 2 :]
        y[:, 0] *= 2
        y[x > 0.5] = -1
        return y

    return r.choice(
        [
            conv,
            lambda x: norm(x),
            lambda x: conv(norm(x)),
            linear,
            spread,
            overwritten,
            lambda x: line(x.flatten(2)).unsqueeze(2)[..., :6],
            lambda x: matrix @ x,
            lambda x: x @ x.transpose(2, 3),
            lambda x: F.max_pool2d(x, k, 2, k // 2, ceil_mode=ceil),
            lambda x: F.avg_pool2d(x, k, 2, k // 2, ceil_mode=ceil, divisor_override=2),
            lambda x: F.adaptive_max_pool2d(x, (2, 3)),
            lambda x: F.pad(x, (1, 0, 0, 2), value=0.5),
            lambda x: F.pad(x, (1, 1, 1, 0), "replicate"),
            lambda x: F.interpolate(x, scale_factor=2)[:, :, 1:, ::2],
            lambda x: x.permute(0, 3, 1, 2),
            lambda x: x.reshape(len(x), w, c, h),
            lambda x: x.flip(axis).roll(1, 3),
            lambda x: x.index_select(axis, order),
            lambda x: torch.cat([x, -x.narrow(axis, 0, 1)], axis),
            lambda x: torch.stack([x.sum(axis), x.amax(axis), x.amin(axis)], other % 3 + 1),
            lambda x: x - x.max(axis, keepdim=True).values + x.argmax(axis, keepdim=True),
            lambda x: x.cumsum(axis),
            lambda x: x.repeat(1, 2, 1, 1)[:, 1:],
            lambda x: torch.where((x > gain) | ~(x != 0), x.abs(), x.clamp(-1, 0.5) * gain),
            lambda x: torch.addcmul(x.floor(), x.sign(), gain, value=2) + (x * 2).round() % 3,
            lambda x: torch.maximum(x.relu(), gain) - (x <= 0).float() + torch.div(x, 0.5, rounding_mode="trunc"),
        ]
    )


def neurons(r, shape):
    """A function on `[samples, steps, ...]`, in one of the ways that people write neurons."""
    decay, start = r.choice([0.5, 1.0, torch.randint(3, shape) / 2]), r.choice([0, 0.0, None, 0.25, coarse(*shape)])
    reset, adapts, is_late, fills = r.randrange(4), r.random() < 0.3, r.random() < 0.3, r.random() < 0.5
    loop = coarse(shape[-1], shape[-1]) if r.random() < 0.3 else None

    def function(x):
        v, threshold, fired = start, 0.5, torch.zeros_like(x[:, 0])
        record = torch.empty(x.shape) if fills else [None] * x.shape[1]
        for t in range(x.shape[1]):
            before = fired
            current = x[:, t] if loop is None else x[:, t] + fired @ loop
            v = current if v is None else decay * v + current
            fired = (v >= threshold).float()
            v = [v - fired, v * (1 - fired), v.masked_fill(fired.bool(), -0.25), v][reset]
            if adapts:
                threshold = 0.5 * threshold + fired
            record[(slice(None), t) if fills else t] = before if is_late else fired
        return record if fills else torch.stack(record, 1)

    return function


def over_time(r, shape):
    taps, dilation = r.randint(2, 3), r.randint(1, 2)
    conv = coarsened(nn.Conv3d(shape[0], 2, (taps, 1, min(2, shape[2])), dilation=(dilation, 1, 1)))
    return r.choice(
        [
            lambda x: conv(F.pad(x.transpose(1, 2), (0, 0, 0, 0, (taps - 1) * dilation, 0))).transpose(1, 2),
            lambda x: x - torch.cat([torch.full_like(x[:, :taps], 0.5), x[:, :-taps]], 1),
            lambda x: x.cumsum(1),
            lambda x: x.cummax(1).values,
        ]
    )


def on_frames(r, layer):
    return r.choice(
        [
            lambda x: layer(x.flatten(0, 1)).unflatten(0, x.shape[:2]),
            lambda x: layer(x.transpose(0, 1).flatten(0, 1)).unflatten(0, x.shape[1::-1]).transpose(0, 1),
            lambda x: torch.stack([layer(frame) for frame in x.unbind(1)], 1),
        ]
    )


# These round, so they come after the last threshold.
SMOOTH = [
    lambda x: x,
    lambda x: x.sigmoid() + x.tanh() * x.cos(),
    lambda x: F.gelu(x) + F.silu(x) + F.softplus(x) + F.elu(x) + F.leaky_relu(x) + F.hardswish(x) + F.mish(x),
    lambda x: (x * x + 1).log() + (x.abs() + 1).rsqrt() + (x.abs() + 1) ** 0.3 + (-x.abs()).exp(),
    lambda x: x.softmax(-1) + x.log_softmax(2),
    lambda x: F.layer_norm(x, x.shape[-2:], eps=0.1) + x.var((2, 3), correction=0, keepdim=True),
    lambda x: F.normalize(x + 0.01, dim=-1) + x.mean((-1, -2), keepdim=True),
    lambda x: F.adaptive_avg_pool2d(x.flatten(1, 2), (2, 3)).unflatten(1, x.shape[1:3]),
    lambda x: F.avg_pool2d(x.flatten(1, 2), 3, 1, 1, count_include_pad=False).unflatten(1, x.shape[1:3]),
    lambda x: F.group_norm(x.flatten(0, 1), 1, eps=0.1).view(x.shape) if x[0, 0].numel() > 1 else x,
]

READOUTS = [
    lambda x: x,
    lambda x: x.movedim(1, -1),
    lambda x: x.transpose(0, 1),
    lambda x: x.sum(1),
    lambda x: x.mean(1).flatten(1),
    lambda x: sum(x.unbind(1)) / x.shape[1],
    lambda x: x.amax(1),
    lambda x: {"last": x[:, -1], "late": [x[:, -3:].mean((1, 2))]},
]


@pytest.mark.parametrize("seed", SEEDS)
@torch.no_grad()
def test_random_function(seed):
    r = random.Random(seed)
    torch.manual_seed(seed)
    frame, time_axis = [r.randint(1, 5) for _ in range(3)], r.choice([0, 1, 4, None])
    stages = [lambda x: x.unsqueeze(1).expand(-1, STEPS, *frame) if time_axis is None else x.movedim(time_axis, 1)]

    def function(x):
        for stage in stages:
            x = stage(x)
        return x

    def draw(samples, steps):
        return coarse(samples, *frame) if time_axis is None else coarse(samples, steps, *frame).movedim(1, time_axis)

    def shape():
        return function(draw(2, STEPS)).shape[2:]

    for _ in range(r.randint(1, 3)):
        for _ in range(r.randint(1, 2)):
            stages.append(over_time(r, shape()) if r.random() < 0.2 else on_frames(r, frame_layer(r, shape())))
        stages.append(neurons(r, shape()))
    stages += [on_frames(r, frame_layer(r, shape())), r.choice(SMOOTH), r.choice(READOUTS)]

    model = mlir_snn.from_torch(function, draw(r.randint(1, 3), STEPS), time_axis=time_axis)
    assert time_axis is None or model.steps is None
    x = draw(5, r.choice([6, 14]))
    assert_same(model(x), function(x))
