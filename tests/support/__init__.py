"""Paths and helpers that several test files use."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
HUMAN = ROOT / "examples" / "human.fa.gz"


def write_file(name, content):
    """Write text or bytes, and return the path."""
    path = Path(name)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def parse_rows(text):
    """Return the cells of each tab-separated line that is not a comment."""
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]
