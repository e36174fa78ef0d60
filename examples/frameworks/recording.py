"""What the scripts here share: an input, and saving a model with its framework's output."""

import nir
import numpy as np

# [samples, steps, inputs]
SPIKES = (np.random.default_rng(0).random((4, 100, 12)) < 0.4).astype(np.float32)


def save(name: str, graph: nir.NIRGraph, output: np.ndarray) -> None:
    nir.write(f"{name}.nir", graph)
    np.savez(f"{name}.npz", input=SPIKES, output=output)
    print(f"{output.sum():.0f} spikes; now run: snn identify {name}.nir {name}.npz {name}.npz")
