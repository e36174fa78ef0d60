"""The modules that the function runs: which one is running, their names, and their state from before."""

import contextlib
import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any

from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook

# A module's own bookkeeping, which holds no state of a neuron.
BOOKKEEPING = frozenset(vars(nn.Module())) - {"_buffers"}

# How many calls deep to look for the variables that hold the modules.
SEARCH_DEPTH = 3

Tag = Callable[[int, str | None, Tensor], None]


class Snapshot:
    """A module's attributes, with the entries of its dicts and lists."""

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        self.parts = self.identities()
        self.attributes = dict(vars(module))
        own = (value for name, value in self.attributes.items() if name not in BOOKKEEPING)
        self.containers = [(value, value.copy()) for value in own if type(value) in (dict, list)]

    def identities(self) -> list[tuple[int, type]]:
        return [(id(part), type(part)) for part in (*self.module._parameters.values(), *self.module._modules.values())]

    def restore(self) -> None:
        # A module that makes its weights at its first call must keep those that were captured.
        if self.identities() != self.parts:
            return
        for container, entries in [(vars(self.module), self.attributes), *self.containers]:
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(entries)


class Modules:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.roots = list(variables("", function, SEARCH_DEPTH, set()))
        self.snapshots = {id(module): Snapshot(module) for _, root in self.roots for module in root.modules()}
        self.called: list[nn.Module] = []
        self.numbers: dict[int, int] = {}
        self.running: list[int] = []

    @contextlib.contextmanager
    def watched(self, tag: Tag) -> Iterator[None]:
        """Follows this thread's calls of modules, and tags what each gives and keeps."""
        thread = threading.get_ident()

        def enter(module: nn.Module, _: Any) -> None:
            if threading.get_ident() == thread:
                self.running.append(self.number(module))

        def leave(module: nn.Module, _: Any, output: Any) -> None:
            if threading.get_ident() == thread and self.running:
                number = self.running.pop()
                for attribute, tensor in named_tensors(module, output):
                    tag(number, attribute, tensor)

        self.running.clear()
        with register_module_forward_pre_hook(enter), register_module_forward_hook(leave, always_call=True):
            yield

    def number(self, module: nn.Module) -> int:
        if id(module) not in self.numbers:
            self.numbers[id(module)] = len(self.called)
            self.called.append(module)
            if id(module) not in self.snapshots:
                self.snapshots[id(module)] = Snapshot(module)
        return self.numbers[id(module)]

    def names(self) -> list[str]:
        """The names that `named_modules` gives. With several networks, each name starts with its variable's."""
        candidates = self.roots + [(type(module).__name__.lower(), module) for module in self.called]
        trees = [(name, {id(module): path for path, module in root.named_modules()}) for name, root in candidates]
        chosen: dict[str, dict[int, str]] = {}
        named: set[int] = set()
        for name, tree in sorted(trees, key=lambda tree: -len(tree[1])):
            if any(key in self.numbers and key not in named for key in tree):
                chosen[f"{name}{len(chosen)}" if name in chosen else name] = tree
                named.update(tree)
        names: dict[int, str] = {}
        for name, tree in chosen.items():
            prefix = name if len(chosen) > 1 or len(tree) == 1 else ""
            names = {key: f"{prefix}.{path}".strip(".") for key, path in tree.items()} | names
        return [names[id(module)] for module in self.called]

    def restore(self) -> None:
        for snapshot in self.snapshots.values():
            snapshot.restore()


def variables(name: str, value: Any, depth: int, seen: set[int]) -> Iterator[tuple[str, nn.Module]]:
    """The modules that a function refers to, each with the name of its variable."""
    if id(value) in seen or depth < 0:
        return
    seen.add(id(value))
    inner: dict[str, Any] = {}
    if isinstance(value, nn.Module):
        yield name or type(value).__name__.lower(), value
    elif inspect.ismethod(value):
        inner = (
            {name: value.__self__} if isinstance(value.__self__, nn.Module) else getattr(value.__self__, "__dict__", {})
        )
    elif isinstance(value, functools.partial):
        inner = {name: value.func, **value.keywords, **{f"argument{n}": item for n, item in enumerate(value.args)}}
    elif inspect.isfunction(value):
        code = value.__code__
        codes = [code, *filter(inspect.iscode, code.co_consts)]
        inner = {used: value.__globals__.get(used) for own in codes for used in own.co_names}
        inner |= zip(code.co_varnames[: code.co_argcount][::-1], (value.__defaults__ or ())[::-1], strict=False)
        for variable, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The variable has no value yet.
                inner[variable] = cell.cell_contents
    elif isinstance(value, list | tuple) and value and isinstance(value[0], nn.Module):
        inner = {f"{name}.{index}": item for index, item in enumerate(value)}
    for variable, item in inner.items():
        yield from variables(variable, item, depth - 1, seen)


def named_tensors(module: nn.Module, output: Any) -> Iterator[tuple[str | None, Tensor]]:
    """A module's first output, without a name, and the tensors that it keeps or returns under one."""
    outputs = output if isinstance(output, tuple | list) else (output,)
    if outputs and isinstance(outputs[0], Tensor):
        yield None, outputs[0]
    attributes = vars(module)
    holders = [attributes, *(item._asdict() for item in outputs if hasattr(item, "_asdict"))]
    holders += [attributes[name] for name in attributes.keys() - BOOKKEEPING if type(attributes[name]) is dict]
    for holder in holders:
        for name, value in holder.items():
            if type(value) is Tensor and isinstance(name, str):
                yield name, value
