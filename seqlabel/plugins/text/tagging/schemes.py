"""Tag schemes (IO, IOB, IOE, BIOES, BILOU, BMES) and the spans that their tags encode."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import SeqlabelError, Span

_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_ALPHABETS = set("BIOES"), set("BILOU"), set("BMESO")
_PREFIXED_TAG = re.compile(r"(?P<role>[BIMELSU])[-_](?P<label>.+)")
_SUFFIXED_TAG = re.compile(r"(?P<label>.+)[-_](?P<role>[BIMELSU])")
_BARE_LABEL = "span"


@dataclass(frozen=True)
class TagScheme:
    """How a tag set encodes roles and labels.

    Attributes:
        bare: Tags without a label are roles (B, I, O) and not classes.
        suffixed: The role follows the label, as in PER-B.
        has_outside: The set has O, so a run of one class name (PER PER) is one span.
    """

    bare: bool = False
    suffixed: bool = False
    has_outside: bool = False

    @classmethod
    def from_tags(cls, tags: Collection[str]) -> Self:
        """Return the scheme of `tags`, which must hold every tag that will be parsed."""
        unprefixed = {tag for tag in tags if not _PREFIXED_TAG.fullmatch(tag)}
        letters = {tag.upper() for tag in unprefixed}
        if "B" in letters:
            bare = letters <= {*_ROLES, "O"}
        else:
            bare = any(unprefixed <= alphabet for alphabet in _ALPHABETS)
        span_tags = set(tags) - {"O"}
        suffixed = all(map(_SUFFIXED_TAG.fullmatch, span_tags)) and bool(span_tags & unprefixed)
        return cls(bare, suffixed, "O" in tags)

    def parse_tag(self, tag: str) -> tuple[str, str]:
        """Return the role (B, I, E, S or O) and the label of `tag`."""
        if tag == "O" or (self.bare and tag == "o"):
            return "O", "O"
        if match := (_SUFFIXED_TAG if self.suffixed else _PREFIXED_TAG).fullmatch(tag):
            return _ROLES[match["role"]], match["label"]
        if self.bare and tag.upper() in _ROLES:
            return _ROLES[tag.upper()], _BARE_LABEL
        return "I" if self.has_outside else "S", tag

    def extract_spans(self, tags: Sequence[str]) -> Iterator[Span]:
        """Yield one sentence's spans. As in conlleval, an I or E that continues none starts one."""
        start = 0
        open_label = None
        for index, tag in enumerate([*tags, "O"]):
            role, label = self.parse_tag(tag)
            if open_label is not None and (role in "BSO" or label != open_label):
                yield Span(start, index, open_label)
                open_label = None
            if role != "O" and open_label is None:
                start = index
                open_label = label
            if role in "ES":
                yield Span(start, index + 1, label)
                open_label = None


def infer_topology(sentences: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Return the model keywords (states, labels, transitions) for the tags in `sentences`.

    A transition is allowed if it occurs in `sentences`, or in the scheme that they violate least.
    """
    tags = sorted({tag for sentence in sentences for tag in sentence})
    if len(tags) > max(200, sum(map(len, sentences)) // 10):
        raise SeqlabelError(
            f"{len(tags):,} distinct tags are too many for these examples; check --tag-column"
        )
    roles, labels = zip(*map(TagScheme.from_tags(tags).parse_tag, tags), strict=True)
    counts = _count_transitions(sentences, tags)
    allowed = min(_build_transition_masks(roles, labels), key=lambda mask: counts[~mask].sum())
    allowed = allowed | (counts > 0)
    start = allowed[-1, :-1]
    transitions = allowed[:-1, :-1]
    transitions = transitions | np.diag(~transitions.any(1))  # a row cannot be empty
    keywords = {
        "states": tags,
        "labels": labels,
        "background": ["O"] if "O" in roles else [],
        "begins": [tag for tag, role in zip(tags, roles, strict=True) if role in "BS"],
        "start": start / start.sum(),
        "transitions": transitions / transitions.sum(1, keepdims=True),
        "end": allowed[:-1, -1],
    }
    # `begins` cannot separate E-X from a following I-X, so such a model needs the text decoder.
    after_end = np.outer(np.isin(roles, ["E", "S"]), np.isin(roles, ["I", "E"]))
    if (transitions & after_end).any():
        keywords["decoder"] = "words"
    return keywords


def _build_transition_masks(roles: Sequence[str], labels: Sequence[str]) -> list[NDArray[np.bool_]]:
    """Return the allowed transitions of each scheme that has these roles.

    The last row and column of a mask stand for the sentence boundary.
    """
    role = np.array([*roles, "O"])
    label = np.array([*labels, ""])
    source = role[:, None]
    same_label = label[:, None] == label
    is_open = np.isin(source, ["B", "I"])
    continues = np.isin(role, ["I", "E"])
    if "B" in roles and "E" in roles:
        return [np.where(continues, is_open & same_label, ~is_open)]
    if "B" in roles:
        iob2 = (role != "I") | (is_open & same_label)
        iob1 = (role != "B") | (is_open & same_label)
        return [iob2, iob1]
    if "E" in roles:
        ioe2 = (source != "I") | (continues & same_label)
        ioe1 = (source != "E") | (continues & same_label)
        return [ioe2, ioe1]
    return [np.ones_like(same_label)]


def _count_transitions(sentences: Sequence[Sequence[str]], tags: list[str]) -> NDArray[np.int64]:
    """Count each pair of adjacent tags. Index `len(tags)` is the sentence boundary."""
    indices = {tag: index for index, tag in enumerate(tags)}
    boundary = len(tags)
    path = [boundary]
    for sentence in sentences:
        path += [indices[tag] for tag in sentence]
        path.append(boundary)
    counts = np.zeros((boundary + 1, boundary + 1), np.int64)
    np.add.at(counts, (path[:-1], path[1:]), 1)
    return counts
