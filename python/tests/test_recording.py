"""Values from inside a model, and pictures of them."""

import pickle
from xml.etree import ElementTree

import nir
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from support import DIGITS, EXPECTED, SPIKES, digits, layout, summing

import mlir_snn

MODEL = digits()


def texts(svg):
    return [text.text.strip() for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_layers_by_name():
    first = nir.read(DIGITS / "digits.nir").nodes["0"]
    run = MODEL.record(SPIKES[:4], "0", ["3", "1:voltage"])
    assert list(run) == ["0", "3", "1:voltage"] and "1" not in run
    assert_allclose(run["0"], SPIKES[:4] @ first.weight.T + first.bias, atol=1e-5)
    assert_allclose(run["1:voltage"][:, 0], run["0"][:, 0], atol=1e-5)
    assert_array_equal(run["3:spikes"], EXPECTED[:4])
    assert run.rates() == {"3": pytest.approx(EXPECTED[:4].mean())}


def test_by_default_all_that_spikes():
    run = MODEL.record(torch.from_numpy(SPIKES[:2]))
    assert list(run) == ["input", "1", "3", "output"]
    assert torch.equal(run["output"], torch.from_numpy(EXPECTED[:2]).float())
    assert "[2, 25, 128]" in repr(run)


def test_every_probe_can_be_recorded():
    run = MODEL.record(SPIKES[:1], "*")
    assert {name: array.shape[2:] for name, array in run.items()} == {port.name: port.shape for port in MODEL.probes}


def test_a_recording_has_its_samples_first_whatever_the_call_has(tmp_path):
    x = np.ones((5, 2, 2, 3))
    run = summing(tmp_path, call=layout(given=(1, 0), running=(1, 0))).record(x, "adder:sum", "total")
    assert_array_equal(run["adder:sum"], x.swapaxes(0, 1).cumsum(1))
    assert_array_equal(run["total"], x.sum(0))
    assert {"adder:sum", "total"} <= set(texts(str(run.plot())))


@pytest.mark.parametrize("name", ["hidden", "hidden*"])
def test_an_unknown_name_lists_the_known(name):
    with pytest.raises(mlir_snn.Error, match="hidden.*'1'"):
        MODEL.record(SPIKES[:1], name)


def test_pictures(tmp_path):
    run = MODEL.record(SPIKES[:3], "3", "*:voltage")
    assert {"3", "1:voltage", "3:voltage"} <= set(texts(run._repr_svg_()))
    run.plot("3", sample=2).save(tmp_path / "run.svg")
    found = texts((tmp_path / "run.svg").read_text())
    assert f"sample 2: {EXPECTED[2].sum()} spikes from 10 neurons" in found and "1:voltage" not in found
    with pytest.raises(IndexError):
        run.plot(sample=3)
    with pytest.raises(mlir_snn.Error, match=".svg"):
        run.plot().save(tmp_path / "run.png")


def test_printing_a_model(tmp_path):
    def rows(model):
        return [" ".join(line.split()) for line in str(model).splitlines()]

    assert rows(MODEL)[0] == "Model of [samples, steps, 64]"
    assert "0 linear 128 f32 event-driven, 8192 f32 weights" in rows(MODEL)
    assert "1 lif 128 f32 voltage" in rows(MODEL)
    assert any(row.startswith("0 linear") and "8192 i8 weights" in row for row in rows(MODEL.quantize(SPIKES)))
    found = rows(summing(tmp_path, once=True, steps=3))
    assert found[0] == "Model of [samples, 2, 3], shown for 3 steps"
    assert "adder arithmetic 2x3 f32 sum" in found and "total output 2x3 f32 after the last step" in found


def test_an_input_of_real_numbers_is_not_taken_for_spikes():
    run = MODEL.record(SPIKES[:1] * 0.7, "input", "1")
    assert list(run.rates()) == ["1"] and "sample 0: 10 of 64 neurons" in texts(str(run.plot()))


def test_a_recording_pickles():
    run = MODEL.record(SPIKES[:2], "3", "3:voltage")
    assert str(pickle.loads(pickle.dumps(run)).plot()) == str(run.plot())
