"""The same network on the engines a user could pick instead.

Each peer is `prepare(path, dt, frames) -> run`, where `run()` simulates every sample from
rest and returns [samples, steps, outputs]. Preparation and compilation are not timed.
"""

import ctypes
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nirgraph
import numpy as np
import simulate
from simulate import Array

LLVM_BIN = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22")) / "bin"
Run = Callable[[], Array]


class Unsupported(Exception):
    pass


def _coefficients(node: nirgraph.Node, dt: float) -> dict[str, Any]:
    """Euler coefficients as float32, with uniform arrays folded to one number."""
    arrays = {k: np.asarray(v, np.float32) for k, v in nirgraph.euler(node, dt).items()}
    return {k: float(v.flat[0]) if np.ptp(v) == 0 else v for k, v in arrays.items()}


def _neuron_step(c: dict[str, Any], where: Any) -> Any:
    def step(state: Any, x: Array) -> Any:
        current, voltage = state
        if "cur_decay" in c:
            x = current = c["cur_decay"] * current + c["cur_gain"] * x
        voltage = c["decay"] * voltage + c["gain"] * x + c["drift"]
        if "threshold" not in c:
            return (current, voltage), voltage
        fired = voltage > c["threshold"]
        return (current, where(fired, c["v_reset"], voltage)), where(fired, 1.0, 0.0)

    return step


def _array_program(
    path: Path, dt: float, frames: Array, layer: Any, array: Any, where: Any, scan: Any, by_layer: bool
) -> Any:
    """A function of [steps, samples, ...]. `by_layer` runs each synapse once over all steps."""
    nodes = nirgraph.load(path)
    rest = simulate.at_rest(nodes, frames[:, 0].astype(np.float32))
    if by_layer and any(n.late for n in nodes):
        raise Unsupported("recurrent")
    neurons = {n.name: _neuron_step(_coefficients(n, dt), where) for n in nodes if n.kind in nirgraph.NEURONS}
    layers = {n.name: layer(n) for n in nodes if n.name not in neurons}
    states = {name: (array(rest[name]), array(rest[name])) for name in neurons}
    late = {s: array(rest[s]) for n in nodes for s in n.late}

    def total(values: Any) -> Array:
        return sum(values[1:], values[0])

    def step(carry: Any, frame: Array) -> Any:
        states, late = dict(carry[0]), carry[1]
        now: dict[str, Array] = {}
        for n in nodes:
            x = frame if n.kind == "Input" else total([now[s] for s in n.now] + [late[s] for s in n.late])
            if n.name in neurons:
                states[n.name], now[n.name] = neurons[n.name](states[n.name], x)
            else:
                now[n.name] = layers[n.name](x)
        return (states, {s: now[s] for s in late}), now["output"]

    def layer_by_layer(sequence: Array) -> Array:
        now: dict[str, Array] = {}
        for n in nodes:
            x = sequence if n.kind == "Input" else total([now[s] for s in n.now])
            if n.name in neurons:
                now[n.name] = scan(neurons[n.name], states[n.name], x)[1]
            else:
                y = layers[n.name](x.reshape(-1, *x.shape[2:]))
                now[n.name] = y.reshape(*x.shape[:2], *y.shape[1:])
        return now["output"]

    return layer_by_layer if by_layer else lambda sequence: scan(step, (states, late), sequence)[1]


def jax_peer(path: Path, dt: float, frames: Array, by_layer: bool = False) -> Run:
    """One jit-compiled scan, the way Spyx and jaxsnn run a network."""
    import jax
    import jax.numpy as jnp

    def layer(n: nirgraph.Node) -> Any:
        p = n.params
        if n.kind in ("Linear", "Affine"):
            weight = jnp.asarray(p["weight"].T)
            return (lambda x: x @ weight + p["bias"]) if "bias" in p else lambda x: x @ weight
        if n.kind == "Conv2d":
            stride, padding, _ = nirgraph.window(n, 2)
            return lambda x: jax.lax.conv_general_dilated(x, p["weight"], stride, padding) + p["bias"][:, None, None]
        if n.kind == "SumPool2d":
            size, strides = ((1, 1, *map(int, p[k])) for k in ("kernel_size", "stride"))
            return lambda x: jax.lax.reduce_window(x, 0.0, jax.lax.add, size, strides, "VALID")
        return (lambda x: x.reshape(len(x), -1)) if n.kind == "Flatten" else lambda x: x

    program = jax.jit(_array_program(path, dt, frames, layer, jnp.asarray, jnp.where, jax.lax.scan, by_layer))
    sequence = jnp.asarray(frames.swapaxes(0, 1), jnp.float32)
    return lambda: np.asarray(program(sequence)).swapaxes(0, 1)


def torch_peer(path: Path, dt: float, frames: Array, by_layer: bool = False) -> Run:
    """Eager PyTorch: by step as in snnTorch and Norse, by layer as in Sinabs, less their overhead."""
    import torch
    import torch.nn.functional as F

    torch.set_num_threads(len(os.sched_getaffinity(0)))

    def layer(n: nirgraph.Node) -> Any:
        p = {k: torch.from_numpy(v) for k, v in n.params.items() if k in ("weight", "bias")}
        if n.kind in ("Linear", "Affine"):
            return lambda x: F.linear(x, p["weight"], p.get("bias"))
        if n.kind == "Conv2d":
            stride, padding, _ = nirgraph.window(n, 2)
            return lambda x: F.conv2d(x, p["weight"], p["bias"], stride, [low for low, _ in padding])
        if n.kind == "SumPool2d":
            size, stride = (n.params[k].tolist() for k in ("kernel_size", "stride"))
            return lambda x: F.avg_pool2d(x, size, stride, divisor_override=1)
        return (lambda x: x.flatten(1)) if n.kind == "Flatten" else lambda x: x

    def scan(step: Any, carry: Any, sequence: Array) -> Any:
        outputs = []
        for x in sequence:
            carry, y = step(carry, x)
            outputs.append(y)
        return carry, torch.stack(outputs)

    program = torch.inference_mode()(
        _array_program(path, dt, frames, layer, torch.from_numpy, torch.where, scan, by_layer)
    )
    sequence = torch.from_numpy(np.ascontiguousarray(frames.swapaxes(0, 1), np.float32))
    return lambda: program(sequence).numpy().swapaxes(0, 1)


def _load_c(folder: Path, source: str, *objects: str) -> ctypes.CDLL:
    (folder / "net.c").write_text(source)
    flags = ["-O3", "-march=native", "-mprefer-vector-width=512", "-fassociative-math", "-fno-signed-zeros"]
    command = [str(LLVM_BIN / "clang"), *flags, "-shared", "-fPIC", "net.c", *objects, "-o", "net.so"]
    subprocess.run(command, cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "net.so"))


def _sample_loop(run_one: Any, frames: Array, outputs: int, *extra: Any) -> Run:
    x = np.ascontiguousarray(frames, np.float32)
    y = np.zeros((*x.shape[:2], outputs), np.float32)

    def run() -> Array:
        for sample, result in zip(x, y, strict=False):
            run_one(ctypes.c_void_p(sample.ctypes.data), ctypes.c_void_p(result.ctypes.data), len(sample), *extra)
        return y

    return run


def c_peer(path: Path, dt: float, frames: Array, skip_zeros: bool = False) -> Run:
    """Plain C for one sample at a time, vectorised by clang. `skip_zeros` makes it event-driven."""
    nodes = nirgraph.load(path)
    rest = simulate.at_rest(nodes, frames[:1, 0].astype(np.float32))
    name = {n.name: f"y{i}" for i, n in enumerate(nodes)}
    arrays, setup, body = [], [], []

    def constant(values: Any) -> str:
        raw = np.empty(values.size + 16, np.float32)
        aligned = raw[-raw.ctypes.data % 64 // 4 :][: values.size]
        aligned[:] = values.ravel()
        arrays.append(aligned)
        return f"data[{len(arrays) - 1}]"

    for n in nodes:
        y, size, p = name[n.name], rest[n.name].size, n.params
        x = f"in[t * {size} + i]" if n.kind == "Input" else "+".join(f"{name[s]}[i]" for s in n.now + n.late)
        each = f"for (int i = 0; i < {size}; i++)"
        setup.append(f"_Alignas(64) float {y}[{size}]; memcpy({y}, {constant(rest[n.name])}, sizeof {y});")
        if n.kind in ("Linear", "Affine"):
            body.append(f"""{{ const float *restrict w = {constant(p["weight"].T)};
                memcpy({y}, {constant(p.get("bias", np.zeros(size)))}, sizeof {y});
                for (int i = 0; i < {p["weight"].shape[1]}; i++) {{ float x = {x};
                  {"if (x != 0)" if skip_zeros else ""}
                  for (int j = 0; j < {size}; j++) {y}[j] += x * w[i * {size}L + j]; }} }}""")
        elif n.kind in nirgraph.NEURONS:
            c = {k: f"{v:.9e}f" for k, v in _coefficients(n, dt).items()}
            setup.append(f"_Alignas(64) float c{y}[{size}] = {{0}}, v{y}[{size}] = {{0}};")
            cuba = f"x = c{y}[i] = {c['cur_decay']} * c{y}[i] + {c['cur_gain']} * x;" if "cur_decay" in c else ""
            fire = f"{y}[i] = v > {c['threshold']}; v = v > {c['threshold']} ? {c['v_reset']} : v;" if "threshold" in c else f"{y}[i] = v;"  # fmt: skip
            body.append(f"{each} {{ float x = {x}; {cuba} float v = {c['decay']} * v{y}[i] + {c['gain']} * x + {c['drift']}; {fire} v{y}[i] = v; }}")  # fmt: skip
        elif n.kind in nirgraph.PORTS:
            body.append(f"{each} {y if n.kind == 'Input' else 'out'}[{'i' if n.kind == 'Input' else f't * {size} + i'}] = {x};")  # fmt: skip
        else:
            raise Unsupported(n.kind)
    with tempfile.TemporaryDirectory() as folder:
        library = _load_c(
            Path(folder),
            f"""#include <string.h>
            void run(const float *restrict in, float *restrict out, int steps, const float **data) {{
            {" ".join(setup)} for (long t = 0; t < steps; t++) {{ {" ".join(body)} }} }}""",
        )
    table: Any = (ctypes.c_void_p * len(arrays))(*(a.ctypes.data for a in arrays))
    table.keep_alive = arrays
    return _sample_loop(library.run, frames, rest["output"].size, table)


def snn_mlir_peer(path: Path, dt: float, frames: Array) -> Run:
    """The snn-mlir package's own export and pass list. SNN_OPT names the snn-opt it calls."""
    import snn_mlir
    from snn_mlir import _run

    if "SNN_OPT" not in os.environ or os.path.getsize(path) > 2e7:
        raise Unsupported("needs SNN_OPT and a model small enough to export as text")
    text = snn_mlir.to_mlir(str(path))
    signature = text[text.index("@snn_forward_step") : text.index("attributes")]
    shapes = [[int(d) for d in s.split("x")] for s in re.findall(r"memref<([\dx]+)xf32>", signature)]
    sizes = [int(np.prod(shape)) for shape in shapes]
    buffers = []
    for i, shape in enumerate(shapes):
        strides = [int(np.prod(shape[d + 1 :])) for d in range(len(shape))]
        fields = ", ".join(map(str, [0, *shape, *strides]))
        buffers.append(f"static float b{i}[{sizes[i]}]; memset(b{i}, 0, sizeof b{i});")
        buffers.append(f"struct {{ float *a, *b; long f[{1 + 2 * len(shape)}]; }} m{i} = {{b{i}, b{i}, {{{fields}}}}};")
    last = len(shapes) - 1
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "net.mlir").write_text(text)
        tools = [LLVM_BIN / tool for tool in ("mlir-opt", "mlir-translate", "llc", "clang")]
        _run._lower(_run.Toolchain(Path(os.environ["SNN_OPT"]), *tools), folder / "net.mlir", folder / "net.ll")
        subprocess.run([tools[2], "--relocation-model=pic", "-filetype=obj", "net.ll"], cwd=folder, check=True)
        library = _load_c(
            folder,
            f"""#include <string.h>
            void _mlir_ciface_snn_forward_step({", ".join(["void *"] * len(shapes))});
            void run(float *in, float *out, int steps) {{ {" ".join(buffers)}
              for (long t = 0; t < steps; t++) {{
                m0.b = in + t * {sizes[0]}; m{last}.b = out + t * {sizes[last]};
                _mlir_ciface_snn_forward_step({", ".join(f"&m{i}" for i in range(len(shapes)))}); }} }}""",
            "net.o",
        )
    return _sample_loop(library.run, frames, sizes[last])


def _with(peer: Callable[..., Run], **options: Any) -> Callable[..., Run]:
    return lambda *args: peer(*args, **options)


# `stream`: one thread, one sample at a time, each step finished before the next input is seen.
# `batch`: all samples at once, on every core, in any order.
PEERS: dict[str, dict[str, Callable[..., Run]]] = {
    "stream": {"snn-mlir": snn_mlir_peer, "jax": jax_peer, "torch": torch_peer, "c-dense": c_peer},
    "batch": {
        "jax": jax_peer,
        "jax-by-layer": _with(jax_peer, by_layer=True),
        "torch": torch_peer,
        "torch-by-layer": _with(torch_peer, by_layer=True),
    },
}
YARDSTICKS: dict[str, dict[str, Callable[..., Run]]] = {
    "stream": {"c-event": _with(c_peer, skip_zeros=True)},
    "batch": {},
}
