"""Times each feature through each command, on a small input, a large one, and ten times that.

Usage: interfaces.py FOLDER_OF_BINARIES [WORD]; with a word, only the rows that have it.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import nir
import numpy as np
from toy import many_functions, one_function

Make = Callable[[int], list[str]]
RNG = np.random.default_rng(9)
FLAGS = ["--from", "snntorch"]


def network(weights: int) -> str:
    """Two layers with about this many weights, from 300 inputs."""
    path, hidden = Path(f"net{weights}.nir"), weights // 310
    if not path.exists():
        nodes: list[nir.NIRNode] = []
        for shape in [(hidden, 300), (10, hidden)]:
            ones = np.ones(shape[0], np.float32)
            nodes.append(nir.Linear(RNG.normal(0, 1.5 / shape[1] ** 0.5, shape).astype(np.float32)))
            nodes.append(nir.LIF(tau=ones * 1e-3, r=ones * 10, v_leak=ones * 0, v_threshold=ones))
        nir.write(path, nir.NIRGraph.from_list(*nodes), compression=None)
    return str(path)


def frames(steps: int, form: str) -> str:
    """One sample with 5% of spikes."""
    path, spikes = f"in{steps}.{form}", (RNG.random((1, steps, 300)) < 0.05).astype(np.float32)
    if Path(path).exists():
        return path
    if form == "csv":
        np.savetxt(path, spikes[0], fmt="%d", delimiter=",")
    elif form == "npz":
        np.savez_compressed(path, input=spikes)
    elif form == "h5":
        data = nir.TimeGriddedData(spikes.astype(bool), 1e-4)
        nir.write_data(path, nir.NIRGraphData({"input": nir.NIRNodeData({"spikes": data})}))
    else:
        np.save(path, spikes)
    return path


def output_of(command: list[str], path: str) -> str:
    if not Path(path).exists():
        run([*command, "-o", path])
    return path


def exported(weights: int) -> str:
    return output_of(["snn", "export", network(weights), *FLAGS], f"net{weights}.mlir")


def written(path: str, text: str) -> str:
    Path(path).write_text(text)
    return path


def toy_program(lines: int, shape: Callable[[int], list[tuple[str, str]]] = many_functions) -> str:
    return written(f"{shape.__name__}{lines}.toy", "\n".join(toy for toy, _ in shape(lines)))


def toy_ir(lines: int) -> str:
    return output_of(["toyc", toy_program(lines), "--emit=mlir"], f"toy{lines}.mlir")


def dialect(ops: int) -> str:
    head = 'include "mlir/IR/OpBase.td"\ndef D : Dialect { let name = "d"; }\n'
    parts = "let arguments = (ins I32:$a, Variadic<F32>:$b, OptionalAttr<I64Attr>:$c); let results = (outs I32:$r);"
    return written(f"d{ops}.td", head + "".join(f'def D_O{i}Op : Op<D, "o{i}"> {{ {parts} }}\n' for i in range(ops)))


def running(form: str, *flags: str) -> Make:
    return lambda steps: ["snn", "run", network(50_000), frames(steps, form), *FLAGS, *(flags or ["-o", "out.npy"])]


def identifying(steps: int) -> list[str]:
    recording = output_of(running("npy")(steps)[:-2], f"recording{steps}.npy")
    return ["snn", "identify", network(50_000), frames(steps, "npy"), recording]


WEIGHTS, STEPS, LINES = ("weights", 5_000, 1_000_000), ("steps", 100, 20_000), ("lines", 100, 10_000)
ROWS: list[tuple[str, tuple[str, int, int], Make]] = [
    ("snn check", WEIGHTS, lambda n: ["snn", "check", network(n), *FLAGS]),
    ("snn export", WEIGHTS, lambda n: ["snn", "export", network(n), *FLAGS, "-o", "out.mlir"]),
    ("snn compile", WEIGHTS, lambda n: ["snn", "compile", network(n), *FLAGS, "-o", "out"]),
    ("snn compile -q", WEIGHTS, lambda n: ["snn", "compile", network(n), *FLAGS, "-q", "--whole-inputs", "-o", "out"]),
    ("snn run, NIR", WEIGHTS, lambda n: ["snn", "run", network(n), frames(100, "npy"), *FLAGS]),
    ("snn run, IR", WEIGHTS, lambda n: ["snn", "run", exported(n), frames(100, "npy")]),
    *((f"snn run, .{form}", STEPS, running(form)) for form in ["npy", "npz", "csv", "h5"]),
    ("snn run, to CSV", STEPS, running("npy", "-o", "out.csv")),
    ("snn run --plot", STEPS, running("npy", "-o", "out.npy", "--plot", "out.svg")),
    ("snn run -q --compare", STEPS, running("npy", "-o", "out.npy", "-q", "--compare")),
    ("snn identify", STEPS, identifying),
    *(
        (f"snn-opt --{name}", WEIGHTS, lambda n, name=name: ["snn-opt", exported(n), f"--{name}"])  # type: ignore[misc]
        for name in ["canonicalize", "snn-quantize", "convert-snn-to-vector"]
    ),
    ("mlir-edit, a rename", WEIGHTS, lambda n: ["mlir-edit", exported(n), "--rename-symbol=snn_forward_step=f"]),
    ("mlir-edit, canonicalize", LINES, lambda n: ["mlir-edit", toy_ir(n), "--pass-pipeline=canonicalize"]),
    ("toy-opt, lowering", LINES, lambda n: ["toy-opt", toy_ir(n), "--convert-toy-to-llvm"]),
    ("toyc -g", LINES, lambda n: ["toyc", toy_program(n), "-g", "-o", "out.exe"]),
    ("toyc -g, one function", LINES, lambda n: ["toyc", toy_program(n, one_function), "-g", "-o", "out.exe"]),
    ("toyc run -O0", LINES, lambda n: ["toyc", "run", "-O0", toy_program(n)]),
    ("mlir-ods", ("ops", 10, 300), lambda n: ["mlir-ods", dialect(n)]),
]
BINARIES = Path(sys.argv[1]).resolve()


def run(command: list[str]) -> float:
    start = time.perf_counter()
    program = [str(BINARIES / command[0]), *command[1:]]
    result = subprocess.run(program, check=False, input=b"3", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert result.returncode == 0, f"{command}: {result.stderr.decode()}"
    return time.perf_counter() - start


def main() -> None:
    print("| Command | Input | Small | Large | Ten times | Growth |\n| --- | --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, (unit, small, large), make in ROWS:
            if all(word in name for word in sys.argv[2:]):
                commands = [make(size) for size in [small, large, 10 * large]]
                times = [
                    min(run(command) for _ in range(runs)) for command, runs in zip(commands, [3, 2, 1], strict=True)
                ]
                cells = " | ".join(f"{seconds * 1000:,.0f}" for seconds in times)
                print(
                    f"| `{name}` | {small:,} and {large:,} {unit} | {cells} | {times[2] / times[1]:.1f}x |", flush=True
                )


if __name__ == "__main__":
    main()
