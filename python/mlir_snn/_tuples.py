"""Stand-ins for the named tuples that a function returned. A saved model has only their names."""

import collections
import functools
from typing import Any


@functools.cache
def tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    def reduce(self: tuple[Any, ...]) -> tuple[Any, ...]:
        # No module has the class, so pickle could not find it by its name.
        return make_tuple, (name, fields, tuple(self))

    return type(name, (collections.namedtuple(name, fields),), {"__slots__": (), "__reduce__": reduce})


def make_tuple(name: str, fields: tuple[str, ...], items: tuple[Any, ...]) -> Any:
    return tuple_class(name, fields)(*items)
