"""Model files: TOML, or an .npz archive of the same keys and their arrays. Neither executes code."""

import json
import zipfile
from dataclasses import MISSING, is_dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.lib.npyio import NpzFile

from seqlabel.errors import SeqlabelError, located
from seqlabel.io.toml import format_toml, read_toml
from seqlabel.model.emission import Emission
from seqlabel.model.parameters import Parameters, resolve_state_names
from seqlabel.model.probabilities import order_by_name
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import (
    Option,
    convert_options,
    get_changed_options,
    get_options,
    merge_specs,
)

ModelT = TypeVar("ModelT", bound=Parameters)

FORMAT_VERSION = 1
MAX_ARRAY_BYTES = 4 << 30
_ARRAY_KEY = "@array"
"""In an archive's JSON description, a table with this key refers to the array that it names."""


def resolve_model_path(model: str | PathLike[str]) -> Path:
    """Return the path of a model file or of a bundled model. An existing file takes precedence."""
    path = Path(model)
    if path.suffix or len(path.parts) > 1 or (path.exists() and not path.is_dir()):
        return path
    return Path(get_registry().find_entry("model", str(model)).target)


def read_model(model_class: type[ModelT], model: str | PathLike[str]) -> ModelT:
    """Return an instance of `model_class` from a model file, or from a bundled model's name."""
    path = resolve_model_path(model)
    with located(model):
        is_archive = path.suffix.lower() == ".npz" or (path.is_file() and zipfile.is_zipfile(path))
    values = _read_archive(path) if is_archive else read_toml(path)
    with located(model):
        version = values.pop("format", FORMAT_VERSION)
        if str(version) != str(FORMAT_VERSION):
            raise SeqlabelError(
                f"its format is {version!r}, and this seqlabel reads format {FORMAT_VERSION}; "
                "a newer one may open it"
            )
        values = {"start": None, "transitions": None} | values
        keys = convert_options(_get_file_options(model_class), values)
        states = resolve_state_names(keys.get("states"), keys["start"], keys["transitions"])
        keys["emission"] = get_registry().create_plugin(
            "emission", _order_arrays_by_state(merge_specs(keys["emission"]), states)
        )
        return model_class(**keys)


def _get_file_options(model_class: type[Parameters]) -> dict[str, Option]:
    """Return a model's keys with the types that they have in a file, the arrays last."""
    options = [
        replace(option, type=option.metadata["file_type"])
        for option in get_options(model_class).values()
    ]
    return {option.name: option for option in sorted(options, key=lambda each: each.holds_array)}


def _order_arrays_by_state(spec: dict[str, Any], states: tuple[str, ...]) -> dict[str, Any]:
    """Convert the arrays of an emission's spec from tables keyed by state to lists of rows."""
    if "kind" not in spec:
        return spec
    emission_class = get_registry().find_entry("emission", str(spec["kind"])).load()
    for name, option in get_options(emission_class).items():
        if option.holds_array and isinstance(table := spec.get(name), dict):
            with located(f"emission: {name}"):
                spec[name] = order_by_name(table, states, "state")
                if missing := [state for state in states if state not in table]:
                    raise SeqlabelError(f"the state {missing[0]!r} is missing")
    return spec


def _read_archive(path: Path) -> dict[str, Any]:
    with located(path), path.open("rb") as stream:
        try:
            return _parse_archive(stream)
        except (SeqlabelError, MemoryError):
            raise
        except Exception as error:  # zipfile, zlib, numpy and json raise a dozen types between them
            raise SeqlabelError(f"this is not a model file, or it is damaged: {error}") from error


def _parse_archive(stream: BinaryIO) -> dict[str, Any]:
    if sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()) > MAX_ARRAY_BYTES:
        raise SeqlabelError(f"its arrays exceed the limit of {MAX_ARRAY_BYTES >> 30} GB")
    with NpzFile(stream, allow_pickle=False) as archive:
        read_array = cache(archive.__getitem__)  # repeated references must not multiply the memory

        def resolve_reference(table: dict[str, Any]) -> Any:
            return read_array(table[_ARRAY_KEY]) if _ARRAY_KEY in table else table

        return dict(json.loads(archive["description"].tobytes(), object_hook=resolve_reference))


def describe_model(model: Parameters) -> dict[str, Any]:
    """Return the model's keys as plain values and arrays, omitting those that have their default."""
    keys = model.get_keys()
    description: dict[str, Any] = {"format": FORMAT_VERSION}
    for name, option in _get_file_options(type(model)).items():
        value = keys[name]
        if isinstance(value, Emission):
            value = get_registry().describe_plugin(value)
        elif is_dataclass(value):
            value = get_changed_options(value) or None
        default = None if option.default is MISSING else option.default
        if isinstance(value, np.ndarray) or value != default:
            description[name] = list(value) if isinstance(value, tuple) else value
    return description


def write_model(model: Parameters, stream: BinaryIO, path: str | PathLike[str]) -> None:
    """Write `model` to `stream`: as an archive if the suffix of `path` is .npz, and else as TOML."""
    description = describe_model(model)
    try:
        if Path(path).suffix.lower() == ".npz":
            _write_archive(description, stream)
        else:
            stream.write(format_toml(description | _describe_sparse_transitions(model)).encode())
    except TypeError as error:
        raise SeqlabelError(
            f"{path}: the model holds a value that cannot be saved: {error}"
        ) from error


def _write_archive(description: dict[str, Any], stream: BinaryIO) -> None:
    arrays: dict[str, Any] = {}

    def store_array(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        if not isinstance(array, np.ndarray) or array.dtype.hasobject:
            raise TypeError(f"{array!r:.40} is neither plain data nor a numeric array")
        name = str(len(arrays))
        arrays[name] = array
        return {_ARRAY_KEY: name}

    text = json.dumps(description, default=store_array, ensure_ascii=False)
    encoded = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    np.savez_compressed(stream, description=encoded, **arrays)


def _describe_sparse_transitions(model: Parameters) -> dict[str, Any]:
    """Return the transitions keyed by name if at most a third are nonzero, and else nothing."""
    matrix = model.transitions
    if not model.has_transitions or 3 * np.count_nonzero(matrix) > matrix.size:
        return {}
    rows = [{model.states[target]: row[target] for target in row.nonzero()[0]} for row in matrix]
    return {"transitions": dict(zip(model.states, rows, strict=True))}
