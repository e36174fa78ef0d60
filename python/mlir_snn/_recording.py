"""Values from inside a model, and pictures of them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from . import _native
from ._errors import Error, InputError
from ._native import Model, Port


class Picture:
    """An SVG image. A notebook shows it, and `str` gives its text."""

    def __init__(self, svg: str) -> None:
        self._svg = svg

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it to a `.svg` file."""
        if Path(path).suffix.lower() != ".svg":
            raise Error(f"{os.fspath(path)}: a picture is SVG, so its file must end in .svg")
        Path(path).write_text(self._svg, encoding="utf-8")

    def __str__(self) -> str:
        return self._svg

    def _repr_svg_(self) -> str:
        return self._svg


class Recording(Mapping[str, Any]):
    """What `Model.record` returns: for each name, an array or a tensor of `[samples, steps, ...]`.

    An output that is taken after the last step has no axis for steps. A notebook shows a recording
    as the picture of its first sample.
    """

    def __init__(self, arrays: dict[str, Any], ports: list[Port], steps: int) -> None:
        self._arrays = arrays
        self._ports = {port.name: port for port in ports}
        self._steps = steps

    def rates(self) -> dict[str, float]:
        """The spikes per neuron and step, for each recorded layer that spikes."""
        spiking = (name for name, port in self._ports.items() if port.is_spiking and not port.is_once)
        return {name: float(abs(self[name]).mean()) for name in spiking if len(self[name]) and _is_whole(self[name])}

    def plot(self, *names: str, sample: int = 0) -> Picture:
        """Draws one sample: a raster for spikes, traces for other signals, and bars for a final result.

        `names` picks the panels, as names or patterns. By default there is one for each recorded value.
        """
        chosen = [match for name in names for match in _matches(name, self) or [name]] or list(self)
        samples = len(self[chosen[0]])
        if not -samples <= sample < samples:
            raise IndexError(f"there is no sample {sample}; the recording has {samples}")
        arrays = {name.removesuffix(":spikes"): self[name][sample] for name in chosen}
        panels = [(self._ports[name], array) for name, array in arrays.items()]
        return Picture(_native.draw(panels, sample % samples, self._steps))

    def __getitem__(self, name: str) -> Any:
        found = self._arrays.get(name.removesuffix(":spikes") if isinstance(name, str) else name)
        if found is None:
            raise KeyError(f"{name!r} was not recorded; there are {', '.join(map(repr, self))}")
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        rates = {name: f"  {rate:.3g} spikes per neuron and step" for name, rate in self.rates().items()}
        width = max(map(len, self))
        rows = (f"  {name:{width}}  {list(array.shape)}{rates.get(name, '')}" for name, array in self.items())
        return "\n".join(["Recording of", *rows])

    def _repr_svg_(self) -> str | None:
        return str(self.plot()) if all(map(len, self.values())) else None


def expand(model: Model, given: str | Iterable[str | Iterable[str]]) -> list[str]:
    """The names that some names, patterns or lists of them stand for."""
    items = [given] if isinstance(given, str) else given
    names = [name for item in items for name in ([item] if isinstance(item, str) else item)]
    if not all(isinstance(name, str) for name in names):
        raise TypeError("give each layer to record by its name; Model.probes lists them")
    if not names:
        layers = (port for port in model.probes if ":" not in port.name)
        spiking = [port for port in layers if port.is_spiking and not port.is_once]
        return [port.name for port in spiking + model.outputs]
    expanded = []
    for name in names:
        if "*" not in name and "?" not in name:
            expanded.append(name)
            continue
        known = [port.name for port in model.probes]
        if not (matches := _matches(name, known)):
            raise InputError(f"nothing to record matches {name!r}; the model has {', '.join(map(repr, known))}")
        expanded += matches
    return expanded


def _matches(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if name == pattern or fnmatchcase(name, pattern)]


def _is_whole(array: Any) -> bool:
    return bool((array == array.round()).all())
