"""Numbers the storages that tensors are views of, and keeps what the function overwrites."""

import itertools
import weakref
from typing import Any

import torch
from torch import Tensor, UntypedStorage

DTYPE_NAMES = {dtype: str(dtype).removeprefix("torch.") for dtype in vars(torch).values() if type(dtype) is torch.dtype}


class Storage:
    """What is known of one storage. It does not keep it alive, so the function takes no more memory than usual."""

    __slots__ = "is_safe_to_change", "number", "reference", "shape"

    def __init__(self, storage: UntypedStorage, tensor: Tensor, number: int, is_new: bool) -> None:
        self.reference = weakref.ref(storage)
        self.number = number
        self.is_safe_to_change = is_new
        self.measure(storage, tensor)

    def measure(self, storage: UntypedStorage, tensor: Tensor) -> None:
        """Takes the tensor's shape, in memory's order, if it fills the storage."""
        count = storage.nbytes() // tensor.element_size()
        self.shape: tuple[int, ...] = tensor.shape
        if tensor.numel() != count:
            self.shape = (count,)
        elif not tensor.is_contiguous():
            self.shape = tuple(size for _, size in sorted(zip(tensor.stride(), tensor.shape, strict=True))[::-1])


class Storages:
    def __init__(self) -> None:
        self.known: dict[int, Storage] = {}
        self.numbers = itertools.count()
        self.changed: set[Storage] = set()
        self.originals: list[tuple[UntypedStorage, UntypedStorage]] = []

    def of(self, tensor: Tensor, is_new: bool = False) -> Storage:
        storage = tensor.untyped_storage()
        known = self.known.get(id(storage))
        if known is None or known.reference() is not storage:
            known = self.known[id(storage)] = Storage(storage, tensor, next(self.numbers), is_new)
        return known

    def add(self, tensor: Tensor) -> Storage:
        """The storage of a tensor that has just been made."""
        return self.of(tensor, is_new=True)

    def describe(self, tensor: Tensor, known: Storage) -> tuple[Any, ...]:
        """The tensor as the native module takes it. The caller must hold it for as long as this is in use."""
        storage = tensor.untyped_storage()
        address, size = (storage.data_ptr(), storage.nbytes()) if tensor.is_cpu else (0, 0)
        dtype = DTYPE_NAMES[tensor.dtype]
        return known.number, known.shape, address, size, dtype, tensor.storage_offset(), tensor.shape, tensor.stride()

    def will_change(self, tensor: Tensor) -> None:
        known = self.of(tensor)
        self.changed.add(known)
        if not known.is_safe_to_change:
            self.originals.append((tensor.untyped_storage(), tensor.untyped_storage().clone()))
            known.is_safe_to_change = True

    def renumber(self, known: Storage) -> None:
        known.number = next(self.numbers)

    def begin_run(self) -> None:
        """What an earlier run wrote is a new constant to this one."""
        while self.changed:
            self.renumber(self.changed.pop())

    def restore(self) -> None:
        """Puts back what was in the storages that are older than the capture."""
        for storage, original in self.originals:
            if storage.nbytes() == original.nbytes():
                storage.copy_(original)
