"""Usage errors, standard streams and lazy imports."""

import subprocess
import sys

import pytest
from support import HUMAN, write_file
from support.commands import ISLAND, LABEL_COMMAND


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        (f"{LABEL_COMMAND} missing.fa", 1, "missing.fa: No such file"),
        (f"{LABEL_COMMAND} in.fa -o missing/out.bed", 1, "missing/out.bed: cannot write"),
        (f"{LABEL_COMMAND} in.fa -o in.fa", 2, "also an input"),
        (f"{LABEL_COMMAND} in.fa -o out.xyz", 1, "give --format"),
        (f"{LABEL_COMMAND} in.fa --decoder viterby", 1, "did you mean 'viterbi'"),
        (f"{LABEL_COMMAND} in.fa --treads 2", 2, "did you mean '--threads'"),
        (f"{LABEL_COMMAND} in.fa --threads 0", 2, "threads: expected `int` >= 1"),
        ("label -m cpg-durbn in.fa", 1, "did you mean 'cpg-durbin'"),
        (f"{LABEL_COMMAND} in.fa --known=", 2, "known: the path is empty"),
        (f"{LABEL_COMMAND} in.fa -o {'x' * 300}.bed", 1, "File name too long"),
        (f"{LABEL_COMMAND} ...fa -o out/{{name}}/x.bed", 2, "'..' cannot stand for {name}"),
        ("new plugin dna", 2, "seqlabel has an emission 'dna' already"),
        ("lable", 2, "did you mean 'label'"),
        ("label in.fa", 2, "-m/--model"),
    ],
)
def test_invalid_arguments_are_rejected(cli, command, status, message):
    write_file("in.fa", f">a\n{ISLAND}\n")
    assert message in cli(command, status=status)


def test_stdin_and_closed_stdout(cli):
    command = [sys.executable, "-m", "seqlabel", *LABEL_COMMAND.split(), "-"]
    result = subprocess.run(command, input=HUMAN.read_bytes(), capture_output=True, check=True)
    assert (result.stdout.decode(), result.stderr) == (cli(LABEL_COMMAND, HUMAN), b"")
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        process.stdin.write(HUMAN.read_bytes())
        process.stdin.close()
        assert process.stderr.read() == b""


def test_help_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "seqlabel", "label", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "seqlabel.cli" in result.stderr
    assert "numpy" not in result.stderr


def test_listing_plugins_does_not_import_numba():
    code = "import sys; from seqlabel.cli.main import run; run(['plugins']); sys.exit('numba' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert ["decoder", "viterbi", "seqlabel"] in [
        line.split()[:3] for line in result.stdout.splitlines()
    ]
