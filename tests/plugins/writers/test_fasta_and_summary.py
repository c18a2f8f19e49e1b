"""FASTA and summary output."""

from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement
from support import HUMAN, parse_rows, write_file
from support.island_files import (
    SEQUENCE,
    create_inputs,
)

import seqlabel

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


@pytest.fixture(autouse=True)
def create_island_inputs(cli):
    create_inputs()


def save_single_label_model(label, symbols=None):
    if symbols:
        emission = seqlabel.Discrete(np.full((1, len(symbols)), 1 / len(symbols)), symbols)
    else:
        emission = seqlabel.DNA([[0.25] * 4])
    seqlabel.HMM([1], [[1]], emission, states=[label]).save("m.toml")


def read_fasta(path):
    return [(record.id, str(record.seq)) for record in SeqIO.parse(path, "fasta")]


def test_fasta_mask_and_summary_match_the_spans(cli, human):
    spans = seqlabel.load("cpg").label(human)
    cli("label -m cpg -o spans.fa", HUMAN)
    actual = [(entry.id, str(entry.seq)) for entry in SeqIO.parse("spans.fa", "fasta")]
    assert actual == [
        (f"chr16_186963:{span.start + 1}-{span.end}", human[span.start : span.end])
        for span in spans
    ]

    cli("label -m cpg --format masked -o masked.fa", HUMAN)
    masked = str(SeqIO.read("masked.fa", "fasta").seq)
    assert masked.upper() == human.upper()
    assert [position for position, base in enumerate(masked) if base.islower()] == [
        position for span in spans for position in range(span.start, span.end)
    ]

    covered = sum(span.end - span.start for span in spans)
    summary = parse_rows(cli("label -m cpg --format summary", HUMAN))[1]
    assert summary[:5] == ["chr16_186963", "210155", "CpG_island", str(len(spans)), str(covered)]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("gene", "phase", "protein"),
    [
        ("ATGCTAACTGACTAA", "0", "MLTD"),
        ("TGCTAACTGACTAA", "2", "LTD"),
        ("gctaactgactaa", "1", "LTD"),
        ("ATGCTAACTGACT", "0", "MLTD"),
        ("ATGNNNTGACCCTAA", "0", "MX*P"),
    ],
)
def test_faa_contains_translations(cli, strand, gene, phase, protein):
    save_single_label_model(f"CDS({strand})")
    write_file("in.fa", f">a\n{gene if strand == '+' else reverse_complement(gene)}\n")
    cli("label -m m.toml in.fa -o genes.faa")
    assert read_fasta("genes.faa") == [(f"a:1-{len(gene)}", protein)]
    assert parse_rows(cli("label -m m.toml in.fa --format gff3"))[0][7] == phase
    cli("label -m m.toml in.fa -o genes.fna")
    assert read_fasta("genes.fna")[0][1] == gene


def test_fasta_suffix_must_match_the_alphabet(cli):
    for options in "-o out.faa", "-o out.FAA.gz", "--format fasta -o out.faa":
        assert "only CDS(+) and CDS(-)" in cli("label -m gc.toml g.fa", options, status=1)
    assert "masked DNA" in cli("label -m gc.toml g.fa --format masked -o out.faa", status=1)
    assert "not for nucleotide" in cli("sample -m gc.toml --length 9 -o out.faa", status=1)
    save_single_label_model("helix", AMINO_ACIDS)
    write_file("protein.fa", ">p\nGATTACA\n")
    assert "protein cannot" in cli("label -m m.toml protein.fa -o out.fna", status=1)
    assert not list(Path().glob("out.*"))
    cli("label -m m.toml protein.fa -o out.faa")
    assert read_fasta("out.faa") == [("p:1-7", "GATTACA")]


def test_overlapping_spans_of_several_paths(cli):
    write_file("in.fa", f">a\n{SEQUENCE}{SEQUENCE}\n")
    arguments = "label -m gc.toml in.fa --decoder k-best --set decoder.k=5"
    intervals = [(int(row[1]), int(row[2])) for row in parse_rows(cli(arguments))]
    assert len(set(intervals)) < len(intervals)
    cli(arguments, "-o out.fa")
    assert len(dict(read_fasta("out.fa"))) == len(intervals)
    covered = {position for interval in intervals for position in range(*interval)}
    assert parse_rows(cli(arguments, "--format summary"))[1][4] == str(len(covered))
