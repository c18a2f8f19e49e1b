"""Parsing and validation of job files: keys, paths and overrides."""

import json
from pathlib import Path

import pytest
from support import HUMAN, parse_rows, write_file
from support.commands import ISLAND, LABEL_COMMAND

from seqlabel.cli.main import run

JOB_HEADER = 'command = "label"\nmodel = "cpg-ucsc"\n'
FASTA = f">1\n{ISLAND}"


def test_job_file_is_equivalent_to_flags(cli):
    Path("study").mkdir()
    write_file("study/in.fa.gz", HUMAN.read_bytes())
    job = 'command = "label"\nmodel = "cpg-durbin"\ninputs = "in.fa.gz"\noutput = "out.bed"\n'
    write_file(
        "study/job.toml",
        job + 'min_length = 500\ndecoder = { kind = "threshold", threshold = 0.9 }',
    )
    cli("run study/job.toml")
    flags = "--min-length 500 --decoder threshold --set decoder.threshold=0.9"
    assert (
        Path("study/out.bed").read_text()
        == cli(LABEL_COMMAND, HUMAN, flags)
        != cli(LABEL_COMMAND, HUMAN)
    )
    write_file("study/job.toml", job + "min_lenght = 1")
    assert "job.toml: unknown key 'min_lenght'; did you mean 'min_length'" in cli(
        "run study/job.toml", status=1
    )


def test_validation_reports_every_error_before_running(cli, capfd):
    write_file("a.fa", ">a\nACGT\n")
    steps = [
        'output = "valid.bed"',
        "min_lenght = 1",
        'decoder = "viterby"',
        'known = "missing.bed"',
        'model = "cpg-ucs"',
    ]
    write_file(
        "job.toml",
        'command = "label"\nmodel = "cpg"\ninputs = "a.fa"\n'
        + "".join(f"[[step]]\n{step}\n" for step in steps),
    )
    for flags in ["--check"], []:
        assert run(["run", "job.toml", *flags]) == 1
        lines = capfd.readouterr().err.splitlines()
        expected = [
            "step 2: unknown key",
            "did you mean 'viterbi'",
            "missing.bed: No such",
            "did you mean 'cpg-ucsc'",
        ]
        for phrase, line in zip(expected, lines, strict=True):
            assert phrase in line
    assert not Path("valid.bed").exists()


def test_backslash_path_separators(cli):
    Path("data").mkdir()
    write_file("data/a.fa", FASTA)
    write_file("job.toml", JOB_HEADER + "inputs = 'data\\*.fa'\noutput = 'out\\{name}.bed'")
    cli("run job.toml")
    assert parse_rows(Path("out/a.bed").read_text())[0][:3] == ["1", "0", "300"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r'output = "out\table.bed"', "control character"),
        (r'output = "C:\Users\a.bed"', "not valid TOML"),
        ("output = “a.bed”", "line 4, column 10"),
        ("output = a.bed", "line 4, column 10"),
        ("confidence = True", "line 4, column 14"),
        ("min_length =\xa05", "line 4, column 13"),
        ('output = ""', "output: the path is empty"),
        ('output = "."', ". is a directory"),
        ('output = "~no-such-user/a.bed"', "~no-such-user"),
        ('output = "job.toml"\nformat = "bed"', "job.toml is also an input"),
        ('[[step]]\n[[step]]\nname = "1"', "two steps have the name '1'"),
        ('[[step]]\noutput = "x.bed"\n[[step]]\noutput = "new/../x.bed"', "written twice"),
        (
            'labels = "a.fa"\n[[step]]\n[[step]]\ncommand = "sample"\nlength = 9',
            "step 2: a.fa is also an input",
        ),
    ],
)
def test_invalid_job_file_is_rejected(cli, text, message):
    write_file("a.fa", FASTA)
    write_file("job.toml", f'{JOB_HEADER}inputs = "a.fa"\n{text}')
    assert message in cli("run job.toml", status=1)
    assert sorted(map(str, Path().iterdir())) == ["a.fa", "job.toml"]


def test_later_step_finds_an_output_by_glob_or_by_path(cli):
    directory = Path("run [1]")
    directory.mkdir()
    write_file(directory / "a.fa", FASTA)
    steps = """
        folders.out = "out"
        [[step]]
        inputs = "*.fa"
        output = "{out}/x/y/{name}.fasta"
        [[step]]
        inputs = "out/**/*.fasta"
        output = "globbed.bed"
        [[step]]
        inputs = "out/x/y/a.fasta"
        output = "named.bed"
    """
    cli("run", write_file(directory / "job.toml", JOB_HEADER + steps))
    for name in "globbed.bed", "named.bed":
        assert [row[1:3] for row in parse_rows((directory / name).read_text())] == [["0", "300"]]


def test_globs_exclude_the_outputs_of_a_previous_run(cli):
    write_file("a.fa", FASTA)
    write_file("job.toml", JOB_HEADER + 'inputs = "*.fa"\noutput = "{name}.islands.fa"')
    cli("run job.toml")
    cli("run job.toml")
    assert sorted(map(str, Path().glob("*.fa"))) == ["a.fa", "a.islands.fa"]
    command = "label -m cpg-ucsc a.fa a.islands.fa -o {name}.islands.fa"
    assert "a.islands.fa is also an input" in cli(command, status=2)
    write_file(
        "job.toml", JOB_HEADER + 'inputs = "*.fa"\n[[step]]\n[[step]]\noutput = "{name}.islands.fa"'
    )
    assert "step 2: a.islands.fa is also an input" in cli("run job.toml", status=1)


TRAIN_JOB = """
folders.out = "x"

[[step]]
name = "fit"
command = "train"
model = "cpg-durbin"
inputs = "a.fa"
max_iter = 2
output = "{out}/m.toml"
"""


def run_with_overrides(cli, *overrides, output="x/m.toml"):
    """Run `TRAIN_JOB`, check that it writes `output`, and return its provenance entry."""
    write_file("a.fa", FASTA)
    write_file("job.toml", TRAIN_JOB)
    cli("run job.toml", *(f"--set {override}" for override in overrides))
    assert Path(output).is_file()
    return json.loads(Path(output).with_name("job.record.jsonl").read_text())


def test_override_of_a_string_option_is_not_parsed_as_a_number(cli):
    assert run_with_overrides(cli, "records=1")["options"]["records"] == ["1"]


def test_override_accepts_a_step_number_and_a_flag_name(cli):
    assert run_with_overrides(cli, "1.max-iter=1_000")["options"]["max_iter"] == 1000


@pytest.mark.parametrize(
    ("override", "output"),
    [("folders.out=2024_01", "2024_01/m.toml"), ("output={out}/n.toml", "x/n.toml")],
)
def test_overrides_apply_before_directory_substitution(cli, override, output):
    run_with_overrides(cli, override, output=output)
    assert not Path("x/m.toml").exists()


def test_overriding_a_plugin_keeps_its_overridden_options(cli):
    trainer = run_with_overrides(cli, "trainer.max_iter=7", "trainer=viterbi")["trainer"]
    assert (trainer["kind"], trainer["max_iter"]) == ("viterbi", 7)
