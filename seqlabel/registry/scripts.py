"""Plugins in single Python files, as `--plugin FILE` names them."""

import sys
import zlib
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from threading import Lock
from traceback import extract_tb
from types import ModuleType

from seqlabel.errors import SeqlabelError, located
from seqlabel.registry.manager import PLUGIN_ERRORS, format_plugin_error, get_registry

_MODULE_PREFIX = "seqlabel_plugin_file_"
_load_lock = Lock()


def load_scripts(paths: Sequence[str | PathLike[str]]) -> None:
    """Execute Python files and register their hooks. They replace the files of an earlier job."""
    names = {path: f"{_MODULE_PREFIX}{zlib.crc32(bytes(Path(path).resolve())):x}" for path in paths}
    if paths:
        unload_scripts(names.values())
    for path, name in names.items():
        with located(path):
            _load_script(Path(path).resolve(), name)


def unload_scripts(kept_modules: Collection[str] = ()) -> None:
    """Unregister every file that `load_scripts` loaded, except the modules in `kept_modules`."""
    for name in list(sys.modules):
        if name.startswith(_MODULE_PREFIX) and name not in kept_modules:
            sys.modules.pop(name, None)
            get_registry().unregister_plugin(name)


def _load_script(path: Path, module_name: str) -> None:
    """Execute the file, unless the same source is already loaded."""
    source = path.read_bytes()
    with _load_lock:  # a Dask worker runs tasks on several threads
        if getattr(sys.modules.get(module_name), "__source__", None) == source:
            return
        module = ModuleType(module_name)
        module.__file__ = str(path)
        sys.modules[module_name] = module  # dataclasses and pickle look it up there
        try:
            exec(compile(source, path, "exec"), vars(module))
        except PLUGIN_ERRORS as error:
            frames = [
                frame for frame in extract_tb(error.__traceback__) if frame.filename == str(path)
            ]
            location = f"line {frames[-1].lineno}: " if frames else ""
            raise SeqlabelError(f"{location}{format_plugin_error(error)}") from error
        get_registry().register(module, module_name, path.name)
        vars(module)["__source__"] = source
