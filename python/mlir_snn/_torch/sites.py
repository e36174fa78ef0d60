"""Finds the line of the user's code that makes a call."""

import inspect
import os
import site
import sys
import sysconfig
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

import torch

# Frames in PyTorch and in this package are never the place to mend.
HIDDEN = tuple(folder + os.sep for folder in (os.path.dirname(torch.__file__), os.path.dirname(__file__)))
LIBRARIES = tuple(
    folder + os.sep for folder in (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
)

Place = tuple[str, int, str | None]  # the user's file and line, and the library's FILE:LINE


class Sites:
    """Numbers the places. The first is the function's own."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.kinds: dict[str, str] = {}
        self.numbers: dict[tuple[Any, ...], int] = {}
        code = getattr(inspect.unwrap(getattr(function, "forward", function)), "__code__", None)
        if isinstance(code, CodeType) and self.kind(code.co_filename) == "user":
            own: Place = code.co_filename, code.co_firstlineno, None
        else:
            own = place(self.frames()[0], None)
        self.places: list[tuple[Place, int | None]] = [(own, None)]

    def here(self, module: int | None) -> int:
        """The number of the place that is running now, within this module."""
        user, innermost = self.frames()
        key = id(user.f_code), user.f_lasti, id(innermost.f_code), innermost.f_lasti, module
        number = self.numbers.get(key)
        if number is None:
            number = self.numbers[key] = len(self.places)
            self.places.append((place(user, None if innermost is user else innermost), module))
        return number

    def text(self, number: int) -> str:
        (file, line, _), _ = self.places[number]
        return f"{file}:{line}"

    def all(self, module_names: list[str]) -> list[tuple[str, int, str | None, str | None]]:
        return [(*where, None if module is None else module_names[module] or None) for where, module in self.places]

    def frames(self) -> tuple[FrameType, FrameType]:
        """The innermost frame in the user's code, and the innermost in that or in a library."""
        frame, innermost, kinds = sys._getframe(1), None, self.kinds
        while True:
            file = frame.f_code.co_filename
            kind = kinds.get(file) or self.kind(file)
            if kind == "user":
                return frame, innermost or frame
            if kind == "library" and innermost is None:
                innermost = frame
            if frame.f_back is None:
                return innermost or frame, innermost or frame
            frame = frame.f_back

    def kind(self, file: str) -> str:
        is_library = file.startswith((*LIBRARIES, "<frozen")) or f"{os.sep}site-packages{os.sep}" in file
        self.kinds[file] = "hidden" if file.startswith(HIDDEN) else "library" if is_library else "user"
        return self.kinds[file]


def place(user: FrameType, library: FrameType | None) -> Place:
    within = None
    if library is not None:
        within = f"{library.f_code.co_filename.rpartition(f'-packages{os.sep}')[2]}:{library.f_lineno}"
    return user.f_code.co_filename, user.f_lineno, within
