"""Write the benchmark networks and their inputs.

    workloads.py OUT_DIR [--seed N] [--sweep] [--trained FOLDER]

Seed 0 gives the published sizes; any other seed also moves sizes and firing rates, so a
result that holds only for seed 0 was tuned to the benchmark. --sweep writes one network at
firing rates from 0.1% to 90% instead. The three trained networks are left out unless
--trained names a folder that has them.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

import nir
import nirgraph
import numpy as np
import simulate
from simulate import Array

DT = 1e-4


def lif(n: int, beta: float = 0.9) -> nir.LIF:
    one = np.ones(n, np.float32)
    return nir.LIF(tau=one * DT / (1 - beta), r=one / (1 - beta), v_leak=0 * one, v_threshold=one)


def li(n: int, beta: float = 0.9) -> nir.LI:
    one = np.ones(n, np.float32)
    return nir.LI(tau=one * DT / (1 - beta), r=one / (1 - beta), v_leak=0 * one)


def cubalif(n: int, alpha: float = 0.8, beta: float = 0.9) -> nir.CubaLIF:
    one = np.ones(n, np.float32)
    return nir.CubaLIF(
        tau_syn=one * DT / (1 - alpha), tau_mem=one * DT / (1 - beta), r=one / (1 - beta),
        w_in=one / (1 - alpha), v_leak=0 * one, v_threshold=one,
    )  # fmt: skip


def write_chain(
    path: Path, rng: np.random.Generator, frames: Array, layers: list[Any], rate: float, recurrent: bool = False
) -> None:
    """Dense layers with random weights, each scaled until its neurons fire at `rate`."""
    nodes = {"input": nir.Input(np.array(frames.shape[2:]))}
    edges, source, width = [], "input", frames.shape[2]
    drive = frames[:2, :40].astype(np.float32)
    for i, neuron in enumerate(layers):
        size = len(neuron.r)
        weight = rng.standard_normal((size, width), np.float32) / np.float32(np.sqrt(width))
        if rate > 0.4:  # weights around zero cannot make most neurons fire
            weight += np.float32(2 / width)
        if hasattr(neuron, "v_threshold"):
            params = {k: v for k, v in neuron.to_dict().items() if k != "metadata"}
            alone = [nirgraph.Node("in", "Input", {}), nirgraph.Node("n", params["type"], params, ["in"])]
            current, low, high = drive @ weight.T, 1e-3, 1e3
            for _ in range(14):
                gain = np.sqrt(low * high)
                drive = simulate.simulate(alone, current * gain, DT, record=["n"])["n"]
                low, high = (gain, high) if drive.mean() < rate else (low, gain)
            weight *= np.float32(gain)
        nodes |= {f"fc{i}": nir.Linear(weight), f"n{i}": neuron}
        edges += [(source, f"fc{i}"), (f"fc{i}", f"n{i}")]
        if recurrent and i == 0:
            nodes["rec"] = nir.Linear(rng.standard_normal((size, size), np.float32) * weight.std() / 4)
            edges += [("n0", "rec"), ("rec", "n0")]
        source, width = f"n{i}", size
    nodes["output"] = nir.Output(np.array([width]))
    nir.write(path, nir.NIRGraph(nodes, [*edges, (source, "output")]), compression=None)


def main(out: Path, seed: int, sweep: bool, trained: Path) -> None:
    rng = np.random.default_rng(seed)
    out.mkdir(parents=True, exist_ok=True)
    index = {}

    def near(value: Any) -> Any:
        return type(value)(value * rng.uniform(0.7, 1.3)) if seed else value

    def spikes(shape: tuple[int, ...], rate: float) -> Array:
        return (rng.random(shape, np.float32) < near(rate)).astype(np.uint8)

    def add(name: str, frames: Array, model: Any, dt: float = DT) -> None:
        if isinstance(model, Path) and not model.exists():
            print(f"leaving out {name}: there is no {model}")
            return
        np.save(out / f"{name}.npy", frames)
        if isinstance(model, Path):
            shutil.copyfile(model, out / f"{name}.nir")
        else:
            write_chain(out / f"{name}.nir", rng, frames, *model)
        index[name] = {"dt": dt}
        (out / "index.json").write_text(json.dumps(index, indent=1))

    if sweep:
        for rate in (0.001, 0.01, 0.1, 0.3, 0.6, 0.9):
            add(f"rate{rate}", spikes((64, 100, 512), rate), ([lif(near(512)), lif(near(512)), li(10)], rate))
        return
    add("braille", spikes((140, 256, 12), 0.175), trained / "braille_zero.nir")
    stroke = np.abs(np.hypot(*np.mgrid[-17:17, -17:17]) - 7) < 2  # events on the outline of a zero
    add("nmnist", spikes((16, 100, 2, 34, 34), 0.04) * stroke, trained / "cnn_sinabs.nir", dt=1.0)
    add("oxford", spikes((32, 500, 200), 0.005), trained / "oxford.nir")
    add("mnist", spikes((256, 25, near(784)), 0.13), ([lif(near(1000)), lif(10)], near(0.10)))
    add("shd", spikes((64, 100, near(700)), 0.05), ([cubalif(near(512)), li(20)], near(0.05), True))
    add("wide", spikes((16, 50, near(4096)), 0.05), ([lif(near(4096)), lif(near(4096)), li(10)], near(0.05)))
    add("analog", rng.random((64, 100, near(256)), np.float32), ([lif(near(512)), lif(near(512)), li(10)], near(0.10)))
    add("busy", spikes((64, 100, near(512)), 0.5), ([lif(near(512)), lif(near(512)), li(10)], 0.35))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sweep", action="store_true")
    parser.add_argument("--trained", type=Path, default=Path("trained"))
    args = parser.parse_args()
    main(args.out, args.seed, args.sweep, args.trained)
