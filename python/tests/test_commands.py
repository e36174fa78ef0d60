"""The `snn` command on saved models, with ports that have no steps."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import DIGITS, EXPECTED, digits, layout, python, summing

X = np.random.default_rng(0).integers(0, 6, (3, 4, 2, 3)).astype(np.float32)


@pytest.fixture
def snn(tmp_path):
    def run(line, **arrays):
        for name, array in arrays.items():
            np.save(tmp_path / name, array)
        return python("-m", "mlir_snn", *line.split(), cwd=tmp_path, check=False)

    return run


def test_a_saved_model_runs(snn, tmp_path):
    digits().save(tmp_path / "model.mlirbc")
    done = snn(f"run model.mlirbc {DIGITS}/test.npz --labels {DIGITS}/labels.npy -o out.npy")
    assert done.returncode == 0 and "98.33%" in done.stderr
    assert_array_equal(np.load(tmp_path / "out.npy"), EXPECTED)
    assert [snn(line).returncode for line in ("run missing.mlir x.npy", "walk", "--version")] == [1, 2, 0]


@pytest.mark.parametrize("verb", ["run", "bench", "bench --stream"])
@pytest.mark.parametrize("flags", ["", "--time-major"])
def test_one_input_for_all_steps_and_a_final_result(verb, flags, snn, tmp_path):
    summing(tmp_path, once=True, steps=5)
    assert "3 samples of 5 steps" in snn(f"{verb} summing.mlir x.npy -o out.npz {flags}", x=X[:, 0]).stderr
    found, running = np.load(tmp_path / "out.npz"), np.repeat(X[:, :1], 5, 1).cumsum(1)
    assert_array_equal(found["running"], running.swapaxes(0, 1) if flags else running)
    assert_array_equal(found["total"], 5 * X[:, 0])


def test_a_final_result_of_samples_that_take_many_blocks(snn, tmp_path):
    summing(tmp_path, once=True, steps=3000, shape="4096")
    x = np.eye(2, 4096, 7)
    done = snn("run summing.mlir x.npy --record running --record total -o /dev/null --plot run.svg", x=x[:1] * 0)
    assert done.returncode == 0 and "after 3000 steps" in (tmp_path / "run.svg").read_text()
    assert "(1 of 2)" in snn("run summing.mlir x.npy --record total --labels y.npy -o out.npy", x=x, y=[7, 0]).stderr
    assert_array_equal(np.load(tmp_path / "out.npy"), 3000 * x)


def test_csv(snn, tmp_path):
    summing(tmp_path, once=True, steps=2, shape="2")
    (tmp_path / "x.csv").write_text("a,b\n1.5,2\n3,4\n")
    assert snn("run summing.mlir x.csv --record total").stdout == "sample,total[0],total[1]\n0,3,4\n1,6,8\n"
    rows = list(csv.reader(io.StringIO(snn("run summing.mlir x.csv").stdout)))
    assert rows[3:] == [["1", "0", "3", "4", "", ""], ["1", "1", "6", "8", "6", "8"]]
    assert snn("run summing.mlir x.npy --record total", x=[1, 2]).stdout == "2,4\n"


def test_inputs_that_do_not_fit_are_refused(snn, tmp_path):
    summing(tmp_path, once=True, steps=4)
    assert "needs [2, 3] or [samples, 2, 3]" in snn("run summing.mlir x.npy", x=X).stderr
    assert "sample 1, element 0 is NaN" in snn("run summing.mlir x.npy", x=X[:2, 0] * [[[1]], [[np.nan]]]).stderr
    assert "step 3 of sample 0" in snn("run summing.mlir x.npy", x=np.full((2, 3), 1e38)).stderr
    summing(tmp_path, call=layout() | {"least_steps": 5})
    assert "at least 5 steps" in snn("run summing.mlir x.npy", x=X).stderr
    summing(tmp_path, steps=3)
    assert "3 steps only; if it is [steps, samples, ...], add --time-major" in snn("run summing.mlir x.npy", x=X).stderr


def test_the_order_of_the_axes_must_be_said_where_the_function_had_another(snn, tmp_path):
    summing(tmp_path, call=layout(given=(1, 0)))
    assert "--time-major for" in snn("run summing.mlir x.npy", x=X).stderr
    for flag, axis in ("--batch-major", 1), ("--time-major", 0):
        assert snn(f"run summing.mlir x.npy --record total -o out.npy {flag}").returncode == 0
        assert_array_equal(np.load(tmp_path / "out.npy"), X.sum(axis))


def test_the_header_says_which_ports_have_no_steps(snn, tmp_path):
    summing(tmp_path, once=True, steps=5)
    assert snn("compile summing.mlir -o out").returncode == 0
    header = (tmp_path / "out/summing.h").read_text()
    assert "#define SUMMING_STEPS 5" in header and "same at every step" in header and "after the last step" in header
    assert "pub const STEPS: usize = 5;" in (tmp_path / "out/summing.rs").read_text()
