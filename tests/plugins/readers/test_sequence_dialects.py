"""The sequence readers accept common dialects and reject ambiguous input."""

import struct
from pathlib import Path

import numpy as np
import pytest
from support import ROOT
from support.reading import read_records

import seqlabel
from seqlabel import SeqlabelError

NAN = np.nan
GAUSSIAN = seqlabel.HMM([1], [[1]], seqlabel.Gaussian([0], [1]))
SYMBOL_MODEL = ROOT / "configs" / "three-states.model.toml"

pytestmark = pytest.mark.usefixtures("cli")  # for its temporary working directory


def score_lengths(cli, model, text, *options):
    """Return the id and length of each record that `score` reads from `text`."""
    Path("data.txt").write_bytes(text.encode())
    lines = cli("score -m", Path(model), "data.txt", *options).splitlines()
    return [tuple(line.split("\t")[:2]) for line in lines[1:]]


def save_gaussian_model(column_count):
    emission = seqlabel.Gaussian([[0] * column_count], [[1] * column_count])
    seqlabel.HMM([1], [[1]], emission).save("model.toml")
    return "model.toml"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",x\n0,0.5\n1,\n2,7\n", [[0.5], [NAN], [7]]),
        (",0\n0,0.5\n1,7\n", [[0.5], [7]]),
        ('"","x"\n"1",0.5\n"2",NA\n', [[0.5], [NAN]]),
        ('"x" "y"\n"1" 0.5 NA\n"2" 7 8\n', [[0.5, NAN], [7, 8]]),
        ("x y\n1 5 6\n2 7 8\n3 9 0\n", [[5, 6], [7, 8], [9, 0]]),
        ("Sample 1\n5\n6\n", [[5], [6]]),
        ("0.5 NA\n7 8\n", [[0.5, NAN], [7, 8]]),
        ("x\n#N/A\n7\n", [[NAN], [7]]),
        ("x\ty\n\t\n1\t2\n\t\n3\t4\n\t\n", [[NAN, NAN], [1, 2], [NAN, NAN], [3, 4]]),
        ("Run 7\nx;y\n3,125;0,5\n", [[3.125, 0.5]]),
        ("My run,\n,\n1,2\n", [[1, 2]]),
        ("0,5\n2\n3,125\n\n", [[0.5], [2], [3.125]]),
    ],
)
def test_table_dialects_are_parsed(content, expected):
    [record] = read_records(content, GAUSSIAN)
    np.testing.assert_array_equal(record.sequence, expected)


def test_column_is_selected_by_name_after_row_names():
    [record] = read_records('"x"\t"y"\n"1"\t5\t6\n', GAUSSIAN, {"columns": ["y"]})
    assert record.sequence.tolist() == [[6]]


@pytest.mark.parametrize(
    ("content", "reader", "message"),
    [
        ("x\n1\n\n3\n", "table", "line 3 is blank"),
        ("read depth\n\n3\n", "table", "line 2 is blank"),
        (
            "x;y\n1.200;0,5\n",
            "table",
            "line 2: '1.200' is not a plain number in a file with decimal",
        ),
        ("x,y\n1,2\n3\n", "table", "line 3: expected 2 cell"),
        ("1,\n" * 1000 + "1,2\n", "table", "line 1001: column 2 is empty in all previous rows"),
        ("id,x\na,1\nTotal,1\n,\n", {"kind": "table", "columns": ["x"]}, "line 3: .* total row"),
        (struct.pack("<4I", 0x1A412743, 0, 2**31, 0), None, "too short for its 2,147,483,648"),
        ("x,x\n1,2\n", {"kind": "table", "columns": ["x"]}, "several columns are named 'x'"),
        (
            "id,x\na,1\n,2\n",
            {"kind": "table", "record": "id"},
            "line 3: the record's id is missing",
        ),
        ('id,x\n"a\tb",1\n', {"kind": "table", "record": "id"}, "holds a control character"),
        ("a\t1\t10\t5\na\t11\t20\t6\na\t21\t25\t6\n", None, "these bins count from 1"),
        ("a\t0\t10\t5\na\t5\t20\t6\n", "bedgraph", "record 'a': two lines overlap at 5"),
        ("eat,,watch\n", "symbols", "line 1: a cell between two symbols is empty"),
        (">a\nACGT\n".encode("utf-16"), None, "not plain text"),
        ("##gff-version 3\na\t.\tgene\t1\t9\t.\t+\t.\tID=1\n", None, "holds coordinates"),
        ("chr1\t0\t300\n", None, "holds coordinates"),
        ("acgtr" * 12 + "\n>b\nACGT\n", None, "letters before the first"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_ambiguous_sequences_are_rejected(content, reader, message):
    with pytest.raises(SeqlabelError, match=f"in.txt: .*{message}"):
        read_records(content, None, reader)


@pytest.mark.parametrize(
    "content",
    [
        "a\t0\t1e+05\t0.5\na\t2e+05\t3e+05\t7\n",
        '"chr","start","end","value"\n"a",0.0,100000.0,0.5\n"a",200000.0,300000.0,7\n',
        "a;0;100000;0,5;\na;200000;300000;7;\n",
    ],
)
def test_bedgraph_dialects_are_parsed(content):
    [record] = read_records(content, GAUSSIAN)
    assert (record.id, record.coordinates.bin_size) == ("a", 100_000)
    np.testing.assert_array_equal(record.sequence, [0.5, NAN, 7])


def test_tables_are_not_detected_as_bedgraph():
    [record] = read_records("0,0,1,0\n0,1,2,0\n0,0,0,0\n3,0,0,1\n0,0,0,0\n", GAUSSIAN)
    assert record.sequence.shape == (5, 4)
    [record] = read_records("id,from,to,x\na,10,20,5\na,20,30,6\n", GAUSSIAN, {"columns": ["x"]})
    assert record.sequence.tolist() == [[5], [6]]


def test_symbols_are_unquoted():
    assert read_records('"eat"\n"watch"\n"\n', None, "symbols")[0].sequence == ["eat", "watch", '"']


@pytest.mark.parametrize(
    "text",
    [
        "eat\nwatch\n\nwatch\neat\neat\n",
        "\r\neat\r\nwatch\r\n \r\n\r\nwatch\r\neat\r\neat\r\n\r\n",
        'eat,\nwatch,\n,\n"watch",\neat,\neat,',
    ],
)
def test_each_block_of_symbols_is_a_sequence(cli, text):
    assert score_lengths(cli, SYMBOL_MODEL, text) == [("data_1", "2"), ("data_2", "3")]


def test_a_double_spaced_column_of_symbols_is_rejected(cli):
    Path("data.txt").write_text("eat\n\nwatch\n\neat\n")
    assert "a blank line follows every" in cli("score -m", SYMBOL_MODEL, "data.txt", status=1)


@pytest.mark.parametrize("letters", ["MKVLEEQF", "acgtryacgt", "ACGT--ACGT", "1 acgtacgtac gtac"])
def test_a_short_sequence_above_the_first_header_is_not_a_title(tmp_path, letters):
    path = tmp_path / "data.fa"
    path.write_text(f"{letters}\n>second\nACGT\n")
    with pytest.raises(seqlabel.SeqlabelError, match="letters before the first '>'"):
        list(seqlabel.read(path))


@pytest.mark.parametrize(
    ("column_count", "text", "message"),
    [
        (1, "<0.1\n0.5\n0.7\n", "line 1: '<0.1' is not"),
        (1, "1O.5\n0.5\n0.7\n", "line 1: '1O.5' is not"),
        (2, "0,5\n1,05\n2,25\n", "line 2: is the comma a decimal mark"),
        (2, "0,1\n" + "0.5,1.5\n" * 6, "line 1 may be a header or data"),
    ],
)
def test_an_ambiguous_table_is_rejected(cli, column_count, text, message):
    Path("data.csv").write_text(text)
    assert message in cli("score -m", save_gaussian_model(column_count), "data.csv", status=1)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",0\n0,1\n7,2\n3,4\n", ""),
        ("Unnamed: 0,x,y\n0,1,2\n1,1,2\n2,1,2\n3,1,2\n", ""),
        ("name,x,y\na,,\nb,1,2\nc,1,2\nd,1,2\n", "--set reader.columns=[2,3]"),
    ],
)
def test_data_is_distinguished_from_headers(cli, text, options):
    assert score_lengths(cli, save_gaussian_model(2), text, options) == [("data", "4")]
