"""`from_torch`. The other modules here import PyTorch, so they are loaded only when it is called."""

from collections.abc import Callable
from typing import Any

from .._native import Model


def from_torch(function: Callable[[Any], Any], example: Any, *, time_axis: int | None) -> Model:
    """Makes a model that returns what a PyTorch function returns.

    The function is called a few times, on the example cut or repeated to other sizes, and its modules are then put
    back as they were. The model is checked against those calls. It keeps the weights that they had.

    Args:
        function: Your evaluation code, or a module. It takes a batch through all its steps, from rest, with any loop
            and reset inside it. It returns a tensor, or tuples, lists and dicts of them.
        example: A batch that the function takes, as a tensor or an array.
        time_axis: The example's axis of steps, or `None` if the function shows the same input at every step. The
            batch is the first other axis.

    Raises:
        CaptureError: The function does something that a model cannot. The message has the line and the cure.
    """
    from .session import capture

    return capture(function, example, time_axis)
