"""The results of label, score, sample, train, show and plot."""

import gzip
import json
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
from support import HUMAN, parse_rows, write_file
from support.commands import ISLAND, LABEL_COMMAND

import seqlabel


def test_commands_match_the_python_api(cli, human):
    expected = [
        [str(span.start), str(span.end), span.label]
        for span in seqlabel.load("cpg-durbin").label(human)
    ]
    assert [row[1:] for row in parse_rows(cli(LABEL_COMMAND, HUMAN))] == expected
    score = seqlabel.load("cpg-durbin").score(human)
    assert parse_rows(cli("score -m cpg-durbin", HUMAN))[1] == [
        "chr16_186963",
        "210155",
        str(score),
    ]


def test_output_coordinates_and_id_escaping(cli):
    write_file("in.fa", f">empty\n>gap\nNNNNNNNNNNNN\n>a:b;c=d%e|f x\n{ISLAND}\n>=1\n{ISLAND}")
    assert parse_rows(cli(LABEL_COMMAND, "in.fa"))[0] == ["a:b;c=d%e|f", "0", "300", "CpG_island"]
    cli(LABEL_COMMAND, "in.fa -o out.gff3.gz")
    first_row = parse_rows(gzip.decompress(Path("out.gff3.gz").read_bytes()).decode())[0]
    assert first_row[:5] == ["a:b%3Bc%3Dd%25e|f", "seqlabel", "CpG_island", "1", "300"]
    assert seqlabel.read_labels("out.gff3.gz").spans["a:b;c=d%e|f"] == [
        seqlabel.Span(0, 300, "CpG_island")
    ]
    assert [row[0] for row in parse_rows(cli("score -m cpg-durbin in.fa"))][-1] == "'=1"


def test_gff3_escapes_labels_per_column(cli):
    seqlabel.load("cpg-durbin").replace(labels=["background", "a,b;5%"]).save("special.toml")
    write_file("in.fa", f">a\n{ISLAND}")
    (row,) = parse_rows(cli("label -m special.toml in.fa --format gff3"))
    assert (row[2], row[8]) == ("a,b;5%25", "ID=span1;Name=a%2Cb%3B5%25")


def test_output_symlink_is_preserved(cli):
    Path("link.bed").symlink_to(write_file("real.bed", "old"))
    cli(LABEL_COMMAND, HUMAN, "-o link.bed")
    assert Path("link.bed").is_symlink()
    assert Path("real.bed").read_text() == cli(LABEL_COMMAND, HUMAN, "-o /dev/stdout")


def test_known_and_forbidden_labels(cli):
    write_file("in.fa", f">a\n{ISLAND}\n")
    write_file("known.bed", "a\t900\t950\n")
    write_file("forbidden.bed", "a\t0\t100\tCpG_island\n")
    rows = parse_rows(cli(LABEL_COMMAND, "in.fa --known known.bed --forbidden forbidden.bed"))
    assert [row[1:3] for row in rows] == [["100", "300"], ["900", "950"]]


def test_sample_train_label_and_evaluate_recover_the_model(cli):
    cli("sample -m cpg-durbin --length 600000 --count 3 --seed 1 -o dna.fa --labels true.bed")
    write_file(
        "untrained.toml",
        'states = ["background", "CpG_island"]\nbackground = "background"\nemission = { kind = "dna", order = 1 }',
    )
    cli("train -m untrained.toml dna.fa --labels true.bed --trainer supervised -o new.npz")
    actual = seqlabel.load("new.npz").emission.probabilities
    expected = seqlabel.load("cpg-durbin").emission.probabilities
    np.testing.assert_allclose(actual, expected, atol=0.03)
    cli("label -m new.npz dna.fa -o predicted.gff3")
    metrics = json.loads(cli("evaluate predicted.gff3 true.bed --json"))
    assert metrics["CpG_island"]["position"]["f1"] > 0.9


def test_show_prints_states_and_graphviz(cli):
    lines = [line.split() for line in cli("show cpg-durbin").splitlines()]
    assert ["CpG_island", "CpG_island", "0.01", "1000"] in lines
    assert 's1 -> s0 [label="0.001"];' in cli("show cpg-durbin --graphviz")


def test_plots_and_graphviz_escape_names(cli):
    write_file("in.fa", f">$\\x$<&\n{ISLAND}")
    hmm = seqlabel.load("cpg-durbin").replace(states=['a"\\', "b&"], labels=["background", "_$x^$"])
    hmm.save("reference.toml")
    write_file("true.bed", "")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        cli("plot -m reference.toml in.fa --reference true.bed -o a.svg")
    texts = list(ElementTree.parse("a.svg").getroot().itertext())
    assert {"$\\x$<&", "_$x^$"} <= set(texts)
    assert texts.count("reference") == 2
    assert r's0 [label="a\"\\\nbackground"' in cli("show reference.toml --graphviz")
