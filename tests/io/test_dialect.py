"""Delimiter detection, splitting and unquoting."""

import pytest

from seqlabel import SeqlabelError
from seqlabel.toolkit import detect_delimiter, split_row, split_token_row


@pytest.mark.parametrize(("candidates", "expected"), [("\t;,", ";"), (",;", ","), ("\t", None)])
def test_first_accepted_delimiter_is_detected(candidates, expected):
    assert detect_delimiter(candidates, lambda delimiter: delimiter in "1,5;2") == expected


def test_quoted_cells_keep_delimiters_and_escaped_quotes():
    assert split_row('"a,b", "c""d", e ,', ",") == ["a,b", 'c"d', "e", ""]


def test_unclosed_quote_is_rejected():
    with pytest.raises(SeqlabelError, match="quote is not closed"):
        split_row('"a,b', ",")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('"\tO', ['"', "O"]),
        ('"a"\tO', ['"a"', "O"]),
        ('"a"\t"O"', ["a", "O"]),
        ('""""\tO', ['"', "O"]),
    ],
)
def test_token_rows_lose_only_spreadsheet_quotes(line, expected):
    assert split_token_row(line) == expected
