"""NCBI's genetic codes, as arrays indexed by codon."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from seqlabel import SeqlabelError
from seqlabel.toolkit import Booleans, kernel

CODONS = list(map("".join, product("ACGT", repeat=3)))
"""A codon's index is 16 * first + 4 * second + third, with A, C, G and T as 0 to 3."""
CODON_BASES = np.array(list(product(range(4), repeat=3)))
"""Shape (64, 3)."""
AMBIGUOUS_BASE = 4
BASE_INDICES = np.full(256, AMBIGUOUS_BASE, np.uint8)
"""Each ASCII code's base."""
BASE_INDICES[list(b"ACGTUacgtu")] = [0, 1, 2, 3, 3] * 2


class GeneticCode(NamedTuple):
    """One translation table. Each member has 64 entries."""

    amino_acids: bytes
    """With `*` for a stop codon."""
    is_start: Booleans
    """True for those of ATG, GTG and TTG that the table allows. Other starts are very rare."""
    is_stop: Booleans


@cache
def load_genetic_code(number: int) -> GeneticCode:
    """Return the translation table with this NCBI `number`."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    if number not in tables:
        raise SeqlabelError(
            f"genetic_code is {number!r}; expected one of {', '.join(map(str, tables))}"
        )
    table = tables[number]
    return GeneticCode(
        "".join(table.forward_table.get(codon, "*") for codon in CODONS).encode(),
        np.isin(CODONS, list({"ATG", "GTG", "TTG"}.intersection(table.start_codons))),
        np.isin(CODONS, table.stop_codons),
    )


@kernel
def _translate_codons(bases: bytes, amino_acids: bytes, protein: bytearray) -> bool:
    """Fill `protein`, and return whether all the bases were unambiguous."""
    union = 0
    for index in range(len(protein)):
        codon = 0
        for offset in range(3):
            base = int(BASE_INDICES[bases[np.uint64(3 * index + offset)]])
            union |= base
            codon = 4 * codon + (base & 3)
        protein[index] = amino_acids[codon]
    return union < AMBIGUOUS_BASE


def translate_bases(bases: bytes, genetic_code: int) -> bytes:
    """Return an amino acid, or `*`, for each whole codon of the IUPAC letters `bases`."""
    protein = bytearray(len(bases) // 3)
    if _translate_codons(bases, load_genetic_code(genetic_code).amino_acids, protein):
        return bytes(protein)
    from Bio.Data.CodonTable import TranslationError
    from Bio.Seq import translate

    try:
        letters = bases[: 3 * len(protein)].decode("ascii", "replace").upper().replace("U", "T")
        return str(translate(letters, genetic_code)).encode()
    except TranslationError as error:
        raise SeqlabelError(str(error)) from error
