"""Reading and writing TOML."""

import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from seqlabel.errors import SeqlabelError
from seqlabel.io.files import open_input

MAX_TOML_BYTES = 256 << 20

_NUMBER_LIST = re.compile(r"\[\n(?: +[-+.\deinf]+,\n)+ *\]")


def read_toml(path: Path) -> dict[str, Any]:
    """Return the document in a UTF-8 file. An error names the file, and the line and column."""
    with open_input(path) as stream:
        content = stream.read(MAX_TOML_BYTES + 1)
        if len(content) > MAX_TOML_BYTES:
            raise SeqlabelError(f"the TOML file exceeds the limit of {MAX_TOML_BYTES >> 20} MB")
        try:
            return tomllib.loads(content.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise SeqlabelError(f"this is not valid TOML: {error}") from error


def format_toml(document: dict[str, Any]) -> str:
    """Return `document` as TOML, without its None values, and with each list of numbers on one line."""
    return _NUMBER_LIST.sub(_join_lines, tomli_w.dumps(_to_plain_values(document)))


def _join_lines(match: re.Match[str]) -> str:
    numbers = match[0].strip("[]").replace(",", " ").split()
    return f"[{', '.join(numbers)}]"


def _to_plain_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _to_plain_values(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return list(map(_to_plain_values, value))
    return value.tolist() if hasattr(value, "tolist") else value
