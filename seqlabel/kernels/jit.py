"""Compilation and on-disk caching of kernels.

numba's `cache=True` has four problems that this module corrects:

1. It tracks only a kernel's own file, so a change in a callee leaves stale machine code. Here the
   name of each cache file includes `fingerprint.fingerprint_function`.
2. A damaged or unwritable cache raises an exception. Here the kernel is compiled again.
3. Without a home directory it creates a directory named `~` in the working directory.
4. Loading a cached kernel imports the compiler, which is half of a short job's time.

The corrections need these private numba names. None of them is required for a correct result:

    name                              if it disappears
    Dispatcher._cache                 every process compiles its kernels
    core.caching.FunctionCache        every process compiles its kernels
    FunctionCache._load_overload      loading imports the compiler
    core.runtime.rtsys                loading imports the compiler
    the `_nrt` option                 inline kernels count references to their array arguments
"""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from seqlabel.kernels.fingerprint import fingerprint_function

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile `function` with numba on its first call, and cache the machine code on disk.

    The kernel releases the GIL, and division by zero follows numpy's rules. It is compiled again
    when its source changes, or that of a function or constant that it refers to.

    Args:
        function: A function in numba's nopython subset. It may close over integers, which become
            compile-time constants; each combination of values is cached separately.

    Returns:
        The compiled function, callable from Python and from other kernels.
    """
    # Variants need distinct symbol names, even where there is no cache.
    closure_values = [cell.cell_contents for cell in function.__closure__ or ()]
    variant = "".join(f"_{value}" for value in closure_values if isinstance(value, int))
    function.__qualname__ = function.__name__ + variant
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(AttributeError):
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def inline_kernel(function: Function) -> Function:
    """Compile a small function that is inlined into each kernel that calls it.

    Args:
        function: A function in numba's nopython subset that allocates no arrays.

    Returns:
        The compiled function. It has no cache files of its own.
    """
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy"}
    with suppress(AttributeError):
        if hasattr(numba.core.cpu.CPUTargetOptions, "_nrt"):
            options["_nrt"] = False  # no reference counting
    return cast(Function, numba.njit(**options)(function))


class _KernelCache:
    """numba's cache interface, in which every failure is a cache miss.

    The cache is opened at the first call, not at import: by then the kernel's globals are all
    defined, and a kernel that is never called costs nothing.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self._base_name = function.__qualname__
        self._disk_cache: Any = None

    @property
    def cache_path(self) -> str | None:
        """The cache directory, or None if no cache is open."""
        return getattr(self._disk_cache, "cache_path", None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the cached compilation for the argument types `signature`, or None."""
        self._disk_cache = None
        try:
            self._disk_cache = self._open_disk_cache()
            compiled = self._read_overload(signature, context)
            # Two processes that fill an empty cache at once can index code under the wrong types.
            if compiled and compiled.signature.args == tuple(signature):
                return compiled
        except Exception:  # unpickling a damaged file can raise any exception
            self.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store a compilation if possible. A full disk, for example, is not an error."""
        if self._disk_cache is not None:
            with suppress(Exception):
                self._disk_cache.save_overload(signature, compiled)

    def flush(self) -> None:
        """Empty the kernel's cache index if possible."""
        if self._disk_cache is not None:
            with suppress(Exception):
                self._disk_cache.flush()

    def _open_disk_cache(self) -> Any:
        """Return numba's cache for the current fingerprint, or raise if there can be none."""
        function = self._function
        function.__qualname__ = f"{self._base_name}_{fingerprint_function(function)}"
        if _would_create_tilde_directory(Path(function.__code__.co_filename)):
            raise OSError("no cache directory is writable")
        return numba.core.caching.FunctionCache(function)

    def _read_overload(self, signature: Any, context: Any) -> Any:
        try:
            load_without_compiler = self._disk_cache._load_overload
            numba.core.runtime.rtsys.initialize(context)
        except (AttributeError, TypeError):
            return self._disk_cache.load_overload(signature, context)
        return load_without_compiler(signature, context)


def _would_create_tilde_directory(source_path: Path) -> bool:
    """Return whether numba would fall back to a user cache directory that does not expand."""
    user_directory = os.path.expanduser(os.environ.get("XDG_CACHE_HOME", "~"))  # noqa: PTH111
    if not user_directory.startswith("~"):
        return False
    if not source_path.exists():
        return True
    for directory in filter(None, [numba.config.CACHE_DIR, source_path.parent / "__pycache__"]):
        with suppress(OSError):
            Path(directory).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=directory).close()
            return False
    return True
