"""BED and GFF3 output."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyBigWig
import pytest
from Bio.Seq import reverse_complement
from support import parse_rows, write_file
from support.island_files import (
    MEASURE_PLUGIN,
    SEQUENCE,
    add_measure,
    create_inputs,
    save_island_model,
)
from support.reading import read_spans

import seqlabel


@pytest.fixture(autouse=True)
def create_island_inputs(cli):
    create_inputs()


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("gene", "phase"),
    [
        ("ATGCTAACTGACTAA", "0"),
        ("TGCTAACTGACTAA", "2"),
        ("GCTAACTGACTAA", "1"),
        ("ATGCTAACTGACT", "0"),
        ("CCCCCCCTAG", "1"),
    ],
)
def test_gff3_phase_of_a_truncated_gene(cli, strand, gene, phase):
    emission = seqlabel.DNA(probabilities=np.full((1, 1, 4), 0.25))
    seqlabel.HMM([1], [[1]], emission, states=[f"CDS({strand})"]).save("m.toml")
    write_file("in.fa", f">a\n{gene if strand == '+' else reverse_complement(gene)}\n")
    [row] = parse_rows(cli("label -m m.toml in.fa --format gff3"))
    assert row[6:8] == [strand, phase]


@pytest.mark.parametrize("name", ["#1", "track"])
@pytest.mark.parametrize("format_name", ["bed", "bedgraph"])
def test_id_that_starts_a_comment_is_rejected(cli, name, format_name):
    write_file("in.fa", f">{name}\n{'CG' * 150}\n")
    assert "would start a comment" in cli(
        "label -m cpg-durbin in.fa --format", format_name, status=1
    )


def test_quoted_id_is_kept_in_gff3_and_rejected_in_bed(cli):
    write_file("in.fa", f'>"a"\n{"CG" * 150}\n')
    assert "without its quotes" in cli("label -m cpg-durbin in.fa", status=1)
    assert list(read_spans(cli("label -m cpg-durbin in.fa --format gff3"))) == ['"a"']


@pytest.mark.parametrize("output", ["out.bed", "out.bedgraph", "out.bw"])
def test_chromosome_names_are_validated(cli, output):
    for name in "x" * 256, "é":
        write_file("in.fa", f">{name}\n{SEQUENCE}\n")
        assert "1 to 255 printable ASCII" in cli("label -m gc.toml in.fa -o", output, status=1)
    write_file("in.fa", f">NC_000913.3\n{SEQUENCE}\n>gi|1|ref\n{SEQUENCE}\n")
    cli("label -m gc.toml in.fa -o", output)
    if output == "out.bw":
        names = pyBigWig.open(output).chroms()
    else:
        names = [row[0] for row in parse_rows(Path(output).read_text())]
    assert set(names) == {"NC_000913.3", "gi|1|ref"}


@pytest.mark.parametrize("label", ["x" * 256, "île"])
def test_invalid_bed_names_are_rejected(cli, label):
    save_island_model("m.toml", label)
    assert "not a valid BED name" in cli("label -m m.toml g.fa", status=1)


@pytest.mark.parametrize("output", ["out.bed", "out.gff3"])
def test_text_without_ids_cannot_be_written_as_intervals(cli, output):
    write_file("in.txt", "我们在北京\n")
    assert " id" in cli("label -m zh-words in.txt -o", output, status=1)


def test_reserved_gff3_attribute_names_are_rejected(cli):
    write_file("plugin.py", MEASURE_PLUGIN.format(header="FACTOR = 1", name="ID"))
    add_measure("ID")
    message = cli("label -m gc.toml g.fa --plugin plugin.py --format gff3", status=1)
    assert "'ID' cannot name a GFF3 attribute" in message


@pytest.mark.skipif(not shutil.which("gt"), reason="requires GenomeTools")
def test_gff3_passes_the_validator(cli):
    save_island_model("m.toml", "a b;c=é%")
    write_file("in.fa", "".join(f">{name}\n{SEQUENCE}\n" for name in ("gi|1|ref", "#é;%", ">x")))
    cli("label -m m.toml in.fa --decoder k-best --confidence -o out.gff3")
    process = subprocess.run(["gt", "gff3validator", "out.gff3"], capture_output=True, check=False)
    assert process.returncode == 0, process.stderr
