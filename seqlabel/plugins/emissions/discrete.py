"""The categorical emission over a fixed alphabet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import Block, Categorical, ObservationError, SeqlabelError
from seqlabel.toolkit import (
    Floats,
    Integers,
    distributions,
    draw_indices,
    expand_keyed_rows,
    located,
    propagate_distribution,
    unknown,
)

_MAX_SYMBOL_COUNT = 2**24


@dataclass(frozen=True, eq=False)
class Discrete(Categorical):
    """Each state emits one of a fixed set of symbols."""

    probabilities: Floats | Any = None
    """In shape (states, symbols). A row may be keyed by symbol."""
    symbols: int | str | list[str | int] | None = None
    """A list of names, a string of one-character names, or the number of symbols."""
    unknown: str | list[str] = ""
    """Additional symbols, such as X in a protein, that score 0 in every state and are not trained."""

    def __post_init__(self) -> None:
        if not isinstance(self.symbols, int | str | None):
            symbols = np.array(self.symbols, object).tolist()
            if isinstance(symbols, list):
                symbols = [
                    item.item() if isinstance(item, np.generic) else item for item in symbols
                ]
            object.__setattr__(self, "symbols", symbols)
        if len(set(self.names)) < len(self.names):
            duplicate = next(name for name in self.names if self.names.count(name) > 1)
            raise SeqlabelError(f"symbols: {duplicate!r} is a duplicate")
        if self.probabilities is not None:
            with located("probabilities"):
                rows = expand_keyed_rows(self.probabilities, self.names, "symbol")
                probabilities = distributions(rows, (len(rows), len(self.names)))
            object.__setattr__(self, "probabilities", probabilities)

    @cached_property
    def names(self) -> list[str]:
        """The name of each symbol, in the order of the columns of `probabilities`."""
        symbols = self.symbols
        if symbols is None:
            try:
                symbols = len(self.probabilities[0])
            except (TypeError, LookupError) as error:
                raise SeqlabelError(
                    "give symbols, or probabilities with one row per state"
                ) from error
        symbol_count = symbols if isinstance(symbols, int) else len(symbols)
        if not 1 <= symbol_count <= _MAX_SYMBOL_COUNT:
            raise SeqlabelError(
                f"symbols: expected 1 to {_MAX_SYMBOL_COUNT:,} symbols, not {symbol_count:,}"
            )
        return list(map(str, range(symbols) if isinstance(symbols, int) else symbols))

    @cached_property
    def _codes_by_name(self) -> dict[str, int]:
        """The code of each name. Case is ignored unless it distinguishes two symbols."""
        exact = dict.fromkeys(self.unknown, len(self.names))
        exact |= {name: code for code, name in enumerate(self.names)}
        conversions = str.lower, str.upper, str.title
        variants = {convert(name): code for convert in conversions for name, code in exact.items()}
        return variants | exact

    @cached_property
    def _character_codes(self) -> NDArray[np.signedinteger[Any]] | None:
        """The code of each code point, or -1. None unless every name is a single character."""
        if any(len(name) != 1 for name in self.names):
            return None
        codes = {ord(name): code for name, code in self._codes_by_name.items() if len(name) == 1}
        # The last entry stays -1, for clipped code points.
        lookup = np.full(max(255, *codes) + 2, -1, np.min_scalar_type(-len(self.names) - 1))
        lookup[list(codes)] = list(codes.values())
        return lookup

    @cached_property
    def _has_integer_symbols(self) -> bool:
        """Whether the symbols are themselves integers, such as the faces of a die."""
        return isinstance(self.symbols, list) and all(
            isinstance(item, int) for item in self.symbols
        )

    @cached_property
    def _has_ambiguous_digits(self) -> bool:
        """Whether the symbols are strings of digits that differ from their own indices."""
        if not isinstance(self.symbols, str | list) or not all(map(str.isdigit, self.names)):
            return False
        return any(name != str(index) for index, name in enumerate(self.names))

    @property
    def default_reader(self) -> str:
        """The name of the default reader: fasta if every symbol is one letter."""
        is_alphabetic = self._character_codes is not None and "".join(self.names).isalpha()
        return "fasta" if is_alphabetic else "symbols"

    def encode(self, sequence: Any) -> NDArray[Any]:
        """Return the codes (positions,) of a string, bytes, or a sequence of names or indices."""
        if isinstance(sequence, str):
            if self._character_codes is None:
                return self._encode_names(sequence.split())
            return self._encode_characters(sequence)
        if hasattr(sequence, "isupper"):  # bytes, or Biopython's Seq
            text = sequence if isinstance(sequence, bytes | bytearray) else bytes(sequence)
            return self._encode_characters(text)
        try:
            values = np.asarray(sequence)
        except ValueError as error:
            raise ObservationError(0, "expected a sequence of symbols, not ragged rows") from error
        if values.ndim != 1 and values.shape[1:] != (1,):
            raise ObservationError(0, f"expected a sequence of symbols, not shape {values.shape}")
        if hasattr(sequence, "filled") and np.ma.is_masked(sequence):
            position = int(sequence.mask.argmax())
            raise ObservationError(position, "the value is masked; use an `unknown` symbol")
        return self._encode_array(values.ravel())

    def _encode_array(self, values: NDArray[Any]) -> NDArray[Any]:
        if values.dtype.kind in "fb":
            is_invalid = ~(abs(values) < 2**31) | (values != values.round())
            if is_invalid.any():
                position = int(is_invalid.argmax())
                raise ObservationError(position, f"{values[position]} is not a symbol index")
            values = values.astype(np.int32)
        if values.dtype.kind in "iu" and not self._has_integer_symbols:
            if self._has_ambiguous_digits and len(values):
                raise ObservationError(
                    0,
                    "an integer could be a symbol's index or its name; "
                    "pass strings, or list the model's symbols as integers",
                )
            return values if values.dtype.isnative else values.astype(np.int64)
        return self._encode_names(list(map(str, values.tolist())))

    def _encode_characters(self, text: str | bytes | bytearray) -> NDArray[Any]:
        if self._character_codes is None:
            raise ObservationError(0, "got characters, but the model has multi-character symbols")
        if isinstance(text, str):
            code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
            codes = self._character_codes.take(code_points, mode="clip")
        else:
            codes = self._character_codes[np.frombuffer(text, np.uint8)]
        if len(codes) and codes.min() < 0:
            position = int(codes.argmin())
            character = text[position]
            name = character if isinstance(character, str) else chr(character)
            raise self._make_unknown_symbol_error(position, name)
        return np.asarray(codes)

    def _encode_names(self, names: Sequence[str]) -> NDArray[Any]:
        try:
            return np.fromiter(map(self._codes_by_name.__getitem__, names), np.int32, len(names))
        except KeyError as error:
            name = error.args[0]
            raise self._make_unknown_symbol_error(names.index(name), name) from error

    def _make_unknown_symbol_error(self, position: int, name: str) -> ObservationError:
        return ObservationError(position, str(unknown("symbol", name[:40], self.names)))

    def decode(self, observations: NDArray[Any]) -> Any:
        """Return the codes `observations` as a string or a list of symbols, if these have names."""
        if not isinstance(self.symbols, str | list):
            return observations
        symbols = np.array(list(self.symbols), object)[observations].tolist()
        return "".join(symbols) if self.default_reader == "fasta" else symbols

    @cached_property
    def _score_table(self) -> Floats:
        with np.errstate(divide="ignore"):
            table = np.log(self.probabilities.T, order="C")
        return np.vstack([table, np.zeros(table.shape[1])]) if self.unknown else table

    def extract_counts(self, statistics: Floats) -> Floats:
        """Return `statistics` (states, codes) without the column of the unknown symbols."""
        return statistics[:, : len(self.names)]

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the log probabilities (codes, states) and the code of each position in `block`."""
        return self._score_table, block.values

    def initialised(
        self, states: int, observations: NDArray[Any], random: np.random.Generator | None
    ) -> Self:
        """Return a copy with the smoothed frequencies of `observations`, perturbed by `random`."""
        symbol_count = len(self.names)
        codes = observations.astype(int).clip(0, symbol_count)
        frequencies = np.bincount(codes, minlength=symbol_count)[:symbol_count]
        return self.with_weights(np.tile(frequencies + 1.0, (states, 1)), random)

    def sample(self, path: Integers, random: np.random.Generator) -> NDArray[Any]:
        """Return the code of a sampled symbol for each state of `path`."""
        return draw_indices(self.probabilities.cumsum(1), path, random.random(len(path)))

    def predict(
        self, states: Floats, transitions: Floats, skip: int, history: NDArray[Any]
    ) -> Floats:
        """Return the symbol distribution `skip` positions after the next, in shape (symbols,)."""
        return np.asarray(propagate_distribution(states, transitions, skip) @ self.probabilities)
