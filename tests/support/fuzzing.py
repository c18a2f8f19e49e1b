"""Seeded Hypothesis settings, and strategies that edit the bytes of a file."""

from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SEEDED = settings(
    derandomize=True, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.too_slow]
)
NEUTRAL_EDITS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "comments": lambda text: text.replace("\n", "\n# comment\n"),
    "no final newline": lambda text: text.rstrip("\n"),
}
"""Edits that change the meaning of neither TOML nor a label file."""


@st.composite
def corrupt_bytes(draw, content):
    """Draw `content` truncated, with one byte replaced, or with 1 to 8 bytes deleted."""
    index = draw(st.integers(0, len(content) - 1))
    byte = bytes([draw(st.sampled_from(b'\0\xff\t\n"[]{}-.,=019e '))])
    deleted_count = draw(st.integers(1, 8))
    suffixes = [b"", byte + content[index + 1 :], content[index + deleted_count :]]
    return content[:index] + draw(st.sampled_from(suffixes))


def check_corruptions(content, is_accepted, example_count=300):
    """Assert that `is_accepted(bytes)` is true for some corruptions and false for others."""
    outcomes = Counter()

    @settings(SEEDED, max_examples=example_count)
    @given(corrupt_bytes(content).filter(lambda corrupted: corrupted != content))
    def count_outcome(corrupted):
        outcomes[is_accepted(corrupted)] += 1

    assert is_accepted(content)
    count_outcome()
    assert outcomes[True], "every corrupted file was rejected"
    assert outcomes[False], "every corrupted file was accepted"
