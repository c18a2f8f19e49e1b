"""Simulated prokaryotic genomes, whose true genes are known."""

from functools import cache

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import reverse_complement

from support import ROOT

LAMBDA = ROOT / "examples" / "lambda.fa.gz"
_AMINO_ACID_PERCENTAGES = dict(
    zip(
        "ALGVEISKRDTPNFQYMHWC",
        [9, 10, 7, 7, 6, 6, 6, 5, 5, 5, 5, 4, 4, 4, 4, 3, 2, 2, 2, 1],
        strict=True,
    )
)


@cache
def simulate_genome(seed, gc=0.5, genetic_code=11, gene_count=200):
    """Return letters, and (start, end, strand) for each gene. The seed sets the codon usage."""
    random = np.random.default_rng(seed)
    table = unambiguous_dna_by_id[genetic_code]
    codons, amino_acids = map(np.array, zip(*sorted(table.forward_table.items()), strict=True))
    base_probabilities = dict(zip("ACGT", np.array([1 - gc, gc, gc, 1 - gc]) / 2, strict=True))
    usage = random.gamma(1.5, size=len(codons))
    usage *= [np.prod([base_probabilities[base] for base in codon]) for codon in codons]
    usage[codons == "TGA"] = usage.max()
    usage /= usage @ (amino_acids[:, None] == amino_acids)
    usage *= [_AMINO_ACID_PERCENTAGES[each] for each in amino_acids]

    def draw_bases(count):
        return "".join(random.choice(list("ACGT"), count, p=list(base_probabilities.values())))

    letters = ""
    genes = []
    for _ in range(gene_count):
        body = "".join(random.choice(codons, random.integers(100, 400), p=usage / usage.sum()))
        gene = random.choice(["ATG", "ATG", "ATG", "GTG"]) + body + random.choice(table.stop_codons)
        leader = draw_bases(random.integers(20, 80)) + "AGGAGG" + draw_bases(7)
        strand = "+-"[random.integers(2)]
        start = len(letters) + len(leader) * (strand == "+")
        letters += leader + gene if strand == "+" else reverse_complement(leader + gene)
        letters += draw_bases(30)
        genes.append((start, start + len(gene), strand))
    return letters, genes


def get_locations(spans):
    """Return (start, end, strand) for each span."""
    return [(span.start, span.end, span.strand) for span in spans]
