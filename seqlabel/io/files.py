"""Opening files: inputs are decompressed, and outputs appear atomically or not at all."""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from secrets import token_hex
from typing import Any, BinaryIO, cast

from xopen import xopen

from seqlabel.errors import SeqlabelError, located
from seqlabel.io.bgzf import BgzfValidator
from seqlabel.runtime import get_settings
from seqlabel.threads import prefetch_items

COMPRESSION_SUFFIXES = ".gz", ".bz2", ".xz", ".zst"
STANDARD_STREAM = "-"
"""The path that denotes standard input or output."""

_BUFFER_SIZE = 1 << 16
_CHUNK_SIZE = 1 << 18
_PREFETCH_DEPTH = 12


def format_input_name(path: str | PathLike[str]) -> str:
    """Return the name of an input for a message."""
    return "standard input" if path == STANDARD_STREAM else str(path)


def get_uncompressed_name(path: str | PathLike[str]) -> Path:
    """Return the file's name without its directory and its compression suffix."""
    name = Path(Path(path).name)
    return name.with_suffix("") if name.suffix.lower() in COMPRESSION_SUFFIXES else name


def is_stream(path: str | PathLike[str]) -> bool:
    """Return whether `path` is a pipe, a device, or an alias of an open file such as /dev/stdout."""
    target = Path(path)
    is_alias = re.fullmatch(r"/dev/std(in|out|err)|/dev/fd/\d+|/proc/\w+/fd/\d+", str(target))
    return bool(path == STANDARD_STREAM or is_alias or target.is_fifo() or target.is_char_device())


class _MonitoredStream(io.RawIOBase):
    """Reports progress and validates BGZF. It has no name, so xopen detects compression by content."""

    def __init__(self, stream: Any, task: str) -> None:
        self._stream = stream
        self._task = task
        self._report_progress = get_settings().progress
        self._byte_count = 0
        self.size = os.fstat(stream.fileno()).st_size
        self.bgzf_validator = BgzfValidator()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._byte_count += count
        self.bgzf_validator.update(memoryview(buffer)[:count])
        self._report_progress(self._task, self._byte_count, self.size)
        return count


class _ChunkStream(io.RawIOBase):
    """A stream over an iterator of byte strings."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._remainder = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._remainder or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(chunk))
        buffer[:count] = chunk[:count]
        self._remainder = chunk[count:]
        return count


def _decompress_chunks(source: _MonitoredStream) -> Generator[bytes, None, None]:
    """Yield the decompressed bytes of `source`. Any decompressor's error becomes a SeqlabelError."""
    try:
        with xopen(io.BufferedReader(source, _BUFFER_SIZE), "rb", threads=0) as decompressed:
            yield from iter(partial(decompressed.read, _CHUNK_SIZE), b"")
    except EOFError as error:
        raise SeqlabelError("the compressed file is truncated") from error
    except Exception as error:
        raise SeqlabelError(f"the file is damaged or cannot be read: {error}") from error
    source.bgzf_validator.validate_end()


@contextmanager
def open_input(path: str | PathLike[str]) -> Iterator[Any]:
    """Yield a buffered binary stream of the decompressed file. Errors raised inside get its name."""
    name = format_input_name(path)
    with located(name), ExitStack() as stack:
        raw = (
            sys.stdin.buffer
            if path == STANDARD_STREAM
            else stack.enter_context(Path(path).open("rb"))
        )
        source = _MonitoredStream(raw, f"reading {Path(name).name}")
        chunks = stack.enter_context(closing(_decompress_chunks(source)))
        if source.size > _CHUNK_SIZE:  # never true of a pipe, on which a thread could block forever
            chunks = stack.enter_context(closing(prefetch_items(chunks, _PREFETCH_DEPTH)))
        yield io.BufferedReader(_ChunkStream(chunks), _BUFFER_SIZE)


@contextmanager
def open_output(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary stream whose bytes reach `path` only on success, compressed as its suffix says."""
    suffix = Path(path).suffix.lower()
    with (
        convert_write_errors(path),
        _open_spooled(path) if is_stream(path) else _open_atomic(Path(path)) as stream,
    ):
        if suffix in COMPRESSION_SUFFIXES:
            with xopen(stream, "wb", threads=0, format=suffix[1:]) as compressed:
                yield compressed
        else:
            yield stream


@contextmanager
def convert_write_errors(path: str | PathLike[str]) -> Iterator[None]:
    """Raise a SeqlabelError that names the output `path` for any OSError but a broken pipe."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if path == STANDARD_STREAM else path
        raise SeqlabelError(f"{name}: cannot write: {error.strerror or error}") from error


def resolve_output(path: Path) -> Path:
    """Return the file that writing to `path` replaces. A symbolic link is followed, and kept."""
    target = path.resolve()
    if target.is_dir():
        raise SeqlabelError(f"{path}: cannot write: it is a directory")
    return target


def make_temporary_path(target: Path) -> Path:
    """Return a random hidden path in the directory of `target`."""
    return target.with_name(f".{target.name[:100]}.{token_hex(4)}.partial")


@contextmanager
def _open_atomic(path: Path) -> Iterator[BinaryIO]:
    target = resolve_output(path)
    temporary_path = make_temporary_path(target)
    try:
        with temporary_path.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, temporary_path)
            yield stream
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def _open_spooled(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A pipe or a device cannot be replaced, so it receives all bytes at the end."""
    with tempfile.SpooledTemporaryFile(16 << 20) as spool, ExitStack() as stack:
        yield cast(BinaryIO, spool)
        spool.seek(0)
        if sys.stdout:
            sys.stdout.flush()
        elif path == STANDARD_STREAM:
            raise OSError("it is closed")
        target = (
            sys.stdout.buffer
            if path == STANDARD_STREAM
            else stack.enter_context(Path(path).open("ab"))
        )
        shutil.copyfileobj(spool, target)
        target.flush()
