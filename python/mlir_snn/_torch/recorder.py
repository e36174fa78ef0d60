"""Tells the native module of each `aten` call that touches what depends on the input."""

import functools
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch._ops import OpOverload
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from .. import _native
from .._errors import CaptureError
from .modules import Modules
from .sites import Sites
from .storages import Storages

# Methods that give a tensor's values to Python. Some make no `aten` call.
REVEALING = {
    getattr(Tensor, name): what
    for what, names in {
        "a test of a tensor's truth": ["__bool__"],
        "turning a tensor into a number": ["item", "__float__", "__int__", "__index__"],
        "turning a tensor into a list": ["tolist"],
        "turning a tensor into an array": ["numpy", "__array__", "__dlpack__"],
        "taking a tensor's address": ["data_ptr"],
    }.items()
    for name in names
}


class Op:
    """What an op's schema and tags say."""

    def __init__(self, op: OpOverload) -> None:
        schema, name = op._schema, op.overloadpacket.__name__
        name = name.removesuffix("_") if not name.endswith("__") else name
        self.name = name if op.namespace == "aten" else f"{op.namespace}::{name}"
        self.names = [argument.name for argument in schema.arguments]
        self.written = [each.name for each in schema.arguments if each.alias_info and each.alias_info.is_write]
        self.leaves_memory_unset = name.startswith(("empty", "new_empty"))
        self.is_known = _native.knows_op(self.name)
        # Such an op arrives whole only in inference mode.
        self.is_composite = op.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd)
        self.is_view = op.is_view or torch.Tag.inplace_view in op.tags or name in ("_unsafe_view", "set")
        self.is_view |= name.startswith("unsafe_split")
        reveals = torch.Tag.data_dependent_output in op.tags or torch.Tag.dynamic_output_shape in op.tags
        self.facts = self.name, torch.Tag.nondeterministic_seeded in op.tags, reveals
        self.decomposition = decomposition_table.get(op) or getattr(op, "impl_aten", None)
        # A custom op that is written in Python makes calls of its own.
        if op.namespace not in ("aten", "prims") and any(
            key.startswith(f"{schema.name.replace('::', '/')}/") for key in torch.library._impls
        ):
            self.decomposition = functools.partial(op.redispatch, torch.DispatchKeySet(torch.DispatchKey.CPU))


described = functools.cache(Op)


def tensors_in(values: Iterable[Any]) -> list[Tensor]:
    found = []
    for value in values:
        if isinstance(value, Tensor):
            if value.layout is torch.strided:
                found.append(value)
        elif isinstance(value, list | tuple):
            found += tensors_in(value)
    return found


class Recorder(TorchDispatchMode):
    def __init__(self, trace: _native.Trace, storages: Storages, sites: Sites, modules: Modules) -> None:
        super().__init__()
        self.trace, self.storages, self.sites, self.running = trace, storages, sites, modules.running
        self.decomposing: list[OpOverload] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise PyTorch imports its compiler, which takes longer than most captures."""
        return False

    def follows(self, values: Iterable[Any]) -> bool:
        return any(self.trace.follows(self.storages.of(tensor).number) for tensor in tensors_in(values))

    def is_selection(self, tensor: Tensor) -> bool:
        return tensor.layout is torch.strided and self.trace.is_selection(self.storages.of(tensor).number)

    def site(self) -> int:
        return self.sites.here(self.running[-1] if self.running else None)

    def tag(self, module: int, attribute: str | None, tensor: Tensor) -> None:
        with torch._C.DisableTorchFunction():
            if self.follows([tensor]):
                self.trace.tag(module, attribute, self.storages.describe(tensor, self.storages.of(tensor)))

    def __torch_dispatch__(self, func: OpOverload, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        op, kwargs = described(func), kwargs or {}
        if op.is_composite:
            with self:
                return func.decompose(*args, **kwargs)
        if op.is_view:
            return func(*args, **kwargs)
        given = dict(zip(op.names, args, strict=False)) | kwargs
        is_followed = self.follows(given.values())
        if is_followed and not op.is_known and op.decomposition and func not in self.decomposing:
            self.decomposing.append(func)
            try:
                with self, Watcher(self):
                    result = op.decomposition(*args, **kwargs)
                if result is not NotImplemented:
                    return result
            finally:
                self.decomposing.pop()

        written = tensors_in(given.get(name) for name in op.written) if op.written else []
        # A norm in training mode changes its statistics, though its schema does not say so.
        for tensor in written + (
            tensors_in([given.get("running_mean"), given.get("running_var")]) if given.get("training") else []
        ):
            self.storages.will_change(tensor)
        if (
            is_followed
            and "self" in op.written
            and isinstance(given["self"], Tensor)
            and not self.follows([given["self"]])
        ):
            given["self"] = given["self"].clone()

        result = func(*args, **kwargs)
        if op.leaves_memory_unset:
            # What was in that memory would pass for constants that do not repeat.
            result.untyped_storage().fill_(0)
        if is_followed and isinstance(result, Tensor) and not (result.is_cpu and result.layout is torch.strided):
            raise CaptureError(
                f"{self.sites.text(self.site())}: this puts what depends on the input in a {result.layout} tensor on "
                f"{result.device}. Keep it dense, and move the network to the CPU with .cpu()"
            )
        results = [(tensor, self.storages.add(tensor)) for tensor in tensors_in([result]) or written]
        if "out" in op.written:
            for tensor, storage in results:
                if not self.trace.follows(storage.number):
                    storage.measure(tensor.untyped_storage(), tensor)
        if is_followed:
            held: list[Tensor] = []
            values = [self.describe(value, held) for value in given.values()]
            outputs = [self.storages.describe(tensor, storage) for tensor, storage in results]
            self.trace.call(
                op.facts, list(given), values, outputs, self.site(), functools.partial(positions, func, given)
            )
        for tensor in written:
            if not self.follows([tensor]):
                self.storages.renumber(self.storages.of(tensor))
        return result

    def describe(self, value: Any, held: list[Tensor]) -> Any:
        """An argument as the native module takes it. A tensor that is made for that goes into `held`."""
        if isinstance(value, Tensor):
            if value.layout is not torch.strided or not value.is_cpu:
                value = value.cpu().to_dense()
                held.append(value)
            return self.storages.describe(value, self.storages.of(value))
        if isinstance(value, list | tuple):
            return [self.describe(item, held) for item in value]
        return value if isinstance(value, int | float | str) else None


def positions(func: OpOverload, given: dict[str, Any], names: list[str], first: float) -> Any:
    """The op's result, flattened, where the named tensors hold the numbers from `first` on."""
    arguments = dict(given)
    for name, value in given.items():
        if name in names and isinstance(value, Tensor):
            arguments[name] = (torch.arange(value.numel(), dtype=torch.float64) + first).view(value.shape)
            first += value.numel()
    if "out" in arguments:
        arguments["out"] = torch.empty(0, dtype=torch.float64)
    keywords = {each.name for each in func._schema.arguments if each.kwarg_only}
    ordered = [value for name, value in arguments.items() if name not in keywords]
    return func(*ordered, **{name: arguments[name] for name in keywords & arguments.keys()}).flatten().numpy()


class Watcher(TorchFunctionMode):
    """Sees what never becomes an `aten` call."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.recorder = recorder

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        how = REVEALING.get(func)
        if func in (torch.tensor, torch.as_tensor) and args and isinstance(args[0], list | tuple):
            how = "making a tensor from a list of tensors"
        if how and self.recorder.follows(args[:1]):
            self.recorder.trace.reveal(how, self.recorder.site())
        if (
            func is Tensor.__setitem__
            and all(isinstance(each, Tensor) for each in args)
            and self.recorder.is_selection(args[2])
        ):
            # PyTorch would take another way whenever the mask picks just one element.
            args[0].index_put_((args[1],), args[2])
            return None
        if (
            func is torch.nn.functional.one_hot
            and (classes := (*args[1:], (kwargs or {}).get("num_classes", -1))[0]) > 0
        ):
            # PyTorch's own reads the indices, to check their range.
            return (args[0].unsqueeze(-1) == torch.arange(classes)).long()
        if func is torch.lstm:
            # oneDNN would take all steps in one op.
            with warnings.catch_warnings(), torch.backends.mkldnn.flags(enabled=False):
                warnings.simplefilter("ignore")
                return func(*args, **(kwargs or {}))
        result = func(*args, **(kwargs or {}))
        if (
            args
            and isinstance(args[0], Tensor)
            and not isinstance(result, Tensor | None)
            and self.recorder.is_selection(args[0])
        ):
            self.recorder.trace.reveal("counting the elements that a mask picks", self.recorder.site())
        return result
