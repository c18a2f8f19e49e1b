"""What all emissions over DNA share: valid letters, assembly gaps and lower-case masking."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from seqlabel import Block, Emission, ObservationError
from seqlabel.plugins.dna.emission_kernels import find_gaps, find_invalid_letter, mask_lowercase

MIN_GAP_LENGTH = 10
"""A run of at least this many N is an assembly gap."""


@dataclass(frozen=True, eq=False)
class NucleotideEmission(Emission):
    """A base for emissions whose observations are the ASCII codes of IUPAC letters."""

    mask_lowercase: bool = field(default=False, kw_only=True, metadata={"transient": True})
    """Whether lowercase letters are read as N. They never form a gap."""

    runtime_options: ClassVar[tuple[str, ...]] = ("mask_lowercase",)

    @property
    def default_reader(self) -> str:
        """The name of the default reader."""
        return "fasta"

    def encode(self, sequence: Any) -> NDArray[np.uint8]:
        """Return the validated ASCII codes of `sequence`. Bytes are not copied."""
        if isinstance(sequence, list | tuple):
            sequence = "".join(map(str, sequence))
        if isinstance(sequence, str):
            sequence = sequence.encode("ascii", "replace")
        elif not hasattr(sequence, "isupper"):
            raise ObservationError(0, f"expected DNA letters, not {type(sequence).__name__}")
        elif not isinstance(sequence, bytes | bytearray):  # Biopython's Seq
            sequence = bytes(sequence)
        letters = np.frombuffer(memoryview(sequence).toreadonly(), np.uint8)
        position = find_invalid_letter(letters)
        if position >= 0:
            letter = chr(letters[position])
            hint = ""
            if letter.upper() in "EFILPQ":
                hint = "; is this protein?"
            elif letter == ">":
                hint = "; were two files joined without a newline?"
            raise ObservationError(position, f"{letter!a} is not a DNA letter{hint}")
        return letters

    def decode(self, observations: NDArray[Any]) -> str:
        """Return the ASCII codes in `observations` as a string."""
        return observations.tobytes().decode()

    def find_gaps(self, block: Block) -> NDArray[np.int64]:
        """Return the start and end of each assembly gap, in shape (gaps, 2)."""
        gaps = np.empty((4096, 2), np.int64)
        while (
            gap_count := find_gaps(block.observations, block.bounds, MIN_GAP_LENGTH, gaps)
        ) > len(gaps):
            gaps = np.empty((gap_count, 2), np.int64)
        return gaps[:gap_count]

    def preprocess(self, observations: NDArray[Any]) -> NDArray[Any]:
        """Return `observations` with N in place of each lowercase letter, if `mask_lowercase` is set."""
        if not self.mask_lowercase:
            return observations
        masked = np.empty_like(observations)
        mask_lowercase(observations, masked)
        return masked
