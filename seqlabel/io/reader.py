"""The contract of a reader, and how one is chosen for a file.

A new format is a subclass of `Reader`, which a plugin returns from the hook `seqlabel_readers`. The
built-in ones are in `seqlabel.plugins.readers`, and are registered in `seqlabel.plugins`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from inspect import signature
from io import BufferedReader
from os import PathLike, fsencode
from typing import ClassVar

from seqlabel.data.record import Record
from seqlabel.errors import SeqlabelError
from seqlabel.io.files import STANDARD_STREAM, format_input_name, get_uncompressed_name, open_input
from seqlabel.io.tables import has_control_characters
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import Spec, merge_specs

_HEAD_SIZE = 1 << 16


class Reader(ABC):
    """Reads sequences. Write one as a dataclass of its options."""

    plugin_kind: ClassVar[str] = "reader"

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Return whether a file that begins with `head`, up to 64 kB, is in this format.

        The first reader that accepts a file reads it. The built-in readers are asked first, then
        those of other packages by package name, and then those registered at run time.
        """
        return False

    @abstractmethod
    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        """Yield the records of a file, and raise SeqlabelError if it is invalid.

        Args:
            stream: The decompressed bytes.
            name: The id for a record to which the file gives none.
        """

    def read_examples(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        """Yield the records as `read` does, with any labels that the file holds, for training."""
        return self.read(stream, name)

    def format(self, record: Record, first: bool) -> bytes:
        """Return `record` in this format, for `seqlabel sample`. `first` is true for a file's first."""
        raise SeqlabelError(f"the {type(self).__name__} reader cannot write samples")


def detect_format(plugin_kind: str, stream: BufferedReader) -> str | None:
    """Return the name of the first plugin of `plugin_kind` that recognizes the start of `stream`."""
    head = stream.peek(_HEAD_SIZE).removeprefix(b"\xef\xbb\xbf")
    return next(
        (name for name, plugin in get_registry().load_all(plugin_kind) if plugin.recognises(head)),
        None,
    )


def _choose_reader(stream: BufferedReader, option_names: Iterable[str], default: str) -> str:
    """Return the reader that recognizes the content, unless only `default` has the given options."""

    def has_options(name: str) -> bool:
        return set(option_names) <= set(
            signature(get_registry().find_entry("reader", name).load()).parameters
        )

    detected = detect_format("reader", stream) or default
    return default if not has_options(detected) and has_options(default) else detected


def get_default_id(path: str | PathLike[str]) -> str:
    """Return the id of a sequence that its file does not name: the file's stem, without spaces."""
    stem = fsencode(get_uncompressed_name(path).stem).decode(errors="replace")
    return "sequence" if path == STANDARD_STREAM else "_".join(stem.split())


def read_records(
    path: str | PathLike[str], spec: Spec, default_reader: str, examples: bool
) -> Iterator[Record]:
    """Yield the records of a file.

    Args:
        path: The file, which may be compressed, or - for standard input.
        spec: The reader's options. Without a name under `kind`, the content selects the reader.
        default_reader: The reader for content that none recognizes.
        examples: Whether to read the file's own labels too.
    """
    source = format_input_name(path)

    def set_source(record: Record) -> Record:
        if has_control_characters(record.id):
            raise SeqlabelError(f"the id {record.id[:80]!r} holds a control character")
        record.source = source
        return record

    with open_input(path) as stream:
        options = merge_specs(spec)
        if "kind" not in options:
            options["kind"] = _choose_reader(stream, options, default_reader)
        reader: Reader = get_registry().create_plugin("reader", options)
        read = reader.read_examples if examples else reader.read
        yield from map(set_source, read(stream, get_default_id(path)))
