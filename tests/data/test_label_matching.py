"""Class names are never renamed, and record ids are always checked."""

import json
from pathlib import Path

import pytest
from support import parse_rows, write_file

MODEL = """
states = ["bg", "island"]
background = ["bg"]
start = [0.5, 0.5]
transitions = [[0.99, 0.01], [0.01, 0.99]]
[emission]
kind = "dna"
order = 0
probabilities = [[[0.4, 0.1, 0.1, 0.4]], [[0.1, 0.4, 0.4, 0.1]]]
"""

IDENTIFIERS = [
    [".", "."],
    ["CpG: 45", "CpG: 45", "CpG: 7"],
    ["b0001", "b0002"],
    ["ENSG00000141510", "ENSG00000012048.5", "ENSG00000141510"],
    ["NM_000546.6"],
    ["uc002yip.1", "uc002yiq.1"],
    ["run_peak_1", "run_peak_2"],
    [f"phagep{index:02}" for index in range(1, 61)],
]

CLASSES = [
    ["background"],
    ["non_island"],
    ["Island"],
    ["island_1", "island_2"],
    ["copies_1", "copies_3"],
    ["state_7"],
    ["1_TssA", "2_TssAFlnk"],
    ["PF00001", "PF00002"],
    ["bg0001", "bg0002"],
    ["b0001", "b0002", "b0001"],
    [f"E{index}" for index in range(1, 26)],
    ["AluY", *(f"L1PA{index}" for index in range(1, 200))],
]


@pytest.fixture
def sequence_files(cli):
    write_file("model.toml", MODEL)
    write_file("in.fa", f">chr1\n{'AT' * 1500}\n>chr2\n{'AT' * 1500}\n")


def write_bed(path, names):
    """Write a span of 5 positions for each name, at intervals of 10."""
    lines = (f"chr1\t{10 * i}\t{10 * i + 5}\t{name}\t0\t+\n" for i, name in enumerate(names))
    write_file(path, "".join(lines))


def write_gff(path, types):
    """Write the same intervals as `write_bed`."""
    lines = (f"chr1\t.\t{t}\t{10 * i + 1}\t{10 * i + 5}\t.\t+\t.\t.\n" for i, t in enumerate(types))
    write_file(path, "".join(lines))


def get_span_f1(cli, arguments):
    results = json.loads(cli("evaluate --json", arguments))
    return {label: result["span"]["f1"] for label, result in results.items()}


def test_shifted_numbered_labels_score_zero(cli):
    names = [f"E{index}" for index in range(1, 26)]
    write_bed("predicted.bed", names[1:] + names[:1])
    write_bed("reference.bed", names)
    assert get_span_f1(cli, "predicted.bed reference.bed") == dict.fromkeys(names, 0)


def test_distinct_labels_never_match(cli):
    write_file("predicted.bed", "a\t0\t10\tcopies_1\n")
    write_file("reference.bed", "a\t0\t10\tcopies_3\na\t20\t30\tcopies_4\n")
    rows = parse_rows(cli("evaluate predicted.bed reference.bed"))[1:]
    assert {row[-1] for row in rows} == {"0"}


@pytest.mark.usefixtures("sequence_files")
@pytest.mark.parametrize("names", CLASSES, ids=lambda names: names[0])
def test_class_names_need_the_label_option(cli, names):
    write_bed("known.bed", names)
    command = "label -m model.toml in.fa --known known.bed"
    message = cli(command, status=1)
    assert "unknown label" in message
    assert "--label" in message
    assert parse_rows(cli(command, "--label island"))[0][3] == "island"


@pytest.mark.usefixtures("sequence_files")
@pytest.mark.parametrize("names", IDENTIFIERS, ids=lambda names: names[0])
def test_identifiers_take_the_only_label(cli, names):
    write_bed("ids.bed", names)
    write_bed("islands.bed", ["island"] * len(names))
    command = "label -m model.toml in.fa --known"
    assert cli(command, "ids.bed") == cli(command, "islands.bed") != ""
    assert get_span_f1(cli, "ids.bed islands.bed") == {"island": 1}
    assert get_span_f1(cli, "islands.bed ids.bed") == {"island": 1}


@pytest.mark.usefixtures("sequence_files")
@pytest.mark.parametrize("types", [["repeat"], ["island", "Island"], ["bg", "CpG"]])
def test_feature_types_are_not_renamed_or_mistaken(cli, types):
    write_gff("known.gff", types)
    assert "--label" in cli("label -m model.toml in.fa --known known.gff", status=1)


@pytest.mark.parametrize("files", ["symbols.bed genes.bed", "genes.bed symbols.bed"])
def test_label_option_resolves_either_side(cli, files):
    write_bed("symbols.bed", [f"thr{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXY"])
    write_bed("genes.bed", ["CDS"] * 25)
    assert "--label" in cli("evaluate", files, status=1)
    assert get_span_f1(cli, f"{files} --label CDS") == {"CDS": 1}
    assert get_span_f1(cli, f"{files} --label coding") == {"coding": 1}


@pytest.mark.parametrize("files", ["unnamed.bed types.gff", "types.gff unnamed.bed"])
def test_unnamed_spans_against_several_labels(cli, files):
    write_bed("unnamed.bed", ["."])
    write_gff("types.gff", ["CDS", "tRNA"])
    assert "--label" in cli("evaluate", files, status=1)
    assert "--label" in cli("evaluate", files, "--region chr1:1-6", status=1)
    assert get_span_f1(cli, f"{files} --label CDS") == {"CDS": 1, "tRNA": 0}
    assert get_span_f1(cli, f"{files} --feature-type CDS") == {"CDS": 1}


def test_unpredicted_feature_type_has_a_row(cli):
    write_bed("predicted.bed", ["CDS"])
    write_gff("reference.gff", ["CDS", "tRNA"])
    assert get_span_f1(cli, "predicted.bed reference.gff") == {"CDS": 1, "tRNA": 0}


def test_numbered_contigs_are_different_records(cli):
    write_file("predicted.bed", "contig.1\t0\t5\ncontig.2\t0\t5\n")
    write_file("reference.bed", "contig.1\t0\t5\ncontig.3\t0\t5\n")
    assert get_span_f1(cli, "predicted.bed reference.bed") == {"span": 0.5}


@pytest.mark.usefixtures("sequence_files")
@pytest.mark.parametrize(
    "command",
    [
        "train -m model.toml in.fa --labels good.bed --within bad.bed -o out.toml",
        "train -m model.toml in.fa --labels good.bed --labels bad.bed -o out.toml",
        "label -m model.toml in.fa --known bad.bed -o out.bed",
        "label -m model.toml in.fa --forbidden bad.bed -o out.bed",
        "plot -m model.toml in.fa --record chr1 --reference bad.bed -o out.svg",
        "evaluate good.bed bad.bed",
        "evaluate bad.bed good.bed",
    ],
)
def test_partial_id_mismatch_is_rejected(cli, command):
    write_file("good.bed", "chr1\t10\t20\nchr2\t10\t20\n")
    write_file("bad.bed", "1\t0\t50\nchr2\t0\t50\n")
    message = cli(command, status=1)
    assert "'1'" in message
    assert "'chr1'" in message
    assert not list(Path().glob("out.*"))
