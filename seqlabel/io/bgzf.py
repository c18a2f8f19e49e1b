"""Detect a BGZF file that is truncated at a block boundary, which is still valid gzip."""

import re

from seqlabel.errors import SeqlabelError

_GZIP_MAGIC = b"\x1f\x8b"
# A gzip header with the extra subfield BC, whose payload is the block's size minus 1.
_BLOCK_HEADER = re.compile(rb"\x1f\x8b\x08\x04.{8,72}?BC\x02\x00(..)", re.DOTALL)
_MAX_HEADER_SIZE = 82
_EOF_MARKER_SIZE = 28


class BgzfValidator:
    """Check that each run of BGZF blocks ends in the end-of-file marker.

    Blocks are found by their headers in the compressed bytes. This needs no seeking, so it works on
    a pipe, and on BGZF that is concatenated with ordinary gzip members.
    """

    def __init__(self) -> None:
        self._magic = b""
        self._tail = b""
        self._byte_count = 0
        self._block_end = 0
        self._expects_block = False
        self._has_unterminated_run = False

    def update(self, data: bytes | memoryview) -> None:
        """Scan `data`, the next bytes of the file as it is stored."""
        self._magic += data[: len(_GZIP_MAGIC) - len(self._magic)]
        if not _GZIP_MAGIC.startswith(self._magic):
            return
        window = self._tail + data
        window_offset = self._byte_count - len(self._tail)
        for header in _BLOCK_HEADER.finditer(window):
            block_start = window_offset + header.start()
            if block_start < self._block_end:
                continue
            if self._expects_block and block_start > self._block_end:
                self._has_unterminated_run = True
            block_size = int.from_bytes(header[1], "little") + 1
            self._block_end = block_start + block_size
            self._expects_block = block_size != _EOF_MARKER_SIZE
        self._byte_count += len(data)
        self._tail = window[-_MAX_HEADER_SIZE:]

    def validate_end(self) -> None:
        """Raise `SeqlabelError` if a marker is missing. Call this after the last `update`."""
        if self._expects_block or self._has_unterminated_run:
            raise SeqlabelError("the BGZF file is truncated: its end-of-file marker is missing")
