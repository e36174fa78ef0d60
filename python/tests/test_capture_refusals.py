"""What `from_torch` refuses, and where it says the cause is. A test marks that line with `# here`."""

import copy
import inspect
import re

import numpy as np
import pytest
import snntorch as snn
import torch
import torch.nn.functional as F
from torch import nn
from torch_support import leaky, seeded, spikes  # noqa: F401

import mlir_snn


def assert_refused(function, cause, example=None, time_axis=1):
    example = spikes(2, 10, 6) if example is None else example
    with pytest.raises(mlir_snn.CaptureError, match=cause) as caught:
        mlir_snn.from_torch(function, example, time_axis=time_axis)
    lines, first = inspect.getsourcelines(function)
    marked = [first + index for index, line in enumerate(lines) if "# here" in line] or [first]
    assert int(re.match(rf"{re.escape(__file__)}:(\d+)", str(caught.value))[1]) in marked, caught.value


def test_an_op_that_we_lack():
    def function(x):
        y = torch.sort(x).values  # here
        return leaky(y)

    assert_refused(function, r"aten\.sort is not supported.*move it out")


def test_an_op_that_the_result_does_not_need_is_no_obstacle():
    def function(x):
        torch.sort(x), x.mean(), torch.bernoulli(x)
        return leaky(x)

    x = spikes(3, 10, 6)
    assert torch.equal(mlir_snn.from_torch(function, x, time_axis=1)(x), function(x))


@pytest.mark.parametrize(
    "look",
    [
        lambda x: bool(x.sum() > 0),
        lambda x: x.max().item() > 0,
        lambda x: x.tolist()[0][0][0] >= 0,
        lambda x: x.numpy().any(),
        lambda x: np.asarray(x).any(),
        lambda x: len(x.nonzero()) > 0,
        lambda x: len(x[x > 0]) > 0,
        lambda x: (x[x > 0] + 1).shape[0] > 0,
        lambda x: not torch.equal(x, x + 1),
        lambda x: torch.tensor([x[0, 0, 0], x[0, 0, 1]]).sum() >= 0,
    ],
)
def test_a_branch_on_the_data(look):
    with pytest.raises(mlir_snn.CaptureError, match=r"branch on the data.*torch\.where") as caught:
        mlir_snn.from_torch(lambda x: leaky(x) if look(x) else x, spikes(2, 10, 6), time_axis=1)
    assert str(caught.value).startswith(f"{__file__}:{look.__code__.co_firstlineno}:")


@pytest.mark.parametrize("odd_step", [0, 1, 4, 9])
@pytest.mark.parametrize("odd_decay", [0.25, 0.5000001])
def test_steps_with_other_constants(odd_step, odd_decay):
    def function(x):
        v, record = 0.0, []
        for t in range(x.shape[1]):
            v = (v + x[:, t]) * (odd_decay if t == odd_step else 0.5)  # here
            record.append(v)
        return torch.stack(record, 1)

    assert_refused(function, "steps differ.*same ops and parameters")


def test_steps_with_other_ops():
    def function(x):
        v = total = 0.0
        for t in range(x.shape[1]):
            v = v + x[:, t]  # here
            if t == 3:
                v = torch.tanh(v)  # here
            total = total + v
        return total

    assert_refused(function, "steps differ")


def test_a_convolution_that_looks_ahead():
    conv = nn.Conv1d(6, 6, 3, padding=1)

    def function(x):
        currents = conv(x.transpose(1, 2))  # here
        return leaky(currents.transpose(1, 2))

    assert_refused(function, "looks ahead: the result for step 0 needs the input of step 1.*pad")


@pytest.mark.parametrize(
    "ahead", [lambda x: x.flip(1), lambda x: x - x.mean(1, True), lambda x: x.softmax(1), lambda x: x.roll(-1, 1)]
)
def test_other_ways_to_look_ahead(ahead):
    with pytest.raises(mlir_snn.CaptureError, match=rf"^{re.escape(__file__)}:\d+: this looks ahead"):
        mlir_snn.from_torch(lambda x: ahead(x) * 2, spikes(2, 10, 6), time_axis=1)


@pytest.mark.parametrize("samples", [1, 2, 5])
def test_samples_that_mix(samples):
    def function(x):
        x = x / x.amax(0).clamp(min=1)  # here
        return leaky(x)

    assert_refused(function, "mixes the samples.*outside the function", spikes(samples, 10, 6))


def test_samples_that_change_places():
    def function(x):
        return leaky(x.flip(0))

    with pytest.raises(mlir_snn.CaptureError, match="mixes the samples"):
        mlir_snn.from_torch(function, spikes(2, 10, 6), time_axis=1)


def test_samples_that_are_treated_differently():
    def function(x):
        x = x * torch.arange(len(x)).view(-1, 1, 1)  # here
        return leaky(x)

    assert_refused(function, "treats the samples of a batch differently")


def test_a_result_that_depends_on_the_batch_size():
    def function(x):
        fired = leaky(x)
        return fired / len(x)  # here

    assert_refused(function, "number of samples")


def test_dropout():
    def function(x):
        x = F.dropout(x, 0.5)  # here
        return leaky(x)

    assert_refused(function, r"does not repeat.*\.eval\(\)")


def test_a_random_encoding():
    def drawn(x):
        x = torch.stack([torch.bernoulli(x) for _ in range(10)], 1)  # here
        return leaky(x)

    def compared(x):
        x = torch.stack([(torch.rand_like(x) < x).float() for _ in range(10)], 1)  # here
        return leaky(x)

    for function in drawn, compared:
        assert_refused(function, "does not repeat.*outside the function", torch.rand(2, 6), None)


def test_training_mode_leaves_the_norm_as_it_was():
    norm = nn.BatchNorm1d(6)
    before = copy.deepcopy(norm.state_dict())

    def function(x):
        x = torch.stack([norm(frame) for frame in x.unbind(1)], 1)  # here
        return leaky(x)

    assert_refused(function, r"module 'norm'.*training mode.*\.eval\(\)")
    torch.testing.assert_close(norm.state_dict(), before, rtol=0, atol=0)
    assert norm.training


@pytest.mark.parametrize("example", [spikes(2, 10, 6), torch.zeros(2, 10, 6)])
def test_state_that_is_not_reset(example):
    neurons = snn.Leaky(0.9, init_hidden=True)

    def function(x):
        return torch.stack([neurons(frame) for frame in x.unbind(1)], 1)  # here

    assert_refused(function, r"snntorch/.*does not repeat.*Reset the neurons' state", example)


def test_state_that_is_not_reset_in_a_function_of_one_length():
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.total = 0.0

        def forward(self, x):
            for frame in x.view(-1, 10, 6).unbind(1):
                self.total = self.total + frame
            return self.total

    with pytest.raises(mlir_snn.CaptureError, match="does not repeat"):
        mlir_snn.from_torch(Counter(), spikes(2, 10, 6), time_axis=1)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_another_precision(dtype):
    def function(x):
        x = x.to(dtype) * 0.3  # here
        return leaky(x)

    assert_refused(function, rf"computes in {str(dtype)[6:]}.*\.float\(\)")


def test_a_change_that_pytorch_does_not_see_fails_the_check():
    """It is far too small to move a spike, so the results are equal."""
    gains = np.full(6, 2, np.float32)
    shared = torch.from_numpy(gains)

    def function(x):
        record = []
        for t, frame in enumerate(x.unbind(1)):
            gains[:] = 2.002 if t == 5 else 2
            record.append(frame * shared > 0.5)  # here
        return torch.stack(record, 1)

    assert_refused(function, "differs from PyTorch here by more than rounding: at step 5")


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (lambda x: None, "returns no tensor"),
        (lambda x: (x, 3), "type int"),
        (lambda x: (x, torch.ones(2)), "result 1 does not depend on the input"),
        (lambda x: x.flatten(0, 1), "no axis for the 2 samples"),
    ],
)
def test_results_that_a_model_cannot_give(result, cause):
    with pytest.raises(mlir_snn.CaptureError, match=rf"^{re.escape(__file__)}:\d+: .*{cause}"):
        mlir_snn.from_torch(result, spikes(2, 10, 6), time_axis=1)


@pytest.mark.parametrize(
    ("example", "time_axis", "cause"),
    [
        (spikes(2, 10, 6), 3, "time_axis=3"),
        (spikes(10), 0, "both a batch axis"),
        (spikes(2, 1, 6), 1, "one step"),
        (spikes(0, 10, 6), 1, "batch of real numbers"),
        (spikes(2, 10, 6) / 0, 1, "not finite"),
    ],
)
def test_examples_that_do_not_fit(example, time_axis, cause):
    with pytest.raises(mlir_snn.InputError, match=cause):
        mlir_snn.from_torch(leaky, example, time_axis=time_axis)


def test_the_function_raises_its_own_errors():
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        mlir_snn.from_torch(nn.Linear(5, 5), spikes(4, 10, 6), time_axis=1)


def test_large_state_that_is_changed_in_place_and_not_reset():
    total = torch.zeros(2, 40000)

    def function(x):
        for frame in x.unbind(1):
            total.copy_(frame + total)  # here
        return total.clone()

    assert_refused(function, "does not repeat", spikes(2, 3, 40000))
    assert not total.any()


def test_a_sparse_signal():
    def function(x):
        sparse = x.to_sparse()  # here
        return sparse.to_dense()

    assert_refused(function, "Keep it dense")
