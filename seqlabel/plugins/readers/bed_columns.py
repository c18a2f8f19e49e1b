"""Find the columns of a BED file or a table with a header, and reject 1-based coordinates."""

import re
from collections.abc import Sequence

from seqlabel import SeqlabelError
from seqlabel.plugins.readers.cells import is_numeral, is_value
from seqlabel.plugins.readers.intervals import split_interval_line

Row = list[str]
Columns = dict[str, int]
"""The column index of each role."""

_BED_OFFSETS = {
    "record": 0,
    "start": 1,
    "end": 2,
    "label": 3,
    "score": 4,
    "strand": 5,
    "block_count": 9,
    "block_sizes": 10,
    "block_starts": 11,
}
_ROLE_PATTERNS = {
    "record": ["chr|chrom|chromosome|contig|scaffold|record|seqid|seqnames?|genoname"],
    "start": ["(chrom|geno|tx)?start"],
    "end": ["(chrom|geno|tx)?(end|stop)"],
    "label": ["label", "name", "repname", "class|type|state|category|feature", "gene(name|id)?|id"],
    "score": ["score"],
    "strand": ["strand"],
    "length": ["length|len|width|size"],
    "block_count": ["blockcount"],
    "block_sizes": ["blocksizes"],
    "block_starts": ["(block|chrom)starts"],
}
"""The normalized column names for each role, in order of precedence."""
_BED_NAME = re.compile(
    r"|bin|index|unnamed0|chr|chrom|chromosome|contig|scaffold|record|start|end|stop|name|label"
    r"|score|strand|thickstart|thickend|itemrgb|blockcount|blocksizes|blockstarts"
)
_COORDINATE_NAMES = re.compile(r"(?i)(start|begin|pos).*(end|stop)|from\W+to\b")
_DELIMITER = re.compile(r"\t|[,;](?! )")  # in prose, a space follows a comma
_ALLELES = re.compile(r"[ACGTN]+\t([ACGTN,*]+|<\S+>)")
_STRANDS = "+", "-"
_CONVERSION_HINT = "subtract 1 from each start and save it as BED"


def find_columns(preamble: Sequence[str], rows: Sequence[Row]) -> Columns:
    """Determine the role of each column.

    Args:
        preamble: The comment, title and header lines before the first data row.
        rows: All data rows; at least one.

    Returns:
        The column indices by role. `record`, `start` and `end` are always present.

    Raises:
        SeqlabelError: The coordinates may count from 1, or the label column is ambiguous.
    """
    first_row = rows[0]
    # A row number or UCSC's bin may precede the record id.
    may_have_index = len(first_row) > 3 and (first_row[0].isdigit() or not first_row[0])
    has_index = may_have_index and not is_numeral(first_row[1])
    bed_columns = {role: offset + has_index for role, offset in _BED_OFFSETS.items()}
    header, is_comment = _find_header(preamble, len(first_row))
    if not header:
        _check_headerless_rows(rows, bed_columns)
        return bed_columns
    if may_have_index and len(first_row) == len(header) + 1:  # R omits the row names' header
        if has_index:
            header = ["", *header]
        elif is_numeral(first_row[3]):
            raise SeqlabelError(
                "the header has one name too few; does each line begin with its number?"
            )
    columns = find_named_columns(header)
    columns.setdefault("record", max(columns["start"] - 1, 0))
    if columns.get("label") == columns["record"]:
        del columns["label"]
    _check_zero_based(header, is_comment, rows, columns)
    if columns.get("label") == columns["start"] + 2 == columns["end"] + 1:
        # After BED's first four columns, the header may abbreviate or omit the other names.
        for role in "strand", "block_count", "block_sizes", "block_starts":
            columns.setdefault(role, columns["start"] - 1 + _BED_OFFSETS[role])
    if "label" not in columns:
        _check_no_text_column(header, first_row, columns)
    return columns


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def find_named_columns(header: Row) -> Columns:
    """Return the columns that `header` names, or none unless it names a start and an end."""
    names = list(map(_normalize_name, header))
    columns: Columns = {}
    for role, patterns in _ROLE_PATTERNS.items():
        for pattern in patterns:
            for index, name in enumerate(names):
                if re.fullmatch(pattern, name):
                    columns.setdefault(role, index)
    return columns if {"start", "end"} <= columns.keys() else {}


def _find_header(preamble: Sequence[str], column_count: int) -> tuple[Row, bool]:
    """Return the header's names, or an empty list, and whether the header is a comment."""
    for line in reversed(preamble):
        is_comment = line.startswith("#")
        text = line.lstrip("# ")
        if is_comment:
            names = re.split(r"[\t,;]" if re.search(r"[\t,;]", text) else " +", text)
        else:
            names = split_interval_line(text, 3)
        columns = find_named_columns(names)
        is_aligned = len(names) == column_count
        # A comment in prose may contain the words start and end.
        if columns and (not is_comment or "\t" in text or (is_aligned and "record" in columns)):
            return names, is_comment
        if _is_other_header(text, is_comment, is_aligned):
            raise SeqlabelError(
                f"the header {text[:60]!r} is not BED's, so the starts may count from 1; "
                "if they count from 0, name the columns chrom, chromStart, chromEnd and name"
            )
    return [], False


def _is_other_header(text: str, is_comment: bool, is_aligned: bool) -> bool:
    """Return whether `text`, which does not name BED's columns, is a header and not a title.

    `is_aligned` is whether it has as many fields as the first data row.
    """
    if is_comment:
        return is_aligned and "\t" in text and bool(_COORDINATE_NAMES.search(text))
    is_delimited = sum(bool(name.strip()) for name in _DELIMITER.split(text)) >= 3
    if _COORDINATE_NAMES.search(text):
        return is_aligned or is_delimited
    return is_aligned and is_delimited


def _find_length_excesses(rows: Sequence[Row], columns: Columns, length_index: int) -> set[float]:
    """Return the distinct values of length - (end - start): 0 for BED, 1 if starts are 1-based."""
    excesses = set()
    for row in rows:
        try:
            span_length = float(row[columns["end"]]) - float(row[columns["start"]])
            excesses.add(float(row[length_index]) - span_length)
        except (IndexError, ValueError):
            continue
    return excesses


def _has_zero_start(rows: Sequence[Row], columns: Columns) -> bool:
    return any(row[columns["start"] :][:1] in (["0"], ["0.0"]) for row in rows)


def _check_zero_based(header: Row, is_comment: bool, rows: Sequence[Row], columns: Columns) -> None:
    """Raise SeqlabelError unless the header or the values show that starts count from 0."""
    if "length" in columns:
        excesses = _find_length_excesses(rows, columns, columns["length"])
        if excesses == {0}:
            return
        if 1 in excesses and 0 not in excesses:
            raise SeqlabelError(
                f"by its column {header[columns['length']]!r}, this table counts from 1; "
                f"{_CONVERSION_HINT}"
            )
    names = list(map(_normalize_name, header))
    record_index = columns["record"]
    has_bed_order = (columns["start"], columns["end"]) == (record_index + 1, record_index + 2)
    is_bed_with_custom_fields = (
        has_bed_order
        and all(map(_BED_NAME.fullmatch, names[: record_index + 3]))
        and (
            is_comment
            or names[record_index] == "chrom"
            or names[record_index + 3 : record_index + 4] == ["name"]
        )
    )
    has_ucsc_name = names[columns["start"]] != "start"
    has_only_bed_names = all(map(_BED_NAME.fullmatch, names))
    if has_ucsc_name or has_only_bed_names or is_bed_with_custom_fields:
        return
    if not _has_zero_start(rows, columns):
        other_name = next(name for name in header if not _BED_NAME.fullmatch(_normalize_name(name)))
        raise SeqlabelError(
            f"the header has the column {other_name!r}, which is not BED's, so the starts may "
            f"count from 1; if so, {_CONVERSION_HINT}; if not, name the start column chromStart"
        )


def _check_no_text_column(header: Row, row: Row, columns: Columns) -> None:
    """Raise SeqlabelError if a column with no role has text, which may be the span's class."""
    for index, cell in enumerate(row):
        if cell and index not in columns.values() and not is_value(cell):
            name = repr(header[index]) if index < len(header) else "no header"
            raise SeqlabelError(
                f"column {index + 1} ({name}) may hold the labels; "
                "if so, give it the header 'name'; if not, remove it"
            )


def _check_headerless_rows(rows: Sequence[Row], columns: Columns) -> None:
    """Raise SeqlabelError if `rows` have the layout of a 1-based format whose header is lost."""
    if _has_zero_start(rows, columns):
        return
    custom_fields = [row[columns["label"] :] for row in rows]
    has_index = columns["record"] > 0
    if all(
        len(fields) == 2 and fields[0] in _STRANDS and not fields[1].isdigit()
        for fields in custom_fields
    ):
        layout = "a Picard interval list"
    elif all(
        (has_index and len(fields) == 1 and fields[0] in _STRANDS)
        or (len(fields) == 2 and fields[0].isdigit() and fields[1] in _STRANDS)
        for fields in custom_fields
    ):
        layout = "SAF"
    elif all(_ALLELES.fullmatch("\t".join(fields[:2])) for fields in custom_fields):
        layout = "a table of variants"
    elif len(rows) > 1 and all(
        _find_length_excesses([row], columns, columns["label"]) == {1} for row in rows
    ):
        layout = "a table of starts, inclusive ends and lengths"
    else:
        return
    raise SeqlabelError(
        f"this has the columns of {layout}, which counts from 1; {_CONVERSION_HINT}"
    )
