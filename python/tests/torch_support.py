"""Helpers for the tests of `from_torch`."""

import importlib

import pytest
import torch
from torch.utils._pytree import tree_leaves

import mlir_snn

if not hasattr(torch.jit, "script"):  # Norse 1.1 imports it, and new PyTorch has none.
    torch.jit.script = lambda function: function
norse = importlib.import_module("norse.torch")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def leaky(currents, decay=0.75):
    """Neurons on `[samples, steps, ...]`."""
    voltage, spikes = torch.zeros_like(currents[:, 0]), []
    for current in currents.unbind(1):
        voltage = decay * voltage + current
        spikes.append((voltage > 1).float())
        voltage = voltage - spikes[-1]
    return torch.stack(spikes, 1)


def spikes(*shape, rate=0.4):
    return (torch.rand(shape) < rate).float()


def assert_same(found, wanted):
    for ours, theirs in zip(tree_leaves(found), tree_leaves(wanted), strict=True):
        if theirs is None:
            assert ours is None
        else:
            torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


def captured(function, draw, time_axis, steps=12):
    """The function's model, once it has agreed on other samples, and on more steps if it takes any number.

    `draw(samples, steps)` makes an input.
    """
    model = mlir_snn.from_torch(function, draw(2, steps), time_axis=time_axis)
    x = draw(4, model.steps or steps + 5)
    wanted = function(x)
    assert any(leaf.min() != leaf.max() for leaf in tree_leaves(wanted) if leaf is not None), "the network is silent"
    assert_same(model(x), wanted)
    return model


def batch_first(*frame):
    return lambda samples, steps: spikes(samples, steps, *frame)


def time_first(*frame):
    return lambda samples, steps: spikes(steps, samples, *frame)


def still(*frame):
    return lambda samples, _: torch.rand(samples, *frame)
