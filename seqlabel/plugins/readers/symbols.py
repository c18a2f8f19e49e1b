"""Sequences of symbols in plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain, groupby, starmap

from seqlabel import Reader, Record, SeqlabelError
from seqlabel.toolkit import read_lines

_SYMBOL = re.compile(r"[^\s,;]+")
_QUOTED_SYMBOL = re.compile(r'^"(.+)"$')
_EMPTY_CELL = re.compile(r"[,;] *[,;]")


@dataclass(frozen=True)
class SymbolReader(Reader):
    """A sequence on each line; or one symbol on each line and a blank line between sequences."""

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        sequences = _split_sequences(starmap(_parse_symbols, read_lines(stream)))
        first = next(sequences, None)
        second = next(sequences, None)
        if first is None:
            raise SeqlabelError("the file holds no sequence")
        if second is None:
            yield Record(name, first)
            return
        for number, symbols in enumerate(chain([first, second], sequences), 1):
            yield Record(f"{name}_{number}", symbols)

    def format(self, record: Record, first: bool) -> bytes:
        symbols = record.sequence
        symbol_list = symbols.tolist() if hasattr(symbols, "tolist") else symbols
        return " ".join(map(str, symbol_list)).encode() + (
            b"\n\n" if len(symbol_list) == 1 else b"\n"
        )


def _split_sequences(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """Yield each non-empty row or, if no row has several symbols, each block of such rows."""
    column = []
    for row in rows:
        column.append(row)
        if len(row) > 1:
            yield from filter(None, chain(column, rows))
            return
    blocks = [
        list(chain.from_iterable(block))
        for is_non_empty, block in groupby(column, bool)
        if is_non_empty
    ]
    if len(blocks) > 2 and all(len(block) == 1 for block in blocks):
        raise SeqlabelError(
            "a blank line follows every symbol, which makes each a sequence; delete the blank lines"
        )
    yield from blocks


def _parse_symbols(line_number: int, line: str) -> list[str]:
    if _EMPTY_CELL.search(line.strip(",; \t")):
        raise SeqlabelError(f"line {line_number}: a cell between two symbols is empty")
    symbols: list[str] = _SYMBOL.findall(line)
    return [_QUOTED_SYMBOL.sub(r"\1", symbol) for symbol in symbols] if '"' in line else symbols
