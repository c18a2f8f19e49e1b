"""Fingerprints of the code that a job runs. A version does not identify an edited checkout."""

import ast
import hashlib
import platform
import site
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, entry_points, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

from seqlabel.errors import located
from seqlabel.registry.manager import KINDS, get_registry

_LIBRARIES = (
    "biopython",
    "isal",
    "llvmlite",
    "matplotlib",
    "msgspec",
    "numba",
    "numpy",
    "pybigtools",
    "scipy",
    "tomli-w",
    "xopen",
)


@dataclass(frozen=True)
class ModuleSource:
    """The files of one top-level module or package."""

    sha256: str
    imports: frozenset[str]
    """The top-level modules that the files import."""


@dataclass(frozen=True)
class CodeFingerprint:
    """The code on which the outputs of a job depend."""

    plugin_versions: dict[str, str]
    """By distribution, for seqlabel and each installed plugin that loads."""
    source_hashes: dict[str, str]
    """By top-level module or plugin file, with the modules that they import from a checkout."""
    library_versions: dict[str, str]
    """By distribution, for the libraries that seqlabel and the plugins import."""


def read_module_source(module_name: str) -> ModuleSource:
    """Hash the top-level module `module_name`; for a package, all its code and data files."""
    files: dict[str, Path] = {}
    for root in _find_module_paths(module_name):
        for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
            relative_path = path.relative_to(root.parent)
            is_generated = any(
                part == "__pycache__" or part.startswith(".") or part.endswith("~")
                for part in relative_path.parts
            )
            if path.is_file() and not is_generated:
                files[relative_path.as_posix()] = path
    return _read_source(files, find_imports=module_name != "seqlabel")


def fingerprint_code(
    plugin_files: Iterable[str], read_module: Callable[[str], ModuleSource] = read_module_source
) -> CodeFingerprint:
    """Identify seqlabel, the installed plugins, `plugin_files` and the modules that they import.

    Args:
        plugin_files: The paths of a job's plugin files.
        read_module: `read_module_source`, or a cached version of it.
    """
    entries = [
        entry for kind in KINDS for entry in get_registry().list_entries(kind) if entry.version
    ]
    targets = [point.value for point in entry_points(group="seqlabel")]
    for entry in entries:
        if entry.kind != "model":
            target = entry.target
            targets.append(target if isinstance(target, str) else getattr(target, "__module__", ""))
    modules = {target.replace(":", ".").partition(".")[0] for target in targets}
    sources = {name: read_module(name) for name in modules - {""}}
    for number, path in enumerate(plugin_files, 1):
        name = f"plugin file {number} ({Path(path).name})"
        sources[name] = _read_source({"plugin.py": Path(path)}, find_imports=True)

    libraries = set(_LIBRARIES)
    visited = {*sources, *sys.stdlib_module_names}
    while pending := {name for source in sources.values() for name in source.imports} - visited:
        visited |= pending
        for name in pending:
            if distributions := _find_library_distributions(name):
                libraries.update(distributions)
            elif _find_module_paths(name):
                sources[name] = read_module(name)
    library_versions = {"python": platform.python_version()}
    for name in sorted(libraries):
        with suppress(PackageNotFoundError):  # an extra that is not installed
            library_versions[name] = version(name)
    return CodeFingerprint(
        plugin_versions={entry.package: entry.version for entry in entries},
        source_hashes={name: sources[name].sha256 for name in sorted(sources)},
        library_versions=library_versions,
    )


def _read_source(files: dict[str, Path], find_imports: bool) -> ModuleSource:
    """Hash `files`, which are keyed by names that are the same on every machine."""
    digest = hashlib.sha256()
    imports: set[str] = set()
    for name, path in files.items():
        with located(path):
            content = path.read_bytes()
        digest.update(f"{name!a} {len(content)}\n".encode())
        digest.update(content)
        if find_imports and name.endswith(".py"):
            imports |= _parse_imports(content)
    return ModuleSource(digest.hexdigest(), frozenset(imports))


def _parse_imports(code: bytes) -> set[str]:
    """Return the top-level modules that `code` imports by absolute name."""
    names: list[str] = []
    with suppress(SyntaxError, ValueError):  # reported if the job imports this file
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _find_module_paths(module_name: str) -> list[Path]:
    """Return a package's directories or a module's file; nothing if it is not installed."""
    try:
        spec = find_spec(module_name)
    except ValueError:  # created at run time, as __main__ can be
        return []
    if spec and spec.submodule_search_locations:
        return list(map(Path, spec.submodule_search_locations))
    return [Path(spec.origin)] if spec and spec.origin and spec.has_location else []


def _find_library_distributions(module_name: str) -> list[str]:
    """Return the distributions that installed `module_name`; nothing if it is in a checkout."""
    site_directories = {*site.getsitepackages(), site.getusersitepackages()}
    if any(str(path.parent) in site_directories for path in _find_module_paths(module_name)):
        return _map_modules_to_distributions().get(module_name, [])
    return []


@cache
def _map_modules_to_distributions() -> dict[str, list[str]]:
    return dict(packages_distributions())
