"""The cache key of a kernel: a hash of everything that its machine code depends on.

The hash covers:

- every source file of this package, with its subdirectories, and numba's bounds-check setting;
- the kernel's source file, bytecode, default arguments and closure;
- each global that the bytecode names, directly or as an attribute of a module: the value of a
  constant, and recursively a jitted function, an intrinsic, or a function and its overloads.

Bytecode is hashed as well as the file because a notebook cell has no file, and because a file may
be edited after it was imported. The lane count reaches a kernel as a closure value or a global, so
it is covered too.

The standard library, numpy, numba and llvmlite are not traversed. Overloads of their functions, of
operators and of methods are therefore tracked only if they are in a file that is covered anyway.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

_CORE_DIRECTORY = Path(__file__).parent
_LIBRARY_PACKAGES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}
_SCALAR_TYPES = (int, float, complex, str, bytes, Enum, np.generic, np.dtype, numba.types.Type)


def _hash_core_sources() -> bytes:
    digest = hashlib.sha256()
    for directory, subdirectories, file_names in os.walk(_CORE_DIRECTORY):
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__"})
        for file_name in sorted(file_names):
            if file_name.endswith(".py"):
                digest.update(Path(directory, file_name).read_bytes())
    return digest.digest()


_CORE_DIGEST = _hash_core_sources()


def fingerprint_function(function: Callable[..., object]) -> str:
    """Return 16 hexadecimal digits that change whenever `function` must be compiled again."""
    hasher = _DependencyHasher()
    hasher.add_text(f"{function.__module__} {numba.config.BOUNDSCHECK or 0}")
    hasher.add_value(function)
    return hasher.digest.hexdigest()[:16]


class _DependencyHasher:
    """A depth-first traversal of the values that a function refers to."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256(_CORE_DIGEST)
        self._visited_functions: set[FunctionType] = set()
        self._visited_files: set[str] = set()

    def add_text(self, text: str) -> None:
        self.digest.update(text.encode(errors="backslashreplace") + b"\0")

    def add_value(self, value: Any) -> None:
        if isinstance(value, _SCALAR_TYPES):
            self.add_text(repr(value))
        elif isinstance(value, np.ndarray):
            self.add_text(f"{value.dtype} {value.shape}")
            self.digest.update(value.tobytes())
        elif isinstance(value, tuple):
            self.add_text(f"tuple {len(value)} {getattr(value, '_fields', '')}")
            for item in value:
                self.add_value(item)
        elif isinstance(value, frozenset):
            self.add_text(repr(sorted(map(repr, value))))
        elif isinstance(value, CodeType):
            self.digest.update(value.co_code)
            self.add_value((value.co_names, value.co_consts))
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif callable(value) and hasattr(value, "__wrapped__"):  # a dispatcher or an intrinsic
            self.add_value(value.__wrapped__)
        else:
            self.add_text(getattr(value, "__name__", type(value).__name__))

    def _add_function(self, function: FunctionType) -> None:
        code = function.__code__
        self.add_text(code.co_name)
        if function in self._visited_functions or _is_library(function.__module__):
            return
        self._visited_functions.add(function)
        self.add_value(tuple(cell.cell_contents for cell in function.__closure__ or ()))
        if Path(code.co_filename).is_relative_to(_CORE_DIRECTORY):
            return  # covered by _CORE_DIGEST
        self._add_file(code.co_filename)
        self.add_value((code, function.__defaults__))
        self._add_namespace(function.__globals__, sorted(set(_iterate_names(code))), set())
        self.add_value(tuple(_iterate_overloads(function)))

    def _add_class(self, cls: type) -> None:
        self.add_text(cls.__name__)
        if _is_library(cls.__module__):
            return
        self._add_file(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
        if issubclass(cls, Enum):
            self.add_value(tuple(cls))

    def _add_namespace(
        self, namespace: dict[str, Any], names: list[str], visited_modules: set[ModuleType]
    ) -> None:
        """Add the entries with these `names`, and those of any module that is among them."""
        for name in names:
            if name not in namespace:
                continue
            value = namespace[name]
            self.add_text(name)
            self.add_value(value)
            if not isinstance(value, ModuleType) or _is_library(value.__name__):
                continue
            if value not in visited_modules:
                visited_modules.add(value)
                self._add_namespace(vars(value), names, visited_modules)

    def _add_file(self, file_name: str) -> None:
        if file_name not in self._visited_files:
            self._visited_files.add(file_name)
            with suppress(OSError):  # a notebook cell has no file
                self.digest.update(Path(file_name).read_bytes())


def _is_library(module_name: str | None) -> bool:
    """Return whether a module belongs to Python or the compiler, and is not a namesake of one."""
    package_name = (module_name or "").partition(".")[0]
    if package_name not in sys.stdlib_module_names:
        return package_name in _LIBRARY_PACKAGES
    file_name = getattr(sys.modules.get(package_name), "__file__", None)
    return file_name is None or file_name.startswith((sys.base_prefix, sys.base_exec_prefix))


def _iterate_names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names in `code` and in the functions nested in it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_names(constant)


def _iterate_overloads(function: FunctionType) -> Iterator[Any]:
    """Yield the implementations that `numba.extending.overload` registered for `function`.

    The registry is private to numba. If it disappears this raises AttributeError, and the kernel is
    compiled without a cache.
    """
    for target, function_type in numba.core.typing.templates.builtin_registry.globals:
        if target is function:
            for template in function_type.templates:
                yield template._overload_func
