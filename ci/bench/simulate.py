"""A slow, plain NumPy simulator for NIR graphs: the answer to compare against.

The graph has one Input node. It checks nothing, and it does not drop the batch axes of old files.
"""

import itertools
from collections import namedtuple
from collections.abc import Iterator, Sequence
from typing import Any

import nirgraph
import numpy as np

Array = Any  # of NumPy, or in the peers of JAX or PyTorch
Rule = namedtuple("Rule", "fire reset v_min")
FRAMEWORKS: dict[str, tuple[str, str, Any]] = {  # firing test, default reset, default dt
    "nir": ("above", "value", None),
    "snntorch": ("above", "subtract", 1e-4),
    "norse": ("above", "value", None),
    "sinabs": ("count", "subtract", 1.0),
    "rockpool": ("count", "subtract", 1e-3),
    "spikingjelly": ("at_or_above", "value", 1e-4),
    "spyx": ("was_above", "subtract", 1.0),
}


def _taps(x: Array, node: nirgraph.Node, kernel: Sequence[int]) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Yield each kernel offset with the strided view of the padded input under it."""
    stride, padding, dilation = nirgraph.window(node, len(kernel))
    x = np.pad(x, [(0, 0), (0, 0), *padding])
    size = [(n - d * (k - 1) - 1) // s + 1 for n, k, s, d in zip(x.shape[2:], kernel, stride, dilation, strict=False)]
    for offset in itertools.product(*map(range, kernel)):
        spans = [
            slice(o * d, o * d + (n - 1) * s + 1, s) for o, d, n, s in zip(offset, dilation, size, stride, strict=False)
        ]
        yield offset, x[(..., *spans)]


def _convolve(x: Array, node: nirgraph.Node) -> Array:
    weight, groups = node.params["weight"].astype(x.dtype), int(node.params["groups"])
    total: Array = 0
    for offset, view in _taps(x, node, weight.shape[2:]):
        w = weight[(..., *offset)].reshape(groups, -1, weight.shape[1])
        total = total + w @ view.reshape(len(x), groups, weight.shape[1], -1)
    bias = node.params.get("bias", np.zeros(len(weight))).astype(x.dtype)
    return (total.reshape(len(x), len(weight), -1) + bias[:, None]).reshape(len(x), -1, *view.shape[2:])


def _stateless(x: Array, node: nirgraph.Node) -> Array:
    p = node.params
    if node.kind in ("Linear", "Affine"):
        return x @ p["weight"].T.astype(x.dtype, copy=False) + np.asarray(p.get("bias", 0), x.dtype)
    if node.kind in ("Conv1d", "Conv2d"):
        return _convolve(x, node)
    if node.kind in ("SumPool2d", "AvgPool2d"):
        kernel = [int(k) for k in np.broadcast_to(p["kernel_size"], 2)]
        total = sum(view for _, view in _taps(x, node, kernel))
        return total / (kernel[0] * kernel[1]) if node.kind == "AvgPool2d" else total
    if node.kind == "Flatten":
        first, last = (int(p[k]) % (x.ndim - 1) + 1 for k in ("start_dim", "end_dim"))
        return x.reshape(*x.shape[:first], -1, *x.shape[last + 1 :])
    if node.kind == "Scale":
        return x * np.asarray(p["scale"], x.dtype)
    if node.kind == "Threshold":
        return (x > p["threshold"]).astype(x.dtype)
    if node.kind in ("Input", "Output", "Identity"):
        return x
    raise ValueError(f"unknown node type {node.kind}")


def _neuron(x: Array, c: dict[str, Any], state: Any, rule: Rule) -> Array:
    if "cur_decay" in c:
        x = state["current"] = c["cur_decay"] * state.get("current", 0) + c["cur_gain"] * x
    old = state.get("voltage", 0 * x)
    v = c["decay"] * old + c["gain"] * x + c["drift"]
    if "threshold" not in c:
        state["voltage"] = v
        return v
    threshold = c["threshold"]
    was_above = (old > threshold).astype(v.dtype)
    if rule.reset in ("subtract_late", "subtract_once"):
        v = v - was_above * threshold
    elif rule.reset == "zero_late":
        v = v * (1 - was_above)
    spikes = {
        "above": v > threshold,
        "at_or_above": v >= threshold,
        "count": np.floor(np.maximum(v, 0) / threshold),
        "was_above": was_above,
    }[rule.fire].astype(v.dtype)
    if rule.reset == "value":
        v = np.where(spikes, c["v_reset"], v)
    elif rule.reset == "subtract":
        v = v - spikes * threshold
    elif rule.reset == "subtract_once":
        v = v - (spikes - was_above) * threshold
    state["voltage"] = v if rule.v_min is None else np.maximum(v, rule.v_min)
    return spikes


def firing_rule(node: nirgraph.Node, framework: str, reset: str | None, reset_delay: bool, v_min: float | None) -> Rule:
    fire, default = FRAMEWORKS[framework][:2]
    mode = {"zero": "value", "subtract": "subtract", None: default}[reset]
    if framework == "snntorch" and mode == "subtract":
        mode = "subtract_late" if reset_delay else "subtract_once"
    elif framework == "snntorch" and reset_delay and node.kind == "CubaLIF":
        mode = "zero_late"
    return Rule(fire, mode, v_min)


def _delay(x: Array, node: nirgraph.Node, state: Any, dt: float) -> Array:
    history = state.setdefault("history", [])
    history.append(x)
    steps = np.broadcast_to(np.rint(node.params["delay"] / dt).astype(int), x.shape)
    return sum((np.where(steps == n, history[-1 - n], 0) for n in np.unique(steps) if n < len(history)), 0 * x)


def at_rest(nodes: list[nirgraph.Node], frame: Array) -> dict[str, Array]:
    """Every node's output before the first step: neurons silent, so a recurrent Affine gives its bias."""
    values: dict[str, Array] = {}
    for node in nodes:
        x = np.zeros_like(frame) if node.kind == "Input" else sum(values[s] for s in node.now)
        if node.kind in nirgraph.NEURONS and not node.now:
            x = np.zeros((len(frame), *node.params["r"].shape), frame.dtype)
        values[node.name] = 0 * x if node.kind in nirgraph.NEURONS | {"Delay"} else _stateless(x, node)
    return values


def simulate(
    nodes: list[nirgraph.Node],
    frames: Array,
    dt: float,
    framework: str = "nir",
    reset: str | None = None,
    reset_delay: bool = True,
    v_min: float | None = None,
    record: list[str] | None = None,
    dtype: Any = float,
) -> dict[str, Array]:
    """Return {node name: [samples, steps, ...]} for `record`, or for the Output nodes."""
    record = record or [n.name for n in nodes if n.kind == "Output"]
    neurons = [n for n in nodes if n.kind in nirgraph.NEURONS]
    dt = dt or FRAMEWORKS[framework][2]
    coefficients = {
        n.name: {k: np.asarray(v, dtype) for k, v in nirgraph.coefficients(n, dt, framework).items()} for n in neurons
    }
    rules = {n.name: firing_rule(n, framework, reset, reset_delay, v_min) for n in neurons}
    states: dict[str, Any] = {n.name: {} for n in nodes}
    before = at_rest(nodes, frames[:, 0].astype(dtype))
    traces: dict[str, list[Array]] = {name: [] for name in record}
    for t in range(frames.shape[1]):
        now: dict[str, Array] = {}
        for node in nodes:
            arriving = [now[s] for s in node.now] + [before[s] for s in node.late]
            x = frames[:, t].astype(dtype) if node.kind == "Input" else sum(arriving)
            if node.name in coefficients:
                now[node.name] = _neuron(x, coefficients[node.name], states[node.name], rules[node.name])
            elif node.kind == "Delay":
                now[node.name] = _delay(x, node, states[node.name], dt)
            else:
                now[node.name] = _stateless(x, node)
        for name in record:
            traces[name].append(now[name])
        before = now
    return {name: np.stack(trace, axis=1) for name, trace in traces.items()}
