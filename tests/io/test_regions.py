"""Selection of records and regions."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from support import parse_rows, write_file
from support.island_files import (
    SEQUENCE,
    create_inputs,
)

import seqlabel


@pytest.fixture(autouse=True)
def create_island_inputs(cli):
    create_inputs()


def test_record_and_region_options_select_input(cli, human):
    write_file("in.fa", f">a\n{human}\n>b:1\n{human}\n")
    all_rows = parse_rows(cli("label -m cpg in.fa"))
    assert parse_rows(cli("label -m cpg in.fa --record b:1")) == [
        row for row in all_rows if row[0] == "b:1"
    ]
    expected = [row for row in all_rows if row[0] == "b:1" and 40_000 < int(row[1]) < 45_000]
    assert parse_rows(cli("label -m cpg in.fa --region b:1:40,001-45,000")) == expected != []
    assert "unknown record 'chra'" in cli("label -m cpg in.fa --region chra:1-5", status=1)
    assert "before the region" in cli("label -m cpg in.fa --region a:999999-1000000", status=1)


@pytest.mark.parametrize("name", ["chr1:1-900", "chr1:0-900", "x:9-1"])
def test_region_can_be_a_record_id(cli, name):
    write_file("in.fa", f">other\n{SEQUENCE}\n>{name}\n{SEQUENCE}\n")
    assert parse_rows(cli("label -m gc.toml in.fa --region", name)) == [
        [name, "300", "600", "island"]
    ]


@pytest.mark.parametrize("ids", [("a", "a:1-400"), ("a:1-400", "a")])
def test_ambiguous_region_is_rejected(cli, ids):
    write_file("in.fa", "".join(f">{name}\n{SEQUENCE}\n" for name in ids))
    assert "ambiguous" in cli("label -m gc.toml in.fa --region a:1-400", status=1)
    assert parse_rows(cli("label -m gc.toml in.fa --region a:1..400")) == [
        ["a", "300", "400", "island"]
    ]
    assert parse_rows(cli("label -m gc.toml in.fa --region a:1-400:1-900"))[0][:3] == [
        "a:1-400",
        "300",
        "600",
    ]


@pytest.mark.parametrize("command", ["label", "score"])
def test_record_and_region_must_agree(cli, command):
    write_file("in.fa", f">a\n{SEQUENCE}\n>b\n{SEQUENCE}\n")
    arguments = f"{command} -m gc.toml in.fa --region a:1-400"
    assert "only one of" in cli(arguments, "--record b", status=2)
    assert cli(arguments, "--record a") == cli(arguments)


def test_training_within_regions_on_both_strands(cli):
    write_file("in.fa", ">a\nTTTTTAACTTTTT\n")
    write_file("labels.bed", "a\t5\t7\tx\t0\t+\n")
    write_file("m.toml", 'states = ["-", "x(+)", "x(-)"]\nbackground = "-"\nemission = "dna"')
    options = "--within labels.bed --flank 1 --both-strands --trainer supervised --pseudocount 0"
    cli("train -m m.toml in.fa --labels labels.bed -o new.toml", options)
    actual = seqlabel.load("new.toml").emission.probabilities[:, 0]
    np.testing.assert_allclose(actual, [[0.25] * 4, [1, 0, 0, 0], [0, 0, 0, 1]], atol=1e-20)
    write_file("in.fa", ">a\nCTTC\n")
    assert cli("label -m new.toml in.fa --format fasta").split()[1:] == [
        "x(-)",
        reverse_complement("TT"),
    ]
