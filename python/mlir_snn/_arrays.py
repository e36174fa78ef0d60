"""The conversions that the native module leaves to NumPy and PyTorch."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError


def as_array(x: Any) -> tuple[NDArray[Any], bool, type | None]:
    """Returns `x` as an array of a plain type, which shares its memory where it can.

    With it come whether its elements are the bits of bfloat16s, and `torch.Tensor` if `x` is one.
    """
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(x, torch.Tensor):
        return *_of_tensor(torch, x), torch.Tensor
    if np.ma.is_masked(x):
        raise InputError("the input has masked values; give it with .filled(0)")
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise InputError(f"the input is not an array: {error}") from None
    if array.dtype.name == "bfloat16":
        return array.view(np.int16), True, None
    if not np.can_cast(array.dtype, np.float32, "same_kind"):
        what = f"holds {array.dtype}" if array.ndim else f"is a {type(x).__name__}"
        raise TypeError(f"the input must be an array or a tensor of real numbers or bools, but {what}")
    if array.dtype.char not in "?bBhHiIlLqQefd" or not array.dtype.isnative:
        array = array.astype(np.float32)
    return array, False, None


def _of_tensor(torch: Any, x: Any) -> tuple[NDArray[Any], bool]:
    if x.device.type != "cpu":
        raise InputError(f"the input is on {x.device}, but models run on the CPU; give it with .cpu()")
    if x.is_complex():
        raise TypeError(f"the input must be an array or a tensor of real numbers or bools, but holds {x.dtype}")
    x = x.detach().resolve_neg()
    if x.layout != torch.strided:
        x = x.to_dense()
    if x.is_quantized:
        x = x.dequantize()
    if x.dtype == torch.bfloat16:
        return x.view(torch.int16).numpy(), True
    is_float8 = x.is_floating_point() and x.element_size() == 1
    return (x.float() if is_float8 else x).numpy(), False


def as_type(result: Any, dtype: str) -> Any:
    """Gives a float32 result the type that the original function gave it."""
    if not isinstance(result, np.ndarray):
        return result.to(getattr(sys.modules["torch"], dtype))
    return result if dtype == "bfloat16" else result.astype(dtype)
