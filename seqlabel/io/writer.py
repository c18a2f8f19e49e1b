"""The contract of a writer, and how one is chosen for a file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from typing import Any, BinaryIO, ClassVar, Self

from seqlabel.data.record import Record
from seqlabel.data.result import Output, Result
from seqlabel.errors import SeqlabelError, format_truncated_list
from seqlabel.io.files import get_uncompressed_name
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import Spec, merge_specs

_DEFAULT_WRITER = "bed"
_NEUTRAL_SUFFIXES = "", ".txt", ".out"


class Writer(ABC):
    """Writes labelled records. Write one as a dataclass of its options."""

    plugin_kind: ClassVar[str] = "writer"
    endings: ClassVar[tuple[str, ...]] = ()
    """The file suffixes that select this writer, in lower case and with their dot."""
    accepted_suffixes: ClassVar[tuple[str, ...]] = ()
    """Further suffixes that select it, only for a model whose own writer it is."""
    requires: ClassVar[tuple[Output, ...]] = ("spans",)
    """The parts of each `Result` that the pipeline must compute."""

    def configure_for_suffix(self, suffix: str) -> Self:
        """Return the writer to use for an output with this lower-case `suffix`."""
        return self

    def validate_sample(self, emission: Any, record: Record) -> None:
        """Raise SeqlabelError if a `record` sampled from `emission` does not suit this writer's suffix."""
        return

    @abstractmethod
    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        """Write all `results` to `stream`, and leave it open. Each yields records with their spans."""


def _find_writer_name(path: str | PathLike[str], suffix: str) -> str:
    """Other packages' writers take precedence. None is imported after the first that matches."""
    suffixes: list[str] = []
    entries = get_registry().list_entries("writer")
    for entry in sorted(entries, key=lambda each: each.package == "seqlabel"):
        with suppress(SeqlabelError):  # a writer that fails to import has no suffixes
            suffixes += entry.load().endings
        if suffix in suffixes:
            return entry.name
    raise SeqlabelError(
        f"{path}: no format has the suffix {suffix}; give --format, "
        f"or use one of {format_truncated_list(suffixes, 30)}"
    )


def create_writer(
    path: str | PathLike[str], default: Spec | None, writer: Spec | None = None
) -> Writer:
    """Return the `writer` that is named, or else the one for the suffix of `path`, or else `default`."""
    registry = get_registry()
    spec = merge_specs({}, writer)
    suffix = get_uncompressed_name(path).suffix.lower()
    default_spec = merge_specs(default or _DEFAULT_WRITER)
    default_class = registry.find_entry("writer", default_spec.get("kind", _DEFAULT_WRITER)).load()
    if "kind" not in spec and suffix not in (*_NEUTRAL_SUFFIXES, *default_class.accepted_suffixes):
        spec["kind"] = _find_writer_name(path, suffix)
    plugin: Writer = registry.create_plugin("writer", merge_specs(default_spec, spec))
    return plugin.configure_for_suffix(suffix)
