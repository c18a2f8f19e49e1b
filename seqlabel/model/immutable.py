"""Read-only copies of the arrays, lists and dicts that a model holds."""

import dataclasses
from copy import copy
from typing import Any, NoReturn

import numpy as np

from seqlabel.errors import ImmutableError


def _reject_mutation(*arguments: object, **keywords: object) -> NoReturn:
    raise ImmutableError("a model is immutable; hmm.replace(...) returns a modified copy")


class FrozenList(list[Any]):
    """A list that rejects mutation. Unlike a tuple, it still compares equal to a list."""

    append = clear = extend = insert = pop = remove = reverse = sort = _reject_mutation
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _reject_mutation

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)


class FrozenDict(dict[Any, Any]):
    """A dict that rejects mutation."""

    clear = pop = popitem = setdefault = update = _reject_mutation
    __setitem__ = __delitem__ = __ior__ = _reject_mutation

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


def freeze_value(value: Any) -> Any:
    """Return `value` if it is immutable, or else a read-only copy that shares no mutable state.

    Arrays, lists, dicts and the fields of dataclasses are frozen recursively.
    """
    if isinstance(value, np.ndarray):
        return _freeze_array(value)
    if type(value) is list:
        return FrozenList(map(freeze_value, value))
    if type(value) is dict:
        return FrozenDict({key: freeze_value(item) for key, item in value.items()})
    if hasattr(type(value), "__dataclass_fields__"):
        return _freeze_dataclass(value)
    return value


def _freeze_array(array: Any) -> Any:
    owner = array.base if isinstance(array.base, np.ndarray) else array
    if array.flags.writeable or owner.flags.writeable:
        array = array.copy()
        array.flags.writeable = False
    return array


def _freeze_dataclass(instance: Any) -> Any:
    result = instance
    for field in dataclasses.fields(instance):
        value = getattr(instance, field.name, None)
        frozen_value = freeze_value(value)
        if frozen_value is not value:
            if result is instance:
                result = copy(instance)
            object.__setattr__(result, field.name, frozen_value)
    return result
