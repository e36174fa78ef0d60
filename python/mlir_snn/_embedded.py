"""What `Model.embed` returns."""

from pathlib import Path
from typing import NamedTuple


class Embedded(NamedTuple):
    """The files of a model that was compiled ahead of time, and the memory that it needs."""

    files: list[Path]
    """The object file, the C header, the Rust module, and any shared library."""
    flash_bytes: int
    """The size of its code and constants."""
    state_bytes: int
    """The size of the state that the caller owns."""
    stack_bytes: int | None
    """The largest stack frame. Only ELF files record it."""
