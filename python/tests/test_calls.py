"""What a call takes and returns."""

import itertools
import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from support import EXPECTED, SPIKES, digits, layout, summing

import mlir_snn

MODEL = digits()
RANDOM = np.random.default_rng(0)


def whole_numbers(*shape):
    return RANDOM.integers(-5, 6, shape).astype(np.float32)


@pytest.mark.parametrize("threads", [None, 1, 2, 64])
@pytest.mark.parametrize("samples", [0, 1, 2, 41, 360])
def test_digits_give_snntorchs_spikes(samples, threads):
    found = MODEL(SPIKES[:samples], threads=threads)
    assert type(found) is np.ndarray and found.dtype == np.float32 and found.flags.writeable
    assert_array_equal(found, EXPECTED[:samples])


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLqQefdg", ">f4", ">i2"])
def test_each_numpy_type(dtype, tmp_path):
    x = RANDOM.integers(0 if np.dtype(dtype).kind in "bu" else -100, 100, (3, 4, 2, 3)).astype(dtype)
    assert_array_equal(summing(tmp_path)(x)["running"], x.astype(np.float32).cumsum(1))


@pytest.mark.parametrize(
    "dtype",
    [
        "bool",
        "uint8",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint16",
        "float16",
        "bfloat16",
        "float32",
        "float64",
        "float8_e4m3fn",
    ],
)
def test_each_torch_type(dtype, tmp_path):
    x = torch.from_numpy(np.abs(whole_numbers(4, 3, 2, 3))).to(getattr(torch, dtype)).transpose(0, 1)
    model = summing(tmp_path)
    assert all(torch.equal(model(x)["running"], x.float().cumsum(1)) for _ in range(2))


def test_unusual_tensors_and_lists():
    x = torch.from_numpy(SPIKES[:3]).float()
    negated, offset = torch.complex(x, -x).conj().imag, torch.cat([x, x])[3:]
    for given in x.clone().requires_grad_(), torch.nn.Parameter(x), x.to_sparse(), negated, offset:
        assert torch.equal(MODEL(given), torch.from_numpy(EXPECTED[:3]).float())
    assert_array_equal(MODEL(x.tolist()), EXPECTED[:3])


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.float64])
def test_any_strides(dtype, tmp_path):
    model, x = summing(tmp_path), whole_numbers(5, 7, 2, 3).astype(dtype)
    views = [x.transpose(order).copy().transpose(np.argsort(order)) for order in itertools.permutations(range(4))]
    views += [np.flip(x, axes) for axes in (0, 1, 2, 3, (0, 1, 2, 3))]
    views += [x[::2, 1::3], np.broadcast_to(x[:1, :1], x.shape), np.broadcast_to(x[..., :1], x.shape)]
    views += [np.frombuffer(b"\0" + x.tobytes(), dtype, offset=1).reshape(x.shape)]
    for view in views:
        assert_array_equal(model(view)["running"], view.cumsum(1))


@pytest.mark.parametrize("axes", list(itertools.permutations(range(4), 2)))
def test_samples_and_steps_on_any_axes(axes, tmp_path):
    out = axes[::-1]
    model = summing(tmp_path, call=layout(given=axes, running=out, total=axes[0] % 3))
    # The longer samples take several blocks each.
    for samples, steps in (1, 1), (5, 7), (3, 1300):
        x = whole_numbers(samples, steps, 2, 3)
        running, total = model(np.moveaxis(x, (0, 1), axes).copy())
        assert running.flags.c_contiguous and total.flags.c_contiguous
        assert_array_equal(running, np.moveaxis(x.cumsum(1), (0, 1), out))
        assert_array_equal(total, np.moveaxis(x.sum(1), 0, axes[0] % 3))


@pytest.mark.parametrize("steps", [4, 700])
def test_an_input_that_is_shown_at_every_step(steps, tmp_path):
    model, x = summing(tmp_path, once=True, steps=steps), whole_numbers(9, 2, 3)
    found = model(x)
    assert_array_equal(found["running"], np.repeat(x[:, None], steps, 1).cumsum(1))
    assert_array_equal(found["total"], steps * x)
    assert model.steps == steps and [port.is_once for port in model.outputs] == [False, True]


def test_results_have_the_functions_structure_and_types(tmp_path):
    state = {"namedtuple": {"name": "State", "fields": ["z", "v"], "items": [0, None]}}
    structure = {"dict": [["state", state], [7, {"list": [1]}]]}
    model = summing(tmp_path, call=layout(structure=structure, dtype="int64"))
    x = whole_numbers(2, 4, 2, 3)
    found = pickle.loads(pickle.dumps(model(x)))
    assert list(found) == ["state", 7] and type(found[7]) is list and found["state"].v is None
    assert_array_equal(found["state"].z, x.cumsum(1))
    assert found[7][0].dtype == np.int64 and model(torch.from_numpy(x))[7][0].dtype == torch.int64


def test_a_nir_frame_may_be_flat_or_have_axes_of_one(tmp_path):
    model, x = summing(tmp_path), whole_numbers(2, 4, 2, 3)
    for shape in (2, 4, 6), (2, 4, 1, 2, 3):
        assert_array_equal(model(x.reshape(shape))["total"], x.sum(1))


def test_a_wrong_shape_names_the_axes(tmp_path):
    with pytest.raises(mlir_snn.InputError, match=r"shaped \[25, 64\], but the model takes \[samples, steps, 64\]"):
        MODEL(SPIKES[0])
    with pytest.raises(ValueError, match="no steps"):
        MODEL(SPIKES[:, :0])
    model = summing(tmp_path, call=layout(given=(1, 0)), steps=4)
    with pytest.raises(mlir_snn.InputError, match=r"\[4 steps, samples, 2, 3\]$"):
        model(np.zeros((4, 1, 3, 2)))
    with pytest.raises(mlir_snn.InputError, match="works only at that length"):
        model(np.zeros((5, 1, 2, 3)))


@pytest.mark.parametrize(
    "x", [None, "spikes", SPIKES[:1] * 1j, SPIKES[:1].astype(object), {"other": SPIKES}, torch.zeros(1, 1, 64) * 1j]
)
def test_what_is_not_real_numbers_is_refused(x):
    with pytest.raises(TypeError):
        MODEL(x)


def test_data_that_is_not_here_is_refused():
    with pytest.raises(mlir_snn.InputError, match="cpu"):
        MODEL(torch.zeros(1, 1, 64, device="meta"))
    with pytest.raises(mlir_snn.InputError, match="masked"):
        MODEL(np.ma.masked_equal(SPIKES, 1))


def test_a_result_too_large_for_memory_is_an_exception():
    with pytest.raises(MemoryError):
        MODEL(np.broadcast_to(np.uint8(0), (1 << 25, 1 << 25, 64)))


@pytest.mark.parametrize("call", [layout(given=(0, 0)), layout(total=3), layout(structure=2), {"input": 1}])
def test_a_layout_that_does_not_fit_is_refused(call, tmp_path):
    with pytest.raises(mlir_snn.Error, match="snn.call"):
        summing(tmp_path, call=call)
