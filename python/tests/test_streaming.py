"""One step at a time."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from support import EXPECTED, SPIKES, digits, layout, summing

import mlir_snn

MODEL = digits()


def test_steps_give_the_batchs_spikes():
    one, other = MODEL.start(), MODEL.start()
    for sample in range(3):
        pairs = [(one.step(a), other.step(torch.from_numpy(b).float())) for a, b in SPIKES[[sample, 9]].swapaxes(0, 1)]
        assert_array_equal([a for a, _ in pairs], EXPECTED[sample])
        assert_array_equal(torch.stack([b for _, b in pairs]), EXPECTED[9])
        assert one.steps == 25
        one.reset(), other.reset()


def test_a_refused_frame_leaves_the_state():
    simulation, found = MODEL.start(), []
    for frame in SPIKES[0]:
        with pytest.raises(mlir_snn.InputError, match=r"one frame of \[64\]"):
            simulation.step(SPIKES[0])
        with pytest.raises(mlir_snn.InputError, match="element 3 of input 'input' is NaN"):
            simulation.step(np.where(np.arange(64) == 3, np.nan, frame))
        found.append(simulation.step(frame))
    assert_array_equal(found, EXPECTED[0])


def test_a_final_result_has_its_value_so_far_and_a_fixed_length_holds(tmp_path):
    simulation = summing(tmp_path, call=layout(given=(0, None)), once=True, steps=3).start()
    x = np.arange(6).reshape(2, 3)
    for count in 1, 2, 3:
        running, total = simulation.step(x)
        assert_array_equal([running, total], [count * x] * 2)
    with pytest.raises(mlir_snn.InputError, match="3 steps only"):
        simulation.step(x)
    simulation.reset()
    assert_array_equal(simulation.step(x)[1], x)


def test_inner_values_by_name():
    simulation, batch = MODEL.start(record=["1", "*:voltage"]), MODEL.record(SPIKES[:1], "1", "*:voltage")
    steps = [simulation.step(frame) for frame in SPIKES[0]]
    assert list(steps[0]) == ["1", "1:voltage", "3:voltage"]
    for name in batch:
        np.testing.assert_allclose([step[name] for step in steps], batch[name][0], atol=1e-5)
