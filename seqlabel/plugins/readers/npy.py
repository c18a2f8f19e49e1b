"""Arrays in NumPy's .npy format."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader, BytesIO
from tokenize import TokenError

import numpy as np

from seqlabel import Reader, Record, SeqlabelError


@dataclass(frozen=True)
class NpyReader(Reader):
    """numpy's .npy: one sequence, with a row for each position."""

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        return head.startswith(b"\x93NUMPY")

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        try:
            values = np.load(BytesIO(stream.read()), allow_pickle=False)
        except (ValueError, TypeError, EOFError, SyntaxError, TokenError, MemoryError) as error:
            raise SeqlabelError(f"this .npy file cannot be read: {error}") from error
        if values.ndim not in (1, 2):
            raise SeqlabelError(
                f"expected an array of one or two axes, not of shape {values.shape}"
            )
        if values.dtype.kind not in "biufUS":
            raise SeqlabelError(f"expected an array of real numbers or text, not of {values.dtype}")
        yield Record(name, values)
