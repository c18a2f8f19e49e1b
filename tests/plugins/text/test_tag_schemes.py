"""Every tag scheme gives the same spans as seqeval, in evaluation and in tagging."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities
from support import write_file

import seqlabel
from seqlabel.plugins.text.tagging.schemes import TagScheme

SCHEME_ROLES = {
    "IO": "I",
    "IOB1": "BI",
    "IOB2": "BI",
    "IOE1": "IE",
    "IOE2": "IE",
    "BIOES": "BIES",
    "BILOU": "BILU",
    "BMES": "BMES",
}
SEQEVAL_ROLES = str.maketrans("MLU", "IES")


def format_columns(sentences):
    return "".join(
        "".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, tags, strict=True)) + "\n"
        for tokens, tags in sentences
    )


def evaluate_tags(cli, predicted, reference):
    """Return the predicted, reference and correct span counts of each row of `evaluate`."""
    for name, side in ("predicted.conll", predicted), ("reference.conll", reference):
        write_file(name, format_columns((["word"] * len(tags), tags) for tags in side))
    results = json.loads(cli("evaluate predicted.conll reference.conll --json"))
    return {
        label: [result["span"][key] for key in ("predicted", "reference", "correct")]
        for label, result in results.items()
    }


def encode_spans(scheme, spans, length, bare):
    """Return the legal tags of `length` tokens with the (start, end, label) `spans`."""
    tags = ["O"] * length
    for start, end, label in spans:
        roles = ["M" if scheme == "BMES" else "I"] * (end - start)
        follows = any(other[1:] == (start, label) for other in spans)
        precedes = any(other[::2] == (end, label) for other in spans)
        if scheme == "IOB2" or (scheme == "IOB1" and follows):
            roles[0] = "B"
        elif scheme == "IOE2" or (scheme == "IOE1" and precedes):
            roles[-1] = "E"
        elif len(SCHEME_ROLES[scheme]) == 4:
            begin, _, last, single = SCHEME_ROLES[scheme]
            roles = [begin, *roles[2:], last] if len(roles) > 1 else [single]
        tags[start:end] = [role if bare else f"{role}-{label}" for role in roles]
    return tags


def sample_sentence(rng, scheme, bare):
    """Return tokens, legal tags and spans. A token spells its label and its index in its span."""
    tokens = []
    spans = []
    for _ in range(5):
        label = "span" if bare else str(rng.choice(["X", "Y"]))
        merges = scheme == "IO" and spans and spans[-1][1:] == (len(tokens), label)
        if merges or rng.random() < 0.3:
            tokens.append("and")
            continue
        parts = [["only"], ["first", "last"], ["first", "middle", "last"]][rng.integers(3)]
        spans.append((len(tokens), len(tokens) + len(parts), label))
        tokens += [label + part for part in parts]
    return tokens, encode_spans(scheme, spans, len(tokens), bare), spans


def count_with_seqeval(predicted, reference):
    sides = [
        set(
            get_entities(
                [[tag[0].translate(SEQEVAL_ROLES) + tag[1:] for tag in tags] for tags in side]
            )
        )
        for side in (predicted, reference)
    ]
    sides.append(sides[0] & sides[1])
    counts = [Counter("span" if span[0] == "_" else span[0] for span in side) for side in sides]
    by_label = {label: [count[label] for count in counts] for label in counts[0] | counts[1]}
    return {"all": list(map(len, sides))} | by_label


@pytest.mark.parametrize("roles", ["BI", "BIES"])
@settings(derandomize=True, deadline=None, max_examples=500)
@given(data=st.data())
def test_extracted_spans_agree_with_seqeval(roles, data):
    tag_set = ["O", *(f"{role}-{label}" for role in roles for label in "XY")]
    tags = data.draw(st.lists(st.sampled_from(tag_set), min_size=1, max_size=8))
    spans = TagScheme.from_tags(tags).extract_spans(tags)
    assert [(span.label, span.start, span.end - 1) for span in spans] == get_entities(tags)


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("scheme", SCHEME_ROLES)
def test_evaluate_agrees_with_seqeval(cli, scheme, bare):
    rng = np.random.default_rng(0)
    suffixes = [""] if bare else ["-X", "-Y", "-one-sided"]
    tag_set = ["O", *(role + suffix for role in SCHEME_ROLES[scheme] for suffix in suffixes)]
    for _ in range(8):
        legal = [sample_sentence(rng, scheme, bare)[1] for _ in range(3)]
        subset = rng.choice(tag_set, 2)
        illegal = [rng.choice(subset, len(tags)).tolist() for tags in legal]
        noisy = [
            [str(rng.choice(tag_set)) if rng.random() < 0.3 else tag for tag in tags]
            for tags in legal
        ]
        outside = [["O"] * len(tags) for tags in legal]
        for sides in (noisy, legal), (legal, illegal), (illegal, noisy), (outside, illegal):
            assert evaluate_tags(cli, *sides) == count_with_seqeval(*sides)


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("scheme", SCHEME_ROLES)
def test_tagger_reproduces_the_tags_and_spans_of_each_scheme(cli, scheme, bare):
    rng = np.random.default_rng(0)
    sentences = [sample_sentence(rng, scheme, bare) for _ in range(310)]
    write_file("train.conll", format_columns(sentence[:2] for sentence in sentences[10:]))
    cli("train -m tagger train.conll -o model.npz")
    held_out = format_columns(sentence[:2] for sentence in sentences[:10])
    assert cli("label -m model.npz", write_file("test.conll", held_out)) == held_out
    model = seqlabel.load("model.npz")
    for tokens, _, spans in sentences[:10]:
        assert [(span.start, span.end, span.label) for span in model.label(tokens)] == spans


@pytest.mark.parametrize(
    ("predicted", "reference"),
    [
        ("I I O I O", "I I O I I"),
        ("b i o b o", "b i o b i"),
        ("CITY CITY O CITY O", "CITY CITY O CITY CITY"),
        ("X-B X-I O X-B O", "X-B X-I O X-B X-I"),
    ],
)
def test_tags_without_a_prefix_form_spans(cli, predicted, reference):
    assert evaluate_tags(cli, [predicted.split()], [reference.split()])["all"] == [2, 2, 1]
