"""seqlabel.evaluate, compared with the command and with bedtools."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from support import HUMAN, ROOT, parse_rows, write_file

import seqlabel
from seqlabel import SeqlabelError, Span


def test_python_evaluate_equals_the_command(cli):
    path = ROOT / "examples" / "human.islands.bed"
    cli("label -m cpg", HUMAN, "-o islands.bed")
    expected = json.loads(cli("evaluate --json islands.bed", path))["CpG_island"]["position"]["f1"]
    assert round(expected, 3) == 0.965
    [record] = seqlabel.read(HUMAN)
    spans = seqlabel.load("cpg").label(record)
    annotation = seqlabel.read_labels(path)
    for predicted in spans, {record.id: spans}, seqlabel.read_labels("islands.bed"):
        for reference in annotation, annotation.spans, annotation.spans[record.id]:
            assert seqlabel.evaluate(predicted, reference)["CpG_island"]["position"].f1 == expected


SPANS = [Span(0, 5, "x", "+")]


@pytest.mark.parametrize(
    ("predicted", "reference", "message"),
    [
        (SPANS, {"a": SPANS, "b": SPANS}, "has 2 records"),
        ({"1": SPANS}, {"chr1": SPANS}, "ids must be the same"),
        ({"1": SPANS, "chr1": SPANS}, {"chr1": SPANS}, "ids must be the same"),
        ([Span(0, 5, "x"), Span(7, 9, "x", "+")], SPANS, "has no strand"),
        ("predicted.bed", SPANS, "must be the result of read_labels"),
    ],
)
def test_python_evaluate_rejects_ambiguous_arguments(predicted, reference, message):
    with pytest.raises(SeqlabelError, match=message):
        seqlabel.evaluate(predicted, reference)


def run_bedtools(*arguments):
    return subprocess.run(["bedtools", *arguments], capture_output=True, text=True, check=True)


def count_with_bedtools(sides):
    """Return [predicted, reference, correct] by label and measure, for two lists of BED4 rows."""
    counts = {row[3]: {"position": [0] * 3, "span": [0] * 3} for side in sides for row in side}
    for name, side in zip("ab", sides, strict=True):
        # The label is part of the chromosome name, so that bedtools separates the labels.
        keyed = sorted({(f"{label}|{record}", start, end) for record, start, end, label in side})
        write_file(f"{name}.span", "".join(f"{key}\t{start}\t{end}\n" for key, start, end in keyed))
        write_file(f"{name}.position", run_bedtools("merge", "-i", f"{name}.span").stdout)
    for measure, flags in ("position", []), ("span", ["-u", "-f", "1", "-r"]):
        shared = run_bedtools("intersect", "-a", f"a.{measure}", "-b", f"b.{measure}", *flags)
        texts = [*(Path(f"{name}.{measure}").read_text() for name in "ab"), shared.stdout]
        for index, text in enumerate(texts):
            for key, start, end in parse_rows(text):
                count = int(end) - int(start) if measure == "position" else 1
                counts[key.split("|")[0]][measure][index] += count
    return counts


def generate_rows(generator, names):
    starts = [10 * generator.randrange(8) for _ in names]
    return [
        (generator.choice(["chr1", "chr2"]), start, start + generator.choice([5, 10, 35]), name)
        for start, name in zip(starts, names, strict=True)
    ]


@pytest.mark.skipif(not shutil.which("bedtools"), reason="bedtools is not on PATH")
@pytest.mark.parametrize("label_count", [1, 2, 7, 25, 200])
@pytest.mark.parametrize("style", ["E{index}", "{index}", "{word}", "b{index:04}"])
@pytest.mark.parametrize("use_count", [1, 6])
def test_evaluate_agrees_with_bedtools(cli, label_count, style, use_count):
    generator = random.Random(f"{label_count} {style} {use_count}")
    names = [
        style.format(index=index, word="".join(generator.choices("abcdefgh", k=7)))
        for index in range(label_count)
    ]
    shared_rows = generate_rows(generator, names[: 1 + label_count // 4])
    sides = []
    for path in "predicted.bed", "reference.bed":
        own_names = [name for name in names[len(shared_rows) :] if generator.random() < 0.7]
        repeated_names = [row[3] for row in shared_rows] * (use_count - 1)
        side = shared_rows + generate_rows(generator, own_names * use_count + repeated_names)
        generator.shuffle(side)
        write_file(path, "".join("\t".join(map(str, row)) + "\n" for row in side))
        sides.append(side)
    results = json.loads(cli("evaluate predicted.bed reference.bed --json"))
    actual = {
        label: {
            measure: [values[key] for key in ("predicted", "reference", "correct")]
            for measure, values in result.items()
        }
        for label, result in results.items()
    }
    assert actual == count_with_bedtools(sides)
