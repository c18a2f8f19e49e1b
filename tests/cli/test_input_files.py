"""The variants of sequence and label files that the commands accept or reject."""

import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import pytest
from support import HUMAN, ROOT, parse_rows, write_file
from support.commands import ISLAND, LABEL_COMMAND
from xopen import xopen

import seqlabel

THREE_STATE_MODEL = ROOT / "configs" / "three-states.model.toml"


def compress_zstd(data):
    with xopen("compressed.zst", "wb", threads=0) as stream:
        stream.write(data)
    return Path("compressed.zst").read_bytes()


FASTA_VARIANTS = {
    "lower case": lambda text: text.lower(),
    "RNA": lambda text: text.replace(b"T", b"U"),
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "BOM": lambda text: text.replace(b">", b"\xef\xbb\xbf>"),
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n \n\n"),
    "title line": lambda text: b"My sequences, May 2020\n\n" + text,
    "comments": lambda text: b"; one\n" + text.replace(b"A\n", b"A\n#two >x\n;three\n!four\n"),
    "spaces": lambda text: text.replace(b"GG", b"G G").replace(b"TT", b"T\tT"),
    "one line": lambda text: (
        text.replace(b"\n", b"").replace(b"here", b"here\n").replace(b">b", b"\n>b")
    ),
    "no final newline": lambda text: text.rstrip(),
    "Latin-1": lambda text: text.replace(b"here", b"caf\xe9; >"),
    "gzip": gzip.compress,
    "bgzip": lambda text: (
        gzip.compress(text[:999]) + gzip.compress(text[999:]) + gzip.compress(b"")
    ),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": compress_zstd,
}


@pytest.mark.parametrize("variant", FASTA_VARIANTS)
def test_fasta_variants_give_the_same_scores(cli, human, variant):
    lines = "\n".join(human[start : start + 60] for start in range(0, len(human), 60))
    clean = f">a here\n{lines}\n{lines}\n>b here\n{lines}\n".encode()
    write_file("clean.fa.gz", clean)  # the format is detected from the content
    write_file("other.txt", FASTA_VARIANTS[variant](clean))
    assert cli("score -m cpg-durbin other.txt") == cli("score -m cpg-durbin clean.fa.gz")


def test_n_runs_in_adjacent_records_do_not_form_a_gap(cli):
    write_file("in.fa", f">a\n{ISLAND[::-1]}NNNNNN\n>b\nNNNNNN{ISLAND}")
    assert [
        row[2] if row[0] == "a" else row[1] for row in parse_rows(cli(LABEL_COMMAND, "in.fa"))
    ] == [
        "1106",
        "0",
    ]


def test_headerless_sequence_is_one_record(cli):
    write_file("pasted.txt", f"{ISLAND[:100]}\n{ISLAND[100:]}\n")
    assert cli(LABEL_COMMAND, "pasted.txt") == "pasted\t0\t300\tCpG_island\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b">ok\nACGT\n>p1\nMKVLA", "in.fa, record 'p1', position 4: 'L' is not a DNA letter"),
        (b">a\nAC>next\nGT\n", "in.fa, record 'a', position 3: '>' is not"),
        (b">a\nAC\n>a\nGT\n", "in.fa, record 'a': this id was used before"),
        (b">a\nAC\n>\nGT\n", "in.fa: record 2 has no id"),
        (b"ACGT\n>a\nGT\n", "in.fa: there are letters before the first"),
        (b"", "in.fa: the file holds no sequence"),
        (HUMAN.read_bytes()[:30_000], "truncated"),
        (HUMAN.read_bytes()[:-8] + bytes(8), "damaged"),
    ],
    ids=range(8),
)
def test_invalid_input_preserves_the_existing_output(cli, content, message):
    write_file("in.fa", content)
    write_file("out.bed", "previous content")
    assert message in cli(LABEL_COMMAND, "in.fa -o out.bed", status=1)
    assert sorted(path.name for path in Path().iterdir()) == ["in.fa", "out.bed"]
    assert Path("out.bed").read_text() == "previous content"


def test_symbols_in_rows_or_in_a_column(cli, three):
    expected = str(three.score("eat watch eat"))
    for text in "eat watch eat\n", "eat\r\nwatch\r\neat\r\n\r\n", "Eat,watch, eat":
        write_file("days.txt", text)
        assert parse_rows(cli("score -m", THREE_STATE_MODEL, "days.txt"))[1:] == [
            ["days", "3", expected]
        ]
    write_file("days.txt", "eat\neat watch eat\nwach eat")
    assert "record 'days_3', position 1: unknown symbol 'wach'; did you mean" in cli(
        "label -m", THREE_STATE_MODEL, "days.txt", status=1
    )


LABEL_FILES = {
    "named": "chr20\t0\t300\tCpG_island\n",
    "track line": 'browser position chr20:1-9\ntrack name="x y"\nchr20 0 300\n',
    "title and header": "My islands\n\nchrom,start,end\r\nchr20,0,300\r\n,,\r\n",
    "UCSC's table": "#bin\tchrom\tchromStart\tchromEnd\tname\n585\tchr20\t0\t300\tCpG: 150\n",
    "bin column": "585\tchr20\t0\t300\tCpG: 150\t300\t150\t300\t100\t100\t2\n",
    "blocks": "chr20\t0\t300\t.\t0\t+\t0\t0\t0\t2\t100,200,\t0,100,\n",
    "GTF": 'chr20\tx\tCpG_island\t1\t300\t.\t.\t.\tgene_id "a";\nchr20\tx\tgene\t1\t900\t.\t+\t.\tgene_id "b";\n',
    "other records too": "chr1\t5\t9\nchr20\t0\t300\n",
}

TRAIN_COMMAND = "train -m cpg-durbin in.fa --trainer supervised --labels labels.txt -o new.toml"


@pytest.mark.parametrize("variant", LABEL_FILES)
def test_label_file_variants_give_the_same_model(cli, variant):
    write_file("in.fa", f">chr20\n{ISLAND}\n")
    write_file("labels.txt", LABEL_FILES[variant])
    cli(TRAIN_COMMAND)
    np.testing.assert_allclose(seqlabel.load("new.toml").transitions[1], [2 / 302, 300 / 302])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("chr20\t0\t300\n", "labels.txt has labels on 'chr20', but in.fa has '20'"),
        (
            "20\t0\t1101\n",
            "labels.txt: the label 'CpG_island' at 0-1101 lies outside in.fa, record '20'",
        ),
        ("20\t0\t300\tCpG_islnd\n", "did you mean 'CpG_island'"),
        ("20\t0\t300\n20\t1,000\t9\n", "labels.txt: line 2: '1,000' is not a position"),
        ("20\t300\t0\n", "line 1: no span can start at 300"),
        ("track name=x\n", "holds no labels"),
    ],
)
def test_invalid_labels_are_rejected(cli, labels, message):
    write_file("in.fa", f">20\n{ISLAND}\n")
    write_file("labels.txt", labels)
    assert message in cli(TRAIN_COMMAND, status=1)
    assert not Path("new.toml").exists()
