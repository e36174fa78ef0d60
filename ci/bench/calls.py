#!/usr/bin/env python3
"""Time what a call from Python costs beyond the same call from Rust, on the digits example.

Needs: a release build of the package, as from pip install ., and torch
"""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import torch

import mlir_snn

DIGITS = Path(__file__).parents[2] / "examples/digits"


def best_microseconds(statement: str, **names: Any) -> float:
    return min(timeit.repeat(statement, globals=names, number=10, repeat=3000)) / 10 * 1e6


def rust_microseconds(sample: Any, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "x.npy"), sample)
        files = [str(DIGITS / "digits.nir"), str(Path(folder, "x.npy"))]
        command = [sys.executable, "-m", "mlir_snn", "bench", *files, "--from", "snntorch", "--json", *flags]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["run_s"] * 1e6


def main() -> None:
    model = mlir_snn.from_nir(DIGITS / "digits.nir", "snntorch")
    sample = np.load(DIGITS / "test.npz")["input"][0].astype(np.float32)
    steps = len(sample)
    print(f"Rust: step {rust_microseconds(sample, '--stream') / steps:.2f}, sample {rust_microseconds(sample):.2f}")
    for name, x in ("NumPy", sample), ("PyTorch", torch.from_numpy(sample)):
        stream = best_microseconds("s.reset()\nfor frame in frames: s.step(frame)", s=model.start(), frames=list(x))
        print(f"{name}: step {stream / steps:.2f}, sample {best_microseconds('model(x)', model=model, x=x[None]):.2f}")


if __name__ == "__main__":
    main()
