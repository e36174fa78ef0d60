#!/usr/bin/env python3
"""Spread a data set over the workers of a Dask cluster, and report the accuracy.

    cluster.py [SCHEDULER]    without an address, it starts two workers on this machine

Needs: pip install mlir-snn distributed, on every worker too
"""

import sys
from pathlib import Path

import numpy as np
from distributed import Client
from numpy.typing import NDArray

import mlir_snn

DIGITS = Path(__file__).parent.parent / "digits"
SAMPLES_IN_TASK = 60


def classify(spikes: NDArray[np.uint8], model: mlir_snn.Model) -> NDArray[np.intp]:
    # Dask already runs a task on each core.
    return model(spikes, threads=1).sum(axis=1).argmax(axis=1)


def main() -> None:
    model = mlir_snn.from_nir(DIGITS / "digits.nir", framework="snntorch")
    spikes, labels = np.load(DIGITS / "test.npz")["input"], np.load(DIGITS / "labels.npy")
    parts = [spikes[first : first + SAMPLES_IN_TASK] for first in range(0, len(spikes), SAMPLES_IN_TASK)]

    with Client(sys.argv[1]) if sys.argv[1:] else Client(n_workers=2, dashboard_address=None) as client:
        # Each worker gets the model once, and compiles it for its own CPU at the first call.
        everywhere = client.scatter(model, broadcast=True)
        classes = np.concatenate(client.gather(client.map(classify, client.scatter(parts), model=everywhere)))
    print(f"{(classes == labels).sum()} of {len(labels)} digits are right")


if __name__ == "__main__":
    main()
