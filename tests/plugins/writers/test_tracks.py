"""bedGraph and bigWig output."""

from pathlib import Path

import numpy as np
import pyBigWig
import pytest
from support import parse_rows, write_file
from support.island_files import (
    create_inputs,
)

import seqlabel


@pytest.fixture(autouse=True)
def create_island_inputs(cli):
    create_inputs()


def test_tracks_match_the_posteriors(cli, human):
    letters = human[40_000:45_000]
    write_file("in.fa", f">z\n{letters}{'N' * 20}{letters}\n>empty\n>a\n{letters}\n")
    posterior = seqlabel.load("cpg-durbin").posterior(letters)[:, 1]
    expected = {"z": np.concatenate([posterior, np.full(20, np.nan), posterior]), "a": posterior}
    with seqlabel.settings(block=1024):
        cli("label -m cpg-durbin in.fa -o out.bw")
        lines = parse_rows(cli("label -m cpg-durbin in.fa --format bedgraph"))
    for name, values in expected.items():
        bedgraph_values = np.full(len(values), np.nan)
        for _, start, end, value in (line for line in lines if line[0] == name):
            bedgraph_values[int(start) : int(end)] = float(value)
        np.testing.assert_allclose(bedgraph_values, values, atol=5.01e-4)
        np.testing.assert_allclose(
            pyBigWig.open("out.bw").values(name, 0, len(values)), values, atol=5.01e-4
        )


def test_bigwig_rejects_more_records_than_its_index_holds(cli):
    write_file("many.fa", "".join(f">r{index}\nAC\n" for index in range(66_000)))
    assert "65,535 records" in cli("label -m gc.toml many.fa -o out.bw", status=1)
    assert not Path("out.bw").exists()


def test_a_region_declares_the_full_record_length(cli):
    cli("label -m gc.toml g.fa --region chr1:101-500 -o out.bw")
    track = pyBigWig.open("out.bw")
    assert track.chroms() == {"chr1": 900}
    assert (track.intervals("chr1")[0][0], track.intervals("chr1")[-1][1]) == (100, 500)
    gff = cli("label -m gc.toml g.fa --region chr1:101-500 --format gff3")
    assert "##sequence-region chr1 1 900\n" in gff
