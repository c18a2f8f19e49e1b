"""Training and applying the tagger."""

import json

import numpy as np
import pytest
from support import parse_rows, write_file

import seqlabel

SCHEMES = {"BIO": ("B", "I", "I", "B"), "BIOES": ("B", "I", "E", "S"), "BMES": ("B", "M", "E", "S")}


def generate_sentences(scheme, count):
    """Yield lists of (token, tag). Capitalized tokens are LOC if they end in -burg, or else PER."""
    rng = np.random.default_rng(0)
    begin, inside, end, single = SCHEMES[scheme]
    for _ in range(count):
        sentence = []
        for label in rng.choice(["PER", "LOC"], 2):
            length = rng.integers(1, 4) if label == "PER" else 1
            roles = [single] if length == 1 else [begin, *[inside] * (length - 2), end]
            names = [
                "".join(rng.choice(list("aeikmnost"), 5)).title() + "burg" * (label == "LOC")
                for _ in roles
            ]
            sentence += [(name, f"{role}-{label}") for name, role in zip(names, roles, strict=True)]
            sentence.append((str(rng.choice(["saw", "#left", "and"])), "O"))
        yield sentence


def generate_column_file(scheme, row_format="{token}\t{tag}", count=150):
    return "".join(
        "".join(
            row_format.format(token=token, tag=tag, word_id=word_id) + "\n"
            for word_id, (token, tag) in enumerate(sentence, 1)
        )
        + "\n"
        for sentence in generate_sentences(scheme, count)
    )


@pytest.mark.parametrize("scheme", SCHEMES)
def test_unseen_words_are_tagged_by_shape_and_suffix(cli, scheme):
    begin, _, end, single = SCHEMES[scheme]
    cli("train -m tagger -o model.npz", write_file("train.txt", generate_column_file(scheme)))
    expected = f"Xavi\t{begin}-PER\nWolf\t{end}-PER\nsaw\tO\nHamburg\t{single}-LOC\nand\tO\n\n"
    for text in (
        "Xavi Wolf saw Hamburg and\n",
        "Xavi\nWolf\nsaw\nHamburg\nand\n",
        expected.replace("PER", "X"),
    ):
        assert cli("label -m model.npz", write_file("input.txt", text)) == expected
    write_file("input.txt", "\nXavi  Wolf saw Hamburg and\n")
    entry = json.loads(cli("label -m model.npz input.txt --format jsonl").splitlines()[1])
    assert entry["spans"][0] == {"start": 0, "end": 10, "label": "PER", "text": "Xavi  Wolf"}
    spans = seqlabel.entities(seqlabel.load("model.npz"), entry["text"])
    assert [(span.start, span.end, span.label) for span in spans] == [
        (0, 10, "PER"),
        (15, 22, "LOC"),
    ]


@pytest.mark.parametrize(
    ("row_format", "flags"),
    [
        ("{token} NN {tag}\r", ""),
        ("{word_id}\t{token}\t_\t{tag}\t_\t_\t0\t_\t_\t_", ""),
        ("{word_id}\t{token}\t{tag}\t-\t-", ""),
        ("{tag}\tx\t{token}", "--token-column 3 --tag-column 1"),
    ],
)
def test_all_column_formats_give_the_same_weights(cli, row_format, flags):
    cli(
        "train -m tagger -o first.npz",
        write_file("train.txt", generate_column_file("BIO", count=20)),
    )
    cli(
        "train -m tagger -o second.npz",
        write_file("train.txt", generate_column_file("BIO", row_format, 20)),
        flags,
    )
    np.testing.assert_array_equal(
        *(seqlabel.load(name).emission.weights for name in ("first.npz", "second.npz"))
    )


def test_bare_tags_mark_spans(cli):
    write_file("reference.txt", "New\tB\nYork\tI\nis\tO\nbig\tO\n\n")
    cli("train -m tagger reference.txt -o model.npz")
    [span] = seqlabel.entities(seqlabel.load("model.npz"), "New York is big")
    assert (span.start, span.end) == (0, 8)
    write_file("predicted.txt", "New\tB\nYork\tO\nis\tO\nbig\tO\n\n")
    assert parse_rows(cli("evaluate predicted.txt reference.txt"))[2][:3] == ["all", "span", "0.0"]


def test_too_many_distinct_tags_are_rejected(cli):
    write_file("train.txt", "".join(f"w{index}\tlemma{index}\n\n" for index in range(300)))
    assert "--tag-column" in cli("train -m tagger train.txt -o model.npz", status=1)


def test_combining_and_precomposed_accents_encode_identically():
    encode = seqlabel.load("tagger").emission.encode
    np.testing.assert_array_equal(encode("Zoe\u0308 left"), encode("Zo\xeb left"))
