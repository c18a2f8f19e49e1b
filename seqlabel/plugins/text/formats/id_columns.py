"""Id columns of a token table, which mark sentence boundaries where blank lines do not."""

import re
from itertools import groupby, pairwise

_ID_SUFFIX = r"(?:id|idx|index|no|nr|num|number|#)"
_SENTENCE_NAME = re.compile(rf"sent(?:ence)?[\W_]*{_ID_SUFFIX}?|s_?id", re.IGNORECASE)
_ID_NAME = re.compile(
    rf"(?i:(?:.*[\W_])?{_ID_SUFFIX}|doc(?:ument)?(?:id)?|utterance|position|unnamed: 0|)|.*[a-z]I[Dd]"
)
_ANNOTATION_NAME = re.compile(r"(?:tag|label|u?pos|ner|entity|head)s?[\W_]*id", re.IGNORECASE)
_TOKEN_NAME = re.compile(r"token|word", re.IGNORECASE)


def is_sentence_name(name: str) -> bool:
    """Whether a column `name` such as sentence_id or `Sentence #` denotes sentence ids."""
    return bool(_SENTENCE_NAME.fullmatch(name))


def is_id_name(name: str) -> bool:
    """Whether a column `name` denotes ids of any kind. An empty name heads a row index."""
    return is_sentence_name(name) or bool(_ID_NAME.fullmatch(name))


def may_name_word_index(name: str) -> bool:
    """Whether the id column `name` may count words, as token_id does and label_id does not."""
    return not _ANNOTATION_NAME.match(name)


def may_name_group(name: str) -> bool:
    """Whether the id column `name` may group rows, as doc_id does and token_id does not."""
    return may_name_word_index(name) and not _TOKEN_NAME.match(name)


def is_word_index(values: list[str]) -> bool:
    """Whether `values` count up from 0 or 1, and only ever restart there."""
    if not all(value.isdecimal() and len(value) < 10 for value in values) or len(set(values)) < 2:
        return False
    numbers = list(map(int, values))
    return numbers[0] <= 1 and all(b in (a + 1, numbers[0]) for a, b in pairwise(numbers))


def is_group_id(values: list[str]) -> bool:
    """Whether `values` form runs of ids, with a mean length of at least 1.5.

    An empty value continues the run above it.
    """
    runs = [value for value, _ in groupby(filter(None, values))]
    return 0 < 3 * len(runs) <= 2 * len(values)
