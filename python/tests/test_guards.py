"""Calls refuse what `snn run` refuses."""

import nir
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import DIGITS, EXPECTED, SPIKES, chain, digits

import mlir_snn

MODEL = digits()


@pytest.mark.parametrize(("value", "dtype"), [(np.nan, "f4"), (-np.inf, "f2"), (1e300, "f8")])
def test_an_input_that_is_not_finite(value, dtype):
    x = SPIKES.astype(dtype)
    x[301, 7, 5] = value
    with pytest.raises(mlir_snn.InputError, match="sample 301, step 7, element 5 is .*not a finite"):
        MODEL(x)
    assert_array_equal(MODEL(SPIKES), EXPECTED)


def test_an_overflow_that_spikes_would_hide():
    model = chain(nir.Scale(np.array([1e30])), nir.Threshold(np.array([1.0])), size=1)
    x = np.ones((3, 4, 1))
    x[2, 1] = 1e30
    with pytest.raises(mlir_snn.InputError, match="node 'node0' overflows at step 1 of sample 2"):
        model(x)
    assert (model(x[:2]) == 1).all()

    simulation = model.start()
    with pytest.raises(mlir_snn.InputError, match="overflows at step 0"):
        simulation.step([1e30])
    with pytest.raises(mlir_snn.InputError, match="reset"):
        simulation.step([1])
    simulation.reset()
    assert simulation.step([1]) == 1


def test_fixed_point_keeps_the_accuracy():
    found = MODEL.quantize(SPIKES)(SPIKES)
    assert (found != EXPECTED).any()
    assert (found.sum(1).argmax(1) == np.load(DIGITS / "labels.npy")).sum() == 354


@pytest.mark.parametrize("value", [0.5, 200])
def test_an_input_that_fixed_point_was_not_made_for(value):
    small, x = MODEL.quantize(SPIKES), SPIKES[:2].astype(np.float32)
    x[1, 2, 3] = value
    with pytest.raises(mlir_snn.InputError, match=f"sample 1, step 2, element 3 is {value}, not a whole number"):
        small(x)
    with pytest.raises(mlir_snn.InputError, match="not a whole number.*input_range=MAX"):
        small.start().step(x[1, 2])


def test_quantize_must_be_told_of_the_inputs():
    for keywords in {}, {"input_range": 1, "whole_inputs": True}:
        with pytest.raises(TypeError, match="one of"):
            MODEL.quantize(**keywords)
    with pytest.raises(mlir_snn.InputError, match="not a finite"):
        MODEL.quantize(SPIKES * np.nan)


def test_data_that_the_steps_of_fixed_point_would_wipe_out():
    small, x = MODEL.quantize(input_range=1), np.random.default_rng(0).random((4, 25, 64))
    assert small(x).any()
    with pytest.raises(mlir_snn.InputError, match="too coarse.*input_range="):
        small(x * 1e-5)
    x[0, 0, 0] = 1e6
    with pytest.raises(mlir_snn.InputError, match="1 outlier"):
        MODEL.quantize(x)


def test_saturation_is_refused_where_it_changes_an_output():
    one = np.ones(1)
    model = chain(nir.Linear(one[None]), nir.IF(r=one, v_threshold=one, v_reset=0 * one), size=1)
    small, down = model.quantize(whole_inputs=True), np.full((2, 50_000, 1), -127)
    assert not small(down).any()
    there_and_back = np.concatenate([down, -down], axis=1)
    with pytest.raises(mlir_snn.InputError, match="saturates .* changes the output"):
        small(there_and_back)
    assert_array_equal(small(-down[:, :9]), model(-down[:, :9]))

    strict, embedded = small.start(), small.start(saturate=True)
    with pytest.raises(mlir_snn.InputError, match="reaches its limit"):
        for frame in down[0]:
            embedded.step(frame), strict.step(frame)
    assert embedded.step([-127]) == 0
    strict.reset()
    assert strict.step([2]) == 1
