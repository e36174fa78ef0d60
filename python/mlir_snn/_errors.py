"""The package's exceptions."""


class Error(Exception):
    """A model cannot be read, compiled, run or written. The message has the cause and the cure."""

    __module__ = "mlir_snn"


class InputError(Error, ValueError):
    """An argument has a shape or a value that the model cannot take."""

    __module__ = "mlir_snn"


class CaptureError(Error):
    """`from_torch` cannot take a function. The message names the file and the line."""

    __module__ = "mlir_snn"
