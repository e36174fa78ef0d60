"""Networks and helpers for the package's tests."""

import itertools
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import nir
import numpy as np

import mlir_snn

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "examples/digits"
SPIKES = np.load(DIGITS / "test.npz")["input"]
EXPECTED = np.load(DIGITS / "snntorch_output.npy")


def digits():
    return mlir_snn.from_nir(DIGITS / "digits.nir", framework="snntorch")


def chain(*nodes, size):
    """A NIR model of these nodes in a row, with a step of 1."""
    named = {"input": nir.Input(np.array([size]))} | {f"node{index}": node for index, node in enumerate(nodes)}
    named["output"] = nir.Output(nodes[-1].output_type["output"])
    return mlir_snn.from_nir(nir.NIRGraph(named, list(itertools.pairwise(named))), "nir", dt=1)


def summing(folder, *, call=None, once=False, steps=None, shape="2x3"):
    """A model with two outputs: the running sum of its input, and that sum after the last step."""
    tensor = f"tensor<{shape}xf32>"
    attributes = [f"snn.steps = {steps} : i64"] if steps else []
    attributes += [f"snn.call = {json.dumps(json.dumps(call))}".replace('\\"', "\\22")] if call else []
    path = folder / "summing.mlir"
    path.write_text(f"""
        func.func @snn_forward_step(
            %x: {tensor} {{snn.role = "input", snn.name = "x"{", snn.once" if once else ""}}},
            %sum: {tensor} {{snn.role = "state", snn.name = "adder:sum"}}
        ) -> (
            {tensor} {{snn.role = "state"}},
            {tensor} {{snn.role = "output", snn.name = "running"}},
            {tensor} {{snn.role = "output", snn.name = "total", snn.once}}
        ) attributes {{{", ".join(attributes)}}} {{
          %next = arith.addf %sum, %x {{snn.node = "adder"}} : {tensor}
          return %next, %next, %next : {tensor}, {tensor}, {tensor}
        }}""")
    return mlir_snn.load(path)


def layout(given=(0, 1), running=(0, 1), total=0, structure=None, dtype="float32"):
    """The `snn.call` for `summing`, from the axes of the samples and the steps."""
    return {
        "input": {"batch_axis": given[0], "time_axis": given[1]},
        "outputs": [
            {"batch_axis": running[0], "time_axis": running[1], "dtype": "float32"},
            {"batch_axis": total, "time_axis": None, "dtype": dtype},
        ],
        "structure": structure or {"tuple": [0, 1]},
    }


def python(*arguments, cwd=None, check=True):
    """Runs a new interpreter, which imports the same package as this one."""
    paths = [Path(mlir_snn.__file__).parents[1], Path(__file__).parent]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300, check=False)
    assert not check or done.returncode == 0, done.stderr
    return done


def script(text):
    return python("-c", textwrap.dedent(text)).stdout
