"""Line limits, BGZF, file names and standard streams."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from Bio import bgzf
from support import parse_rows, write_file
from support.island_files import (
    SEQUENCE,
    create_inputs,
    run_process,
)
from support.reading import read_records

import seqlabel
from seqlabel import SeqlabelError
from seqlabel.io import text as text_io

EOF_MARKER_SIZE = 28


@pytest.fixture(autouse=True)
def create_island_inputs(cli):
    create_inputs()


def compress_bgzf(text):
    with bgzf.BgzfWriter("block.gz") as stream:
        stream.write(text.encode())
    return Path("block.gz").read_bytes()


@pytest.mark.parametrize("reader", ["fastq", "genbank", "embl", "table", "bedgraph", "symbols"])
def test_line_length_is_limited(reader, monkeypatch):
    monkeypatch.setattr(text_io, "MAX_LINE_LENGTH", 1000)
    with pytest.raises(SeqlabelError, match="line 1 is longer than"):
        read_records(b"@" * 2_000_000, None, reader)


def test_non_utf8_file_name_gives_an_encodable_id():
    Path("caf\udce9.txt").write_text("ACGT")
    assert [record.id for record in seqlabel.read("caf\udce9.txt")] == ["caf\ufffd"]


@pytest.mark.parametrize("length", [900, 400_000])
@pytest.mark.parametrize(
    ("members", "is_complete"),
    [
        ("truncated", False),
        ("bgzf truncated", False),
        ("gzip truncated", False),
        ("truncated gzip", False),
        ("truncated gzip bgzf", False),
        ("bgzf gzip bgzf", True),
        ("bgzf bgzf gzip", True),
    ],
)
def test_bgzf_requires_its_eof_marker(cli, members, is_complete, length):
    bases = "".join(np.random.default_rng(0).choice(list("ACGT"), length))
    content = b""
    for index, member in enumerate(members.split()):
        text = f">r{index}\n{bases}\n"
        data = gzip.compress(text.encode()) if member == "gzip" else compress_bgzf(text)
        content += data[:-EOF_MARKER_SIZE] if member == "truncated" else data
    write_file("in.gz", content)
    if is_complete:
        assert [row[1] for row in parse_rows(cli("score -m gc.toml in.gz"))[1:]] == [
            str(length)
        ] * 3
    else:
        assert "in.gz: the BGZF file is truncated" in cli("label -m gc.toml in.gz", status=1)


def test_truncated_bgzf_on_a_pipe():
    content = compress_bgzf(f">chr1\n{SEQUENCE}\n")[:-EOF_MARKER_SIZE]
    process = run_process("label -m gc.toml -", input=content)
    assert (process.returncode, process.stdout) == (1, b"")
    assert b"end-of-file marker" in process.stderr


@pytest.mark.parametrize("path", ["-", "/dev/stdin", "/dev/fd/0"])
def test_redirected_input_is_not_overwritten(path):
    expected = Path("g.fa").read_bytes()
    with Path("g.fa").open("rb") as stream:
        process = run_process(f"label -m gc.toml {path} -o g.fa", stdin=stream)
    assert (process.returncode, Path("g.fa").read_bytes()) == (2, expected)
    assert b"also an input" in process.stderr


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_redirected_output_is_not_appended_to_an_input(path):
    expected = Path("g.fa").read_bytes()
    with Path("g.fa").open("ab") as stream:
        process = run_process(f"label -m gc.toml g.fa -o {path}", stdout=stream)
    assert (process.returncode, Path("g.fa").read_bytes()) == (2, expected)


def test_standard_input_is_read_once():
    process = run_process("evaluate - -", input=b"chr1\t0\t5\tx\n")
    assert process.returncode == 2
    assert b"only once" in process.stderr
