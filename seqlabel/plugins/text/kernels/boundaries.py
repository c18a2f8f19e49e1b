"""Word-boundary constraints on code points.

An observation is a uint32. Its flags constrain the boundary before the character:

    bit 31: FORCED_BREAK    bit 30: NO_BREAK    bits 0-20: the code point

Indices in the inner loops are unsigned, so that numba omits its check for negative indices.
"""

import numpy as np
from numpy.typing import NDArray

from seqlabel.toolkit import Floats, kernel

CodePoints = NDArray[np.uint32]

CODE_POINT_MASK = (1 << 21) - 1
NO_BREAK = 1 << 30
FORCED_BREAK = 1 << 31
NEWLINE = ord("\n")

# Character categories. A MARK combines with the previous character, JOINER is U+200D, and two
# REGIONAL_INDICATOR characters form a flag emoji. Saved models depend on this order.
CATEGORY_COUNT = 10
OTHER, HAN, NUMERAL, SPACE, DIGIT, LETTER, PUNCTUATION, MARK, REGIONAL_INDICATOR, JOINER = range(
    CATEGORY_COUNT
)
BEGIN, MIDDLE, END, SINGLE = range(4)

_NUMBER_SUFFIXES = tuple(map(ord, "%‰％"))
_DIGIT_SEPARATORS = tuple(map(ord, ".,．·"))
_APOSTROPHES = tuple(map(ord, "'’"))


@kernel
def flag_boundaries(
    code_points: CodePoints, categories: NDArray[np.uint8], observations: CodePoints
) -> None:
    """Force breaks around white space, and forbid them within numbers, Latin words and emoji.

    Args:
        code_points: The text, shape (n,).
        categories: The category of every Unicode code point.
        observations: Output, shape (n,): the code points with their flags.
    """
    previous = SPACE
    indicator_count = 0
    for index in range(len(code_points)):
        code_point = code_points[index]
        category = categories[code_point]
        is_joined = False
        if category >= SPACE or previous >= SPACE:
            following = (
                categories[code_points[index + 1]] if index + 1 < len(code_points) else SPACE
            )
            indicator_count = indicator_count + 1 if category == REGIONAL_INDICATOR else 0
            if category == PUNCTUATION and previous == DIGIT:
                is_joined = code_point in _NUMBER_SUFFIXES
                if following == DIGIT and code_point in _DIGIT_SEPARATORS:
                    category = DIGIT
            elif (
                category == PUNCTUATION
                and previous == following == LETTER
                and code_point in _APOSTROPHES
            ):
                category = LETTER
            is_joined |= (
                category in (MARK, JOINER)
                or previous == JOINER
                or (indicator_count > 0 and indicator_count % 2 == 0)
            )
            is_joined |= category in (DIGIT, LETTER) and previous in (DIGIT, LETTER)
        flag = FORCED_BREAK if SPACE in (category, previous) else NO_BREAK if is_joined else 0
        observations[index] = code_point | flag
        previous = previous if category == MARK and previous in (DIGIT, LETTER) else category


@kernel
def force_dictionary_words(observations: CodePoints, matches: NDArray[np.int64]) -> None:
    """Flag each leftmost-longest match as one word, unless an end of it has NO_BREAK.

    Args:
        observations: Flagged code points, shape (n,), modified in place.
        matches: Rows of (start, end, value), sorted by start and then by end.
    """
    previous_end = 0
    shortest = 0
    for longest in range(len(matches)):
        start = matches[longest, 0]
        if longest + 1 < len(matches) and matches[longest + 1, 0] == start:
            continue
        for match in range(longest, shortest - 1, -1):
            end = matches[match, 1]
            following = observations[end] if end < len(observations) else 0
            if start >= previous_end and not (observations[start] | following) & NO_BREAK:
                for index in range(start, min(end + 1, len(observations))):
                    flag = NO_BREAK if start < index < end else FORCED_BREAK
                    observations[index] = observations[index] & CODE_POINT_MASK | flag
                previous_end = end
        shortest = longest + 1


@kernel
def mask_forbidden_states(observations: CodePoints, start: int, scores: Floats) -> None:
    """Set `scores` (n, 4) to -inf for the states that `observations[start : start + n]` forbid.

    The transition graph then constrains the previous position.
    """
    for index in range(len(scores)):
        if observations[start + index] & NO_BREAK:
            scores[index, BEGIN] = -np.inf
            scores[index, SINGLE] = -np.inf
        elif observations[start + index] & FORCED_BREAK:
            scores[index, MIDDLE] = -np.inf
            scores[index, END] = -np.inf


@kernel
def write_delimited_words(
    observations: CodePoints,
    path: NDArray[np.int32],
    categories: NDArray[np.uint8],
    delimiter: int,
    output: CodePoints,
) -> int:
    """Write the words that `path` marks, dropping all white space except newlines.

    Args:
        observations: Flagged code points, shape (n,).
        path: The state at each position, shape (n,).
        categories: The category of every Unicode code point.
        delimiter: The code point to write between the words of a line.
        output: A buffer of shape (2 * n + 1,).

    Returns:
        The number of code points written.
    """
    length = 0
    needs_delimiter = False
    for index in range(len(observations)):
        code_point = observations[index] & CODE_POINT_MASK
        if (
            observations[index] & FORCED_BREAK
            and path[index] == SINGLE
            and categories[code_point] == SPACE
        ):
            if code_point == NEWLINE:
                output[length] = NEWLINE
                length += 1
                needs_delimiter = False
            continue
        output[np.uint64(length)] = delimiter  # branchless: overwritten unless `length` advances
        length += needs_delimiter
        output[np.uint64(length)] = code_point
        length += 1
        needs_delimiter = path[index] >= END
    return length
