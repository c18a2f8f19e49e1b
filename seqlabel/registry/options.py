"""Typed options. Plugins, jobs and models are dataclasses, whose fields are set from plain values."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from seqlabel.errors import SeqlabelError, located, unknown

Instance = TypeVar("Instance")
Spec = str | dict[str, Any]
"""A plugin's name, or a table of its options with the name under `kind`."""


@dataclasses.dataclass(frozen=True)
class Option:
    """One field of a dataclass, with its resolved type."""

    name: str
    type: Any
    default: Any
    """`dataclasses.MISSING` if the option is required."""
    metadata: Mapping[str, Any]

    @cached_property
    def classes(self) -> list[Any]:
        """Every class that the type mentions, in unions and containers too."""
        return list(_iterate_classes(self.type))

    @cached_property
    def holds_array(self) -> bool:
        """Whether the type mentions numpy's array, which is recognized without importing numpy."""
        return any(
            (each.__module__, each.__name__) == ("numpy", "ndarray") for each in self.classes
        )


def _iterate_classes(annotation: Any) -> Iterator[type]:
    origin = get_origin(annotation) or annotation
    if isinstance(origin, type):
        yield origin
    elif hasattr(origin, "__value__"):  # an alias defined by a `type` statement
        yield from _iterate_classes(origin.__value__)
    for argument in get_args(annotation):
        yield from _iterate_classes(argument)


def get_options(cls: Any) -> dict[str, Option]:
    """Return a dataclass's fields by name, except those whose metadata marks them `transient`.

    Any other class has no options.
    """
    return _collect_options(cls)


@cache
def _collect_options(cls: Any) -> dict[str, Option]:
    if not dataclasses.is_dataclass(cls):
        return {}
    types = get_type_hints(cls, include_extras=True)
    options = {}
    for field in dataclasses.fields(cls):
        if field.init and not field.metadata.get("transient"):
            default = field.default_factory() if callable(field.default_factory) else field.default
            options[field.name] = Option(field.name, types[field.name], default, field.metadata)
    return options


def convert_options(options: Mapping[str, Option], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` converted to the types of `options`. Unknown and missing keys are errors."""
    converted = {}
    for key, value in values.items():
        if key not in options:
            raise unknown("key", key, options)
        with located(key):
            converted[key] = _convert_value(value, options[key])
    for option in options.values():
        if option.default is dataclasses.MISSING and option.name not in values:
            raise SeqlabelError(f"the key {option.name!r} is missing")
    return converted


def build_dataclass(cls: type[Instance], values: Mapping[str, Any]) -> Instance:
    """Return an instance of `cls` from plain values, with every key and type validated."""
    return cls(**convert_options(get_options(cls), values))


def _convert_value(value: Any, option: Option) -> Any:
    if find_nested_plugins(value):
        return tuple(value) if isinstance(value, list) and tuple in option.classes else value
    if option.holds_array:
        return _convert_array(value)
    if get_origin(option.type) is list and isinstance(value, str | int):
        value = [value]
    if hasattr(value, "tolist"):  # a numpy scalar or array
        value = value.tolist()
    try:
        return msgspec.convert(value, option.type, strict=False)
    except msgspec.ValidationError as error:
        raise SeqlabelError(
            str(error).replace("`$", "`").replace("Expected", "expected")
        ) from error


def _convert_array(value: Any) -> Any:
    """Convert a list of numbers. Rows that are keyed by name are left to the dataclass."""
    from seqlabel.data.arrays import to_float_array  # --help does not import numpy

    if isinstance(value, str | int | float):
        raise SeqlabelError(f"expected a list of numbers, not {value!r:.40}")
    if isinstance(value, list) and not any(isinstance(row, dict) for row in value):
        return to_float_array(value)
    return value


def is_plugin(value: object) -> bool:
    """Return whether `value` is an instance of a plugin class."""
    return hasattr(type(value), "plugin_kind")


def map_nested(
    value: Any, is_match: Callable[[Any], bool], function: Callable[[str, Any], Any], path: str = ""
) -> Any:
    """Replace the items that an option holds, directly or in lists, tuples and dicts.

    A list is searched only if its first item is a match or a container, so a long list of symbols
    costs nothing.

    Args:
        value: An option's value.
        is_match: Selects the items to replace.
        function: Called with an item's path, such as `.0`, and the item. Returns the replacement.
        path: The path of `value`.
    """
    if is_match(value):
        return function(path, value)
    if isinstance(value, dict):
        return {
            key: map_nested(item, is_match, function, f"{path}.{key}")
            for key, item in value.items()
        }
    first = value[0] if isinstance(value, list | tuple) and value else None
    if is_match(first) or isinstance(first, list | tuple | dict):
        items = [
            map_nested(item, is_match, function, f"{path}.{i}") for i, item in enumerate(value)
        ]
        return tuple(items) if isinstance(value, tuple) else items
    return value


def find_nested_plugins(value: Any, path: str = "") -> dict[str, Any]:
    """Return the plugin instances that an option's value holds, by their paths; see `map_nested`."""
    plugins: dict[str, Any] = {}
    map_nested(value, is_plugin, plugins.setdefault, path)
    return plugins


def get_changed_options(instance: object) -> dict[str, Any]:
    """Return the options of `instance` that differ from their defaults."""
    changed = {}
    for name, option in get_options(type(instance)).items():
        value = getattr(instance, name)
        if hasattr(value, "shape") or value != option.default:
            changed[name] = value
    return changed


def merge_specs(base: Spec, override: Spec | None = None) -> dict[str, Any]:
    """Return `override` applied to `base`, as a new table. Another `kind` drops the base's options."""
    base_table = _to_table(base)
    override_table = _to_table(override)
    if override_table.get("kind", base_table.get("kind")) == base_table.get("kind"):
        return base_table | override_table
    return override_table


def _to_table(spec: Spec | None) -> dict[str, Any]:
    return {"kind": spec} if isinstance(spec, str) else dict(spec or {})
