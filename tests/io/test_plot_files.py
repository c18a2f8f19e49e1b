"""Plot output."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import HUMAN, ROOT, write_file
from support.island_files import (
    create_inputs,
)


@pytest.fixture(autouse=True)
def create_island_inputs(cli):
    create_inputs()


def test_plots_keep_names_as_text(cli, human):
    write_file("in.fa", f">$\\bad<&$\n{human}\n>other\nACGT\n")
    cli("plot -m cpg in.fa --region $\\bad<&$:40000-50000 -o region.svg")
    assert ElementTree.parse("region.svg").getroot().tag.endswith("svg")
    assert "several records" in cli("plot -m cpg in.fa -o region.png", status=1)
    cli("plot -m cpg-ucsc -o rule.png --reference", ROOT / "examples/human.islands.bed", HUMAN)
    cli("plot -m cpg -o curve.png")
    assert Path("curve.png").read_bytes()[1:4] == Path("rule.png").read_bytes()[1:4] == b"PNG"
    assert "no training curve" in cli("plot -m cpg-durbin -o curve.png", status=1)


def test_plot_has_no_values_in_a_gap(cli, monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    write_file("in.fa", f">a\n{'GCN' * 1000}{'N' * 1000}{'GC' * 1500}\n")
    cli("plot -m gc.toml in.fa -o out.png")
    _, posterior_axes, gc_axes = figures[0].axes
    positions, fractions = gc_axes.lines[0].get_data()
    in_gap = (positions >= 2999) & (positions < 4000)
    assert np.isnan(fractions[in_gap]).all()
    np.testing.assert_array_equal(fractions[~in_gap], 1)
    posteriors, edges, _ = posterior_axes.patches[0].get_data()
    in_gap = (edges[:-1] >= 2999) & (edges[1:] <= 4000)
    assert np.isnan(posteriors[in_gap]).all()
    assert posteriors[~in_gap].min() > 0.9
