"""The evaluate command."""

import sys

import pytest
from support import parse_rows, write_file


def test_metrics_match_hand_computed_values(cli):
    write_file("predicted.bed", "a\t0\t10\tx\na\t20\t30\tx\nb\t0\t5\ty\n")
    write_file("reference.bed", "a\t0\t10\tx\na\t25\t45\tx\na\t40\t45\tx\nb\t5\t9\ty\n")
    assert parse_rows(cli("evaluate predicted.bed reference.bed"))[1:4] == [
        ["x", "position", "0.75", "0.5", "0.6", "20", "30", "15"],
        ["x", "span", "0.5", "0.3333", "0.4", "2", "3", "1"],
        ["y", "position", "0.0", "0.0", "0.0", "5", "4", "0"],
    ]


def test_evaluate_words_from_stdin(cli, monkeypatch):
    write_file("reference.txt", "我们 学习\n")
    with write_file("predicted.txt", "我 们 学习\n").open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert parse_rows(cli("evaluate - reference.txt"))[1][-3:] == ["3", "2", "1"]
    assert "region applies to spans" in cli(
        "evaluate predicted.txt reference.txt --region a:1-2", status=1
    )


@pytest.mark.parametrize(
    ("content", "unit", "expected_row"),
    [
        ("Ann\t0\t3\tB-PER\nruns\t4\t8\tO\n", "tags", ["all", "tag"]),
        ("我们 学习 中文\n比分 3 5 结束\n", "words", ["all", "word"]),
    ],
)
def test_text_that_resembles_bed_needs_a_unit(cli, content, unit, expected_row):
    write_file("text.txt", content)
    assert "--unit" in cli("evaluate text.txt text.txt", status=1)
    assert parse_rows(cli("evaluate text.txt text.txt --unit", unit))[1][:2] == expected_row
