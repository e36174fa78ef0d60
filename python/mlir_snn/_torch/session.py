"""The runs of one capture: their inputs, their results, and putting things back afterwards."""

import json
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _native
from .._errors import CaptureError, InputError
from .modules import Modules
from .recorder import Recorder, Watcher
from .sites import Sites
from .storages import Storages

# The share of 1s in the input that stands in for an example of only one value.
STAND_IN_RATE = 0.3


def capture(function: Callable[[Any], Any], example: Any, time_axis: int | None) -> _native.Model:
    if not callable(function):
        raise TypeError(f"from_torch takes a function or a module, not {type(function).__name__}")
    session = Session(function, example, time_axis)
    shape = session.example.shape
    steps = None if session.time_axis is None else shape[session.time_axis]
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        try:
            return _native.capture(session.run, shape[session.batch_axis], steps, session.time_axis)
        finally:
            session.restore()


class Session:
    def __init__(self, function: Callable[[Any], Any], example: Any, time_axis: int | None) -> None:
        self.function = function
        self.example = as_example(example)
        self.time_axis = checked_time_axis(time_axis, tuple(self.example.shape))
        self.batch_axis = int(self.time_axis == 0)
        self.storages = Storages()
        self.modules = Modules(function)
        self.sites = Sites(function)

    def run(self, trace: _native.Trace, samples: int, steps: int | None) -> None:
        x = resized(self.example, self.batch_axis, samples)
        if self.time_axis is not None and steps is not None:
            x = resized(x, self.time_axis, steps)
        x = x.contiguous()
        self.storages.begin_run()
        trace.begin(self.storages.describe(x, self.storages.add(x)))
        recorder = Recorder(trace, self.storages, self.sites, self.modules)
        try:
            with self.modules.watched(recorder.tag), Watcher(recorder), recorder:
                returned = self.function(x)
        except Exception:
            self.restore()
            raise
        tensors: list[Tensor] = []
        structure = json.dumps(self.structure(returned, tensors))
        results = [self.storages.describe(tensor, self.storages.of(tensor)) for tensor in tensors]
        names = self.modules.names()
        trace.finish(results, structure, self.sites.all(names), names)

    def restore(self) -> None:
        self.storages.restore()
        self.modules.restore()

    def structure(self, value: Any, tensors: list[Tensor]) -> Any:
        """The containers around the tensors, as `snn.call` has them. Appends the tensors to the list."""
        if value is None:
            return None
        if isinstance(value, Tensor):
            tensors.append(value)
            return len(tensors) - 1
        if isinstance(value, Mapping) and all(isinstance(key, str | int | float | None) for key in value):
            return {"dict": [[key, self.structure(item, tensors)] for key, item in value.items()]}
        if isinstance(value, tuple | list):
            items = [self.structure(item, tensors) for item in value]
            # What `torch.max` returns has its fields under the second name.
            fields = getattr(value, "_fields", None) or getattr(value, "__match_args__", None)
            if fields:
                return {"namedtuple": {"name": type(value).__name__, "fields": list(fields), "items": items}}
            return {"list" if isinstance(value, list) else "tuple": items}
        raise CaptureError(
            f"{self.sites.text(0)}: the function returns a value of type {type(value).__name__}. "
            "Return only tensors and None, in tuples, lists and dicts"
        )


def as_example(example: Any) -> Tensor:
    if not isinstance(example, Tensor | np.ndarray):
        raise TypeError(f"the example must be one tensor or array, not {type(example).__name__}")
    x = torch.from_numpy(example.copy()) if isinstance(example, np.ndarray) else example.detach()
    if x.device.type != "cpu":
        raise InputError(f"the example is on {x.device}; move it and the network to the CPU with .cpu()")
    if x.is_complex() or x.numel() == 0 or x.dim() == 0:
        raise InputError(f"the example must be a batch of real numbers, but is {x.dtype} shaped {list(x.shape)}")
    x = x.to_dense()
    if not x.isfinite().all():
        raise InputError("the example has values that are not finite")
    if x.amin() == x.amax():
        # Zeros may leave every neuron at rest, and would then hide a state that is not reset.
        x = (torch.rand(x.shape, generator=torch.Generator().manual_seed(0)) < STAND_IN_RATE).to(x.dtype)
    return x


def checked_time_axis(time_axis: int | None, shape: tuple[int, ...]) -> int | None:
    if time_axis is None:
        return None
    axis = operator.index(time_axis)
    if len(shape) < 2 or not -len(shape) <= axis < len(shape):
        raise InputError(f"an example shaped {list(shape)} cannot have both a batch axis and time_axis={axis}")
    if shape[axis] < 2:
        raise InputError(f"the example has one step along time_axis={axis}; give it several, to show what is carried")
    return axis % len(shape)


def resized(x: Tensor, axis: int, size: int) -> Tensor:
    """A copy that is cut, or repeated from its start."""
    return x.index_select(axis, torch.arange(size) % x.shape[axis])
