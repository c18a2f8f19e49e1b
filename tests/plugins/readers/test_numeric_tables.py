"""Reading numeric tables and bedGraph files through the command line."""

import numpy as np
import pytest
from support import parse_rows, write_file
from support.example_models import make_numeric_model


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("0.5,1\n,2\n3.25,NA\n", ""),
        ("\ufeffMy run\r\n\r\nx;y\r\n0,5;1\r\n;2\r\n3,25;\r\n;\r\n", ""),
        ('# note\n"x"\t"y"\n0.5\t1\n\nNaN\t2\n3.25\t\n', ""),
        ("x,y,\n0.5,1,\n#N/A,2,\n3.25,,\n", ""),
        ("0.5  1\nnan  2\n3.25 nan\n", ""),
        ("id,y,x\na,1,0.5\nb,2,\nc,,3.25\n", '--set reader.columns=["x","y"]'),
    ],
)
def test_table_dialects_match_npy_input(cli, text, flags):
    make_numeric_model("diagonal").save("m.toml")
    np.save("x.npy", [[0.5, 1], [np.nan, 2], [3.25, np.nan]])
    assert cli("score -m m.toml", write_file("x.csv", text), flags) == cli("score -m m.toml x.npy")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n2\nx\n", "line 3: 'x' is not"),
        ("1\n#DIV/0!\n", "line 2: '#DIV/0!' is not"),
        ("1\n1.5\n", "position 2: 1.5 is not a count"),
        ("1,2\n", "1 column"),
        ("n\n1,5\n", "decimal mark"),
        ("5\n1,234\n", "line 2: '1,234' is not a plain number"),
    ],
)
def test_invalid_tables_are_rejected(cli, text, message):
    make_numeric_model("poisson").save("m.toml")
    assert message in cli("score -m m.toml", write_file("x.csv", text), status=1)


def test_bedgraph_coordinates_are_preserved(cli):
    make_numeric_model("poisson").save("m.toml")
    write_file(
        "x.bg",
        "track type=bedGraph\nchr1\t100\t400\t2\nchr1\t400\t500\t1\nchr1\t500\t700\t12\nchr1\t800\t950\t13\n",
    )
    assert parse_rows(cli("label -m m.toml x.bg")) == [
        ["chr1", "0", "500", "0"],
        ["chr1", "500", "950", "1"],
    ]
    assert parse_rows(cli("label -m m.toml x.bg --region chr1:301-600")) == [
        ["chr1", "300", "500", "0"],
        ["chr1", "500", "600", "1"],
    ]
    assert parse_rows(
        cli("label -m m.toml x.bg --known", write_file("k.bed", "chr1\t800\t950\t0\n"))
    )[1][1:3] == ["500", "700"]
    assert (
        parse_rows(cli("label -m m.toml x.bg --format bedgraph --set format.label=1"))[-1][2]
        == "950"
    )
