"""Runs trained spiking neural networks as fast native code, with the spikes of their own framework.

    model = mlir_snn.from_nir("digits.nir", framework="snntorch")
    spikes = model(x)

`from_torch`, `from_nir` and `load` each give a `Model`.
"""

from ._embedded import Embedded
from ._errors import CaptureError, Error, InputError
from ._native import Model, Port, Simulation, __version__
from ._reading import from_nir, load
from ._recording import Picture, Recording
from ._torch import from_torch

__all__ = [
    "CaptureError",
    "Embedded",
    "Error",
    "InputError",
    "Model",
    "Picture",
    "Port",
    "Recording",
    "Simulation",
    "__version__",
    "from_nir",
    "from_torch",
    "load",
]
