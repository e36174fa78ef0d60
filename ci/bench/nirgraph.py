"""Load a .nir file as a flat, ordered list of nodes. Needs h5py and numpy."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

NEURONS = {"I", "IF", "LI", "LIF", "CubaLI", "CubaLIF"}
PORTS = {"Input", "Output"}


@dataclass
class Node:
    name: str
    kind: str
    params: dict
    now: list = field(default_factory=list)  # sources read in the same step
    late: list = field(default_factory=list)  # sources read from the step before


def _read(group: h5py.Group) -> dict[str, Any]:
    def value(item: Any) -> Any:
        if isinstance(item, h5py.Group):
            return _read(item)
        data = item[()]
        return data.decode() if isinstance(data, bytes) else data

    return {key: value(item) for key, item in group.items()}


def _flatten(graph: dict[str, Any], prefix: str, nodes: dict[str, Node], edges: list[tuple[str, str]]) -> None:
    """Inline nested graphs as `outer.inner`; their ports become Identity nodes."""
    members = graph["nodes"]

    def port(name: str, kind: str) -> str:
        inner = members.get(name)
        if inner is None or inner["type"] != "NIRGraph":
            return prefix + name
        (only,) = [k for k, n in inner["nodes"].items() if n["type"] == kind]
        return f"{prefix}{name}.{only}"

    for name, params in members.items():
        kind = params["type"]
        if kind == "NIRGraph":
            _flatten(params, f"{prefix}{name}.", nodes, edges)
        else:
            kind = "Identity" if prefix and kind in PORTS else kind
            nodes[prefix + name] = Node(prefix + name, kind, params)
    for source, target in graph["edges"]:
        edges.append((port(source.decode(), "Output"), port(target.decode(), "Input")))


def load(path: Path) -> list[Node]:
    """Nodes in execution order. An edge that closes a cycle is one step late."""
    with h5py.File(path, "r") as file:
        graph = _read(file["node"])
    nodes: dict[str, Node] = {}
    edges: list[tuple[str, str]] = []
    _flatten(graph, "", nodes, edges)
    missing = {name for edge in edges for name in edge} - set(nodes)
    if missing:
        raise ValueError(f"edges name nodes that do not exist: {sorted(missing)}")

    finished: list[str] = []
    open_path: set[str] = set()

    def visit(name: str) -> None:
        open_path.add(name)
        for target in sorted(t for s, t in edges if s == name):
            (nodes[target].late if target in open_path else nodes[target].now).append(name)
            if target not in open_path and target not in finished:
                visit(target)
        open_path.remove(name)
        finished.append(name)

    for kinds in ({"Input"}, NEURONS):  # a loop that no input reaches can still run on its biases
        for name in sorted(n for n in nodes if nodes[n].kind in kinds):
            if name not in finished:
                visit(name)
    if len(finished) != len(nodes):
        raise ValueError(f"nothing drives {sorted(set(nodes) - set(finished))}")
    return [nodes[name] for name in reversed(finished)]


def euler(node: Node, dt: float) -> dict[str, Any]:
    """Forward-Euler coefficients of a neuron node, in float64.

    current = cur_decay * current + cur_gain * input      (Cuba nodes only)
    voltage = decay * voltage + gain * (current or input) + drift
    """
    p = {k: np.asarray(v, np.float64) for k, v in node.params.items() if k not in ("type", "metadata")}
    if node.kind in ("I", "IF"):
        c = {"decay": 1.0, "gain": p["r"] * dt, "drift": 0.0}
    else:
        step = dt / p["tau_mem" if "tau_mem" in p else "tau"]
        c = {"decay": 1 - step, "gain": step * p["r"], "drift": step * p["v_leak"]}
    if "tau_syn" in p:
        c["cur_decay"] = 1 - dt / p["tau_syn"]
        c["cur_gain"] = dt / p["tau_syn"] * p.get("w_in", 1.0)
    if "v_threshold" in p:
        c["threshold"] = p["v_threshold"]
        c["v_reset"] = p.get("v_reset", 0.0)
    return c


def coefficients(node: Node, dt: float, framework: str) -> dict[str, Any]:
    """The coefficients of `euler`, as the framework that wrote the file means them."""
    p = node.params
    with np.errstate(invalid="ignore"):  # snnTorch writes tau = r = inf for beta = 1
        c = euler(node, dt)
    leaky, cuba, tau = node.kind not in ("I", "IF"), "tau_syn" in p, p.get("tau_mem", p.get("tau", np.inf))
    if framework in ("nir", "spikingjelly"):
        return c
    if not leaky:
        return c | {"gain": p["r"]}
    if framework == "snntorch":
        c |= {"decay": 1 - 1 / p["r"], "gain": 1, "drift": 0}
        return c | {"cur_decay": 1 - 1 / p["w_in"], "cur_gain": 1} if cuba else c
    if framework == "norse":
        return c | {"cur_gain": 1} if cuba else c
    if framework == "sinabs":
        return c | {"decay": np.exp(-dt / tau), "gain": 1 - np.exp(-dt / tau)}
    if framework == "rockpool":
        c |= {"decay": np.exp(-dt / tau), "gain": 1}
        return c | dict.fromkeys(("cur_decay", "cur_gain"), np.exp(-dt / p["tau_syn"])) if cuba else c
    if framework == "spyx" and not cuba:
        return c | {"decay": np.clip(p["r"], 0, 1), "gain": 1}
    raise ValueError(f"no rule for {node.kind} from {framework}")


def window(node: Node, rank: int) -> tuple[list[int], list[tuple[int, int]], list[int]]:
    """(stride, padding pairs, dilation) of a convolution or pooling node."""

    def each(key: str, default: Any) -> list[int]:
        return [int(v) for v in np.broadcast_to(node.params.get(key, default), rank)]

    stride, dilation, padding = each("stride", 1), each("dilation", 1), node.params["padding"]
    if isinstance(padding, str):
        kernel = node.params["weight"].shape[2:]
        total = [d * (k - 1) if padding == "same" else 0 for k, d in zip(kernel, dilation, strict=False)]
        return stride, [(t // 2, t - t // 2) for t in total], dilation
    return stride, [(p, p) for p in each("padding", 0)], dilation
