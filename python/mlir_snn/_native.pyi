import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, final

from ._embedded import Embedded
from ._recording import Recording

__version__: str

@final
class Port:
    """An input or an output of a model, or a value inside it that can be recorded."""

    def __new__(cls, name: str, shape: Sequence[int], is_spiking: bool, is_once: bool) -> Port: ...
    def __getnewargs__(self) -> tuple[str, list[int], bool, bool]: ...
    @property
    def name(self) -> str:
        """The name of its node or module."""
    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one sample at one step."""
    @property
    def is_spiking(self) -> bool:
        """Whether it may carry spikes, and not a voltage or a current."""
    @property
    def is_once(self) -> bool:
        """Whether it has no axis for steps."""

@final
class Simulation:
    """One sample on its way through a model. `Model.start` makes one."""

    def step(self, frame: Any, /) -> Any:
        """Advances by one step. `frame` and the outputs have no axis for samples or steps."""
    def reset(self) -> None:
        """Puts the sample back at rest."""
    @property
    def steps(self) -> int:
        """The number of steps since it was started or reset."""

@final
class Model:
    """A spiking network, from `from_torch`, `from_nir` or `load`."""

    def __call__(self, x: Any, /, *, threads: int | None = None) -> Any:
        """Runs a batch, each sample from rest. Tensors give tensors, and anything else NumPy arrays."""
    def start(self, *, record: str | Iterable[str] | None = None, saturate: bool = False) -> Simulation:
        """Starts one sample at rest, to be given a frame at a time."""
    def record(self, x: Any, /, *names: str | Iterable[str], threads: int | None = None) -> Recording:
        """Runs a batch, and returns values from inside the model: `"lif1"`, `"lif1:voltage"`, `"*:voltage"`."""
    def quantize(self, x: Any = None, /, *, input_range: float | None = None, whole_inputs: bool = False) -> Model:
        """Returns the model in fixed point, for inputs like the batch `x`, or as a keyword describes them."""
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.mlirbc` or `.mlir` file, for `load`, `snn` and `snn-opt`."""
    def embed(
        self,
        folder: str | os.PathLike[str],
        *,
        name: str = "model",
        target: str | None = None,
        cpu: str | None = None,
        shared: bool = False,
        record: str | Iterable[str] | None = None,
    ) -> Embedded:
        """Compiles the model for any target, and writes `NAME.o`, `NAME.h` and `NAME.rs` to a folder."""
    @property
    def inputs(self) -> list[Port]:
        """The inputs."""
    @property
    def outputs(self) -> list[Port]:
        """The outputs."""
    @property
    def probes(self) -> list[Port]:
        """All that can be recorded, in the order of execution."""
    @property
    def steps(self) -> int | None:
        """The only number of steps that it can run, or `None` if it takes any."""
    @property
    def dt(self) -> float | None:
        """The length of a step, if it came from a NIR file that has one."""
    def __reduce__(self) -> tuple[Callable[[bytes], Model], tuple[bytes]]: ...
    def __copy__(self) -> Model: ...
    def __deepcopy__(self, _memo: object, /) -> Model: ...

def read_file(
    path: str | os.PathLike[str],
    title: str | os.PathLike[str],
    framework: str | None,
    dt: float | None,
    settings: Sequence[tuple[str, str | None, object]],
) -> Model: ...
def read_bytes(bytes: bytes) -> Model: ...
def draw(panels: Sequence[tuple[Port, Any]], sample: int, steps: int) -> str: ...
def run_command(words: Sequence[str]) -> int: ...

@final
class Trace:
    def begin(self, input: tuple[Any, ...]) -> None: ...
    def follows(self, storage: int) -> bool: ...
    def is_selection(self, storage: int) -> bool: ...
    def call(
        self,
        op: tuple[str, bool, bool],
        names: list[str],
        values: list[Any],
        results: list[tuple[Any, ...]],
        site: int,
        positions: Callable[[list[str], float], Any],
    ) -> None: ...
    def reveal(self, how: str, site: int) -> None: ...
    def tag(self, module: int, attribute: str | None, value: tuple[Any, ...]) -> None: ...
    def finish(
        self,
        results: list[tuple[Any, ...]],
        structure: str,
        sites: Sequence[tuple[str, int, str | None, str | None]],
        modules: Sequence[str],
    ) -> None: ...

def capture(
    run: Callable[[Trace, int, int | None], None], samples: int, steps: int | None, time_axis: int | None
) -> Model: ...
def knows_op(name: str) -> bool: ...
