"""The `plugins` command."""

import ast
import dataclasses
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from textwrap import dedent
from typing import Any

from seqlabel.cli.logs import logger
from seqlabel.errors import unknown
from seqlabel.io.tables import align_columns
from seqlabel.registry.manager import KINDS, PluginEntry, get_registry
from seqlabel.registry.options import Option, get_options
from seqlabel.registry.scripts import load_scripts


def list_plugins(name: str | None, files: list[str]) -> None:
    """Print all plugins, with those of `files`, or the options of the plugins called `name`."""
    load_scripts(files)
    entries = [entry for kind in KINDS for entry in get_registry().list_entries(kind)]
    for failure in get_registry().failures:
        logger.warning("seqlabel: %s", failure)
    if name is None:
        rows = [
            (entry.kind.replace("_", " "), entry.name, entry.package, entry.version)
            for entry in entries
        ]
        print(*align_columns([("kind", "name", "package", "version"), *rows]), sep="\n")
    elif matches := [entry for entry in entries if entry.name == name]:
        print("\n\n".join("\n".join(_describe_entry(entry)) for entry in matches))
    else:
        raise unknown("plugin", name, (entry.name for entry in entries))


def _describe_entry(entry: PluginEntry) -> Iterator[str]:
    yield f"{entry}, from {entry.package} {entry.version}".rstrip()
    if entry.kind == "model":
        yield f"See seqlabel show {entry.name}"
        return
    plugin = entry.load()
    yield inspect.getdoc(plugin) or ""
    docstrings = _parse_field_docstrings(plugin)
    for option in get_options(plugin).values():
        required = option.default is dataclasses.MISSING
        default = "required" if required else f"default {option.default!r}"
        yield f"  {option.name}: {_format_type(option)}, {default}"
        if option.name in docstrings:
            yield f"      {docstrings[option.name]}"


def _format_type(option: Option) -> str:
    """Return the type without its modules, and with its bounds as in `int [ge=1]`."""
    if option.holds_array:
        return "array"
    name = re.sub(r"[A-Za-z_]\w*\.|<class '|'>", "", str(option.type))
    return re.sub(r"Annotated\[(\w+), Meta\((.*?)\)\]", r"\1 [\2]", name)


def _parse_field_docstrings(plugin: Any) -> dict[str, str]:
    """Return the string under each field, parsed from the source since Python discards it."""
    docstrings = {}
    for base in reversed(getattr(plugin, "__mro__", ())):
        with suppress(OSError, TypeError, SyntaxError):
            [definition] = ast.parse(dedent(inspect.getsource(base))).body
            for pair in pairwise(getattr(definition, "body", ())):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        docstrings[name] = text
    return docstrings
