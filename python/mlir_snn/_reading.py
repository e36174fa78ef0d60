"""Reads models from NIR, from IR and from pickles."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from . import _native
from ._errors import Error
from ._native import Model

if TYPE_CHECKING:
    import nir

Framework = Literal["snntorch", "norse", "sinabs", "rockpool", "spikingjelly", "spyx", "nir"]
Reset = Literal["zero", "subtract", "none"]


def from_nir(
    graph: "nir.NIRGraph | str | os.PathLike[str]",
    /,
    framework: Framework | None = None,
    *,
    dt: float | None = None,
    reset: Reset | Mapping[str, Reset] | None = None,
    no_reset_delay: bool | str | Iterable[str] | Mapping[str, bool] = False,
    v_min: float | Mapping[str, float] | None = None,
    v_reset: float | Mapping[str, float] | None = None,
    max_spikes: int | Mapping[str, int] | None = None,
    norm_input: bool | Mapping[str, bool] | None = None,
) -> Model:
    """Reads a NIR graph or file. The model takes and returns `[samples, steps, ...]`.

    The keywords are the flags of `snn run`, and supply what NIR leaves out. From `reset` on, each
    takes one value for all neurons, or a dict by node in which `"*"` stands for all the others.

    Args:
        graph: A `nir.NIRGraph`, or the path of a `.nir` file.
        framework: The framework that exported it, or `"nir"` to take its equations literally.
        dt: The time step, in the file's unit of time, where the file does not give it.
        reset: What a spike does to the voltage, if not the framework's default.
        no_reset_delay: snnTorch's `reset_delay=False`: `True` for all, or the names of nodes.
        v_min: A floor for the voltage: Sinabs' `min_v_mem`.
        v_reset: The voltage after a spike, which Norse 1.1 does not export.
        max_spikes: The most spikes of a neuron in one step, in Sinabs and Rockpool.
        norm_input: Sinabs' `norm_input`, if not the layer's default.

    Raises:
        Error: The graph cannot be run as its framework would run it.
        OSError: The file cannot be opened.
    """
    keywords = {"reset": reset, "v_min": v_min, "v_reset": v_reset, "max_spikes": max_spikes, "norm_input": norm_input}
    settings: list[tuple[str, str | None, object]] = [
        (keyword, _node(node), value)
        for keyword, given in keywords.items()
        for node, value in (given if isinstance(given, Mapping) else {"*": given}).items()
        if value is not None
    ]
    settings += [("no_reset_delay", _node(node), True) for node in _chosen_nodes(no_reset_delay)]
    if isinstance(graph, str | os.PathLike):
        return _native.read_file(_readable(graph), graph, framework, dt, settings)
    if not any(base.__name__ == "NIRGraph" for base in type(graph).__mro__):
        raise TypeError(f"from_nir() takes a nir.NIRGraph or a path, not a {type(graph).__name__}")

    import nir

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.nir")
        nir.write(path, graph)
        return _native.read_file(path, "the graph", framework, dt, settings)


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a `.mlirbc` or `.mlir` file that `Model.save` or `snn export` wrote.

    Raises:
        Error: The file does not hold a model.
        OSError: The file cannot be opened.
    """
    if _readable(path).suffix.lower() not in (".mlirbc", ".mlir"):
        raise Error(f"{os.fspath(path)}: load() reads .mlirbc and .mlir files; for NIR, use from_nir()")
    return _native.read_file(path, path, None, None, [])


def unpickle(bytecode: bytes) -> Model:
    """Pickles refer to this function, so it must keep its name and its module."""
    return _native.read_bytes(bytecode)


def _readable(path: str | os.PathLike[str]) -> Path:
    """Raises the `OSError` that Python's own functions would."""
    with open(path, "rb"):
        return Path(path)


def _node(name: str) -> str | None:
    return None if name == "*" else name


def _chosen_nodes(given: bool | str | Iterable[str] | Mapping[str, bool]) -> list[str]:
    if isinstance(given, Mapping):
        if given.get("*") and not all(given.values()):
            raise Error("no_reset_delay cannot leave nodes out of '*'; name those that it holds for")
        return [node for node, is_chosen in given.items() if is_chosen]
    if isinstance(given, str):
        return [given]
    if isinstance(given, Iterable):
        return list(given)
    return ["*"] if given else []
