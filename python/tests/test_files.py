"""Reading NIR, and writing models as IR, pickles and object files."""

import copy
import ctypes
import json
import pickle
import re
import shlex

import nir
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DIGITS, EXPECTED, ROOT, SPIKES, digits, layout, summing

import mlir_snn

MODEL = digits()
RECORDINGS = {
    case["flags"]: (ROOT / "tests/cases" / folder, case)
    for folder in ("exports", "rules", "variants")
    for case in json.loads((ROOT / "tests/cases" / folder / "cases.json").read_text())
    if "data" in case and not case.get("lost") and "--record" not in case["flags"]
}


def keywords(flags):
    """The keywords that stand for these flags of the command."""
    found = {}
    for flag, argument in re.findall(r"--([a-z-]+)[= ]?((?!--)\S*)", " ".join(shlex.split(flags))):
        node, _, value = argument.rpartition("=")
        if flag == "from":
            found["framework"] = value
        elif flag == "dt":
            found["dt"] = float(value)
        elif flag == "no-reset-delay":
            found["no_reset_delay"] = [*found.get("no_reset_delay", []), value] if value else True
        else:
            value = value if flag == "reset" else json.loads(value.replace("inf", "Infinity"))
            found.setdefault(flag.replace("-", "_"), {})[node or "*"] = value
    return {key: value["*"] if isinstance(value, dict) and [*value] == ["*"] else value for key, value in found.items()}


@pytest.mark.parametrize("flags", RECORDINGS)
def test_keywords_do_what_the_flags_do(flags):
    folder, case = RECORDINGS[flags]
    data = np.load(folder / case["data"])
    found = mlir_snn.from_nir(folder / case["model"], **keywords(flags))(data["input"])
    assert_allclose(found, data["output"], rtol=1e-4, atol=1e-4)


def test_a_graph_in_memory():
    assert_array_equal(mlir_snn.from_nir(nir.read(DIGITS / "digits.nir"), "snntorch")(SPIKES), EXPECTED)


def test_several_inputs_and_outputs_go_by_name():
    nodes = {name: nir.Input(np.array([2])) for name in "ab"} | {name: nir.Output(np.array([2])) for name in "yz"}
    nodes["twice"] = nir.Scale(np.array([2.0, 2.0]))
    model = mlir_snn.from_nir(nir.NIRGraph(nodes, [("a", "twice"), ("twice", "y"), ("b", "y"), ("b", "z")]), "nir")
    a, b = np.arange(24).reshape(2, 3, 2, 2)
    found = model({"b": b, "a": a})
    assert_array_equal([found["y"], found["z"]], [2 * a + b, b])
    assert_array_equal(model.start().step({"a": a[0, 0], "b": b[0, 0]})["y"], found["y"][0, 0])
    with pytest.raises(TypeError, match="'a', 'b'"):
        model(a)
    with pytest.raises(mlir_snn.InputError, match=r"input 'b' .* \[3 samples, 2 steps, 2\]"):
        model({"a": a, "b": b[:1]})


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, 'the graph: .*framework="snntorch"'),
        ({"framework": "keras"}, "keras.*snntorch"),
        ({"framework": "snntorch", "reset": "hard"}, "reset cannot be 'hard'.*zero"),
        ({"framework": "snntorch", "reset": {"9": "zero"}}, 'reset={"9": "zero"} names no neurons'),
        ({"framework": "snntorch", "dt": -1}, "dt= must be above 0"),
    ],
)
def test_errors_name_keywords_and_not_flags(given, words):
    with pytest.raises(mlir_snn.Error, match=words) as caught:
        mlir_snn.from_nir(nir.read(DIGITS / "digits.nir"), **given)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize("name", ["model.mlirbc", "model.mlir"])
def test_a_saved_model_is_the_same(name, tmp_path):
    MODEL.save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(b"ML\xefR") == name.endswith("bc")
    assert_array_equal(mlir_snn.load(str(tmp_path / name))(SPIKES), EXPECTED)
    summing(tmp_path, call=layout(given=(1, None), running=(1, 0)), once=True, steps=4).save(tmp_path / name)
    running, total = mlir_snn.load(tmp_path / name)(np.ones((2, 5, 3)))
    assert running.shape == (4, 5, 2, 3) and (total == 4).all()


def test_files_that_are_not_models_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError):
        mlir_snn.load(tmp_path / "missing.mlirbc")
    with pytest.raises(mlir_snn.Error, match="from_nir"):
        mlir_snn.load(DIGITS / "digits.nir")
    with pytest.raises(mlir_snn.Error, match=".mlirbc"):
        MODEL.save(tmp_path / "model.pt")
    MODEL.save(tmp_path / "model.mlirbc")
    whole = (tmp_path / "model.mlirbc").read_bytes()
    for length in 0, 5, len(whole) // 2, len(whole) - 1:
        (tmp_path / "model.mlirbc").write_bytes(whole[:length])
        with pytest.raises(mlir_snn.Error):
            mlir_snn.load(tmp_path / "model.mlirbc")


def test_pickles_and_copies():
    small = MODEL.quantize(SPIKES)
    assert_array_equal(pickle.loads(pickle.dumps(MODEL))(SPIKES), EXPECTED)
    assert_array_equal(pickle.loads(pickle.dumps(small))(SPIKES), small(SPIKES))
    assert copy.deepcopy([MODEL])[0] is MODEL


def test_embedded_code_gives_the_same_spikes(tmp_path):
    small = MODEL.quantize(whole_inputs=True)
    embedded = small.embed(tmp_path / "out", name="digits", shared=True)
    assert [file.name for file in embedded.files] == ["digits.o", "digits.h", "digits.rs", "libdigits.so"]
    library = ctypes.CDLL(embedded.files[-1])
    state, spikes = (ctypes.c_uint64 * (embedded.state_bytes // 8))(), (ctypes.c_int8 * 10)()
    library.digits_reset(state)
    for frame, expected in zip(SPIKES[0], small(SPIKES[:1])[0], strict=True):
        library.digits_step(state, frame.tobytes(), spikes)
        assert_array_equal(spikes, expected)


def test_embedding_for_a_microcontroller(tmp_path):
    embedded = MODEL.quantize(SPIKES).embed(tmp_path, target="thumbv7em-none-eabihf")
    machine, arm = embedded.files[0].read_bytes()[18], 40
    assert machine == arm and 64 * 128 < embedded.flash_bytes < 2 * 64 * 128
    with pytest.raises(mlir_snn.Error, match="abacus"):
        MODEL.embed(tmp_path, target="abacus")
    (tmp_path / "main.rs").write_text("fn main() {}")
    with pytest.raises(mlir_snn.Error, match="will not replace"):
        MODEL.embed(tmp_path, name="main")
