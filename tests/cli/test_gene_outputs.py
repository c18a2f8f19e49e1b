"""Genes from the command line: several outputs that agree, fitting to each input, and evaluation."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from Bio import SeqIO
from support import parse_rows, write_file
from support.genomes import LAMBDA, simulate_genome

import seqlabel

OUTPUTS = "-o g.gff3 -o g.faa -o g.fna -o g.gbk -o g.bed"


def write_assembly():
    """Write circular records with a gene across the origin on each strand, and partial genes."""
    letters = next(seqlabel.read(LAMBDA)).sequence.decode()
    records = {
        "plus circular=true": letters[1500:] + letters[:1500],
        "minus [topology=circular]": letters[25_000:] + letters[:25_000],
        "contig;1": letters[1001:2000].lower() + "RN" + letters[2002:26_001],
        "short": "ACGT",
    }
    write_file("in.fa", "".join(f">{name}\n{each}\n" for name, each in records.items()))


@pytest.mark.parametrize("code", [11, 4, 25])
def test_all_outputs_describe_the_same_genes(cli, code):
    write_assembly()
    cli(f"label -m genes in.fa --genetic-code {code} {OUTPUTS}")
    proteins, genes = (SeqIO.to_dict(SeqIO.parse(name, "fasta")) for name in ("g.faa", "g.fna"))
    rows = [row for row in parse_rows(Path("g.gff3").read_text()) if row[2] == "CDS"]
    ids = [row[8].split(";")[0][3:].replace("%3B", ";") for row in rows]
    features = [(r, feature) for r in SeqIO.parse("g.gbk", "genbank") for feature in r.features]
    assert (
        ids == list(proteins) == list(genes) == [f.qualifiers["locus_tag"][0] for _, f in features]
    )
    wrapped_strands = [f.location.strand for _, f in features if len(f.location.parts) == 2]
    assert sorted(wrapped_strands) == [-1, 1] or code != 11
    assert len(parse_rows(Path("g.bed").read_text())) == len(ids) + len(wrapped_strands)
    assert sum("partial=true" in row[8] for row in rows) == 2
    for name, row, (record, feature) in zip(ids, rows, features, strict=True):
        assert feature.extract(record.seq) == genes[name].seq.upper()
        expected = str(genes[name].seq.translate(code)).removesuffix("*")
        if ("start_range" if row[6] == "+" else "end_range") not in row[8]:
            expected = "M" + expected[1:]
        assert proteins[name].seq == feature.qualifiers["translation"][0] == expected
        assert "*" not in expected


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
def test_genometools_accepts_the_gff3(cli):
    write_assembly()
    cli("label -m genes in.fa -o g.gff3")
    process = subprocess.run(["gt", "gff3validator", "g.gff3"], capture_output=True, check=False)
    assert process.stdout.strip() == b"input is valid GFF3", process.stderr


def test_each_file_is_fitted_separately(cli):
    for name, code in ("a", 4), ("b", 11):
        write_file(f"{name}.fa", f">{name}\n{simulate_genome(0, 0.3, code)[0]}\n")
    separate = [cli(f"label -m genes {name}.fa") for name in "ab"]
    assert cli("label -m genes a.fa b.fa") == "".join(separate)
    cli("train -m genes a.fa -o a.npz")
    assert not seqlabel.load("a.npz").fit_to_input
    assert cli("label -m a.npz a.fa") == separate[0]


def test_any_model_can_be_fitted_to_its_input(cli):
    write_file("m.toml", 'states = 2\nemission = "gaussian"\nfit_to_input = true\n')
    write_file(
        "x.txt", "".join(f"{level + index % 3}\n" for level in (0, 50) for index in range(40))
    )
    assert [row[1:3] for row in parse_rows(cli("label -m m.toml x.txt"))] == [
        ["0", "40"],
        ["40", "80"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [(">a\nACGT\n>b\nMKLEF\n", "is this protein"), (">é\n{}\n", "a GenBank id must be ASCII")],
)
def test_failure_leaves_every_output_untouched(cli, text, message):
    write_file("in.fa", text.format(simulate_genome(0, 0.5, 11)[0][:5000]))
    write_file("g.faa", "old")
    assert message in cli("label --quiet -m genes in.fa -o g.faa -o g.gbk -o g.gff3", status=1)
    assert sorted(path.name for path in Path().iterdir()) == ["g.faa", "in.fa"]
    assert Path("g.faa").read_text() == "old"


def test_ambiguous_outputs_are_rejected(cli):
    assert "written twice" in cli("label -m genes", LAMBDA, "-o a.bed -o a.bed", status=2)
    assert "one output" in cli("label -m genes", LAMBDA, "-o a.bed -o b.faa --format bed", status=2)


def test_job_file_takes_a_list_of_outputs(cli):
    keys = f'command = "label"\nmodel = "genes"\ninputs = "{LAMBDA}"\n'
    write_file("job.toml", keys + 'output = ["{name}.bed", "{name}.faa"]\n')
    cli("run job.toml")
    assert Path("lambda.bed").read_text() == cli("label -m genes", LAMBDA)
    assert Path("lambda.faa").read_text().count(">") == Path("lambda.bed").read_text().count("\n")


def test_genes_are_compared_by_stop_codon_and_exactly(cli):
    for name, rows in {
        "a.bed": ["0 90 +", "130 400 +", "500 800 -", "900 1200 +"],
        "b.bed": ["0 90 +", "100 400 +", "500 830 -", "900 1200 -", "1300 1600 +"],
    }.items():
        write_file(name, "".join("c\t{}\t{}\tCDS\t0\t{}\n".format(*row.split()) for row in rows))
    metrics = json.loads(cli("evaluate a.bed b.bed --unit genes --json"))["CDS"]
    counts = {
        key: [each[k] for k in ("predicted", "reference", "correct")]
        for key, each in metrics.items()
    }
    assert counts == {"stop": [4, 5, 3], "exact": [4, 5, 1]}
    write_file("c.bed", "c\t0\t90\tCDS\n")
    assert "1-90 has no strand" in cli("evaluate a.bed c.bed --unit genes", status=1)
