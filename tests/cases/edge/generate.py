#!/usr/bin/env python3
"""Write this folder's files with the libraries that users have. Needs nir, h5py and numpy."""

from pathlib import Path

import h5py
import nir
import numpy as np

FOLDER = Path(__file__).parent
# Two samples of three steps. Every input file here holds these.
FRAMES = np.array([[[1, 0, 0, 1], [0, 0, 0, 0], [0, 1, 1, 0]], [[0, 0, 1, 0], [1, 1, 1, 1], [0, 0, 0, 1]]])


def port(kind, *shape):
    return {"type": kind, "shape": np.array(shape)}


def graph(nodes, edges=None):
    return {"type": "NIRGraph", "nodes": nodes, "edges": edges or list(zip(nodes, list(nodes)[1:], strict=False))}


def store(group, fields, **options):
    for key, value in fields.items():
        if isinstance(value, dict):
            store(group.create_group(key), value, **options)
        elif callable(value):
            value(group, key)
        elif key == "edges":
            group[key] = np.array(value, h5py.string_dtype())
        else:
            group.create_dataset(key, data=value, **(options if np.ndim(value) else {}))


def write(name, root, **options):
    with h5py.File(FOLDER / f"{name}.nir", "w") as file:
        store(file, {"node": root}, **options)


def between(node, width=4):
    return graph({"in": port("Input", width), "it": node, "out": port("Output", width)})


def write_models():
    # Its output is the frame read as a binary number, in each of 64 elements.
    digits = between({"type": "Linear", "weight": np.tile([1.0, 2, 4, 8], (64, 1))})
    write("lzf", digits, compression="lzf", shuffle=True)
    write("gzip", digits, compression="gzip", fletcher32=True)
    # Too many weights to be read at once, in each form that has a reader of its own.
    tall = np.arange(5000)[:, None] % 7 * [1, 2, 4, 8]
    write("tall_plain", between({"type": "Linear", "weight": tall.astype("f4")}))
    write("tall_half", between({"type": "Affine", "weight": tall.astype(">f2"), "bias": np.float16(0)}), compression=4)
    write("identity", graph({"in": port("Input", 4), "out": port("Output", 4)}))
    write("square", graph({"in": port("Input", 1, 2, 2), "out": port("Output", 1, 2, 2)}))

    name = '=<b>"a, b"</b> & é'
    ports = {"left": port("Input", 4), "right": port("Input", 4), "sum": port("Output", 4), name: port("Output", 4)}
    edges = [("left", "sum"), ("right", "sum"), ("right", "twice"), ("twice", name)]
    write("ports", graph(ports | {"twice": {"type": "Scale", "scale": 2}}, edges))

    # No input reaches the loop: its neuron runs on the bias, and inhibits itself.
    loop = {
        "in": port("Input", 4),
        "neuron": {"type": "IF", "r": 1, "v_threshold": 1},
        "self": {"type": "Affine", "weight": [[-0.75]], "bias": [0.75]},
        "out": port("Output", 1),
    }
    write("bias_loop", graph(loop, [("neuron", "self"), ("self", "neuron"), ("neuron", "out")]))
    write("large_layer", between({"type": "IF", "r": 1, "v_threshold": 0.5}, width=3_000_000) | {"metadata": {"a": 1}})

    ends = {"in": port("Input", 4), "out": port("Output", 4)}
    write("edge_twice", graph(ends, [("in", "out"), ("in", "out")]))
    write("unit_gain", between({"type": "LIF", "r": 1, "tau": 0.02, "v_leak": 0, "v_threshold": 1}))
    idle = ends | {"idle": {"type": "IF", "r": np.ones(4), "v_threshold": 1}}
    write("cut_off", graph(idle, [("in", "out")]))
    write("no_source", graph(idle, [("in", "out"), ("idle", "out")]))


def write_broken_models():
    nodes = {
        "in": port("Input", 4),
        "infinite": {"type": "Affine", "weight": np.ones((4, 4)), "bias": [0, 0, np.inf, 0]},
        "narrow": {"type": "Linear", "weight": np.ones((3, 4))},
        "wide": {"type": "LI", "r": np.ones(5), "tau": 1, "v_leak": 0},
        "exotic": {"type": "Izhikevich"},
        "out": port("Output", 4),
    }
    broken = graph(nodes)
    broken["edges"].append(("narrow", "nowhere"))
    write("many_problems", broken)

    def unallocated(group, key):
        group.create_dataset(key, shape=(1 << 20, 1 << 20), dtype="f4", chunks=(64, 64))

    def itself(group, key):
        group[key] = group.parent

    write("huge_weights", between({"type": "Linear", "weight": unallocated}))
    write("huge_input", between({"type": "Scale", "scale": 1}, width=1 << 40))
    write("huge_delay", between({"type": "Delay", "delay": 1e9}))
    write("fractional_delay", between({"type": "Delay", "delay": 2.5}))
    write("endless_nesting", between(itself))


def write_inputs():
    for dtype in ["bool", "i1", ">i2", "<u4", ">i8", "<f2", ">f4", "<f8"]:
        np.save(FOLDER / f"frames_{dtype.replace('>', 'big_').lstrip('<')}.npy", FRAMES.astype(dtype))
    np.save(FOLDER / "frames_fortran.npy", np.asfortranarray(FRAMES))
    np.savez_compressed(FOLDER / "frames_archive.npz", input=FRAMES, labels=[0, 2])
    np.savez(FOLDER / "ports.npz", left=FRAMES, right=FRAMES)
    np.save(FOLDER / "complex.npy", FRAMES.astype(complex))
    np.save(FOLDER / "nan.npy", np.where(np.arange(24).reshape(FRAMES.shape) == 18, np.nan, FRAMES))

    dt = 0.1  # Three of these do not make 0.3 in floating point.
    rows = [np.argwhere(sample) for sample in FRAMES]
    padded = np.stack([np.pad(row, [(0, 6 - len(row)), (0, 0)], constant_values=-1) for row in rows])
    index, time = padded[..., 1], np.where(padded[..., 1] < 0, np.inf, padded[..., 0] * dt)
    recordings = {
        "gridded": nir.TimeGriddedData(FRAMES.astype(bool), dt),
        "events": nir.EventData(index, time, 4, 0.3),
        "valued": nir.ValuedEventData(index, time.astype("f4"), 4, 3 * dt, np.ones(index.shape)),
    }
    for name, recording in recordings.items():
        nir.write_data(FOLDER / f"frames_{name}.h5", nir.NIRGraphData({"in": nir.NIRNodeData({"spikes": recording})}))


if __name__ == "__main__":
    write_models()
    write_broken_models()
    write_inputs()
