"""Property tests of `read_labels` on generated, edited and corrupted files."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_file
from support.fuzzing import NEUTRAL_EDITS, SEEDED, check_corruptions

import seqlabel
from seqlabel import HMM, Discrete, SeqlabelError, Span

NAMES = st.text("ab1:;=%|,é字&", max_size=4).map("x{}".format)
SPANS = st.builds(
    lambda start, length, label, strand: Span(start, start + length, label, strand),
    st.integers(0, 2**40),
    st.integers(1, 1000),
    NAMES,
    st.sampled_from("+-"),
)
ANNOTATIONS = st.dictionaries(
    NAMES, st.lists(SPANS, min_size=1, max_size=3), min_size=1, max_size=3
)
SAMPLE_FILES = {
    "bed": b"a\t0\t300\tx\t0\t+\t0\t0\t0\t2\t100,200,\t0,100,\nb\t1\t5\n",
    "gff3": b"##gff-version 3\na%3B\t.\tx\t1\t9\t.\t+\t.\tID=1\n",
}


def format_bed(annotation):
    return "".join(
        f"{record_id}\t{span.start}\t{span.end}\t{span.label}\t0\t{span.strand}\n"
        for record_id, spans in annotation.items()
        for span in spans
    )


def format_gff3(annotation):
    return "##gff-version 3\n" + "".join(
        f"{quote(record_id)}\t.\t{quote(span.label)}\t{span.start + 1}\t{span.end}\t.\t{span.strand}\t.\t.\n"
        for record_id, spans in annotation.items()
        for span in spans
    )


@pytest.mark.parametrize("format_file", [format_bed, format_gff3])
def test_generated_file_gives_its_spans_before_and_after_neutral_edits(tmp_path, format_file):
    @SEEDED
    @given(ANNOTATIONS)
    def check_annotation(expected):
        text = format_file(expected)
        for content in text, *(edit(text) for edit in NEUTRAL_EDITS.values()):
            assert seqlabel.read_labels(write_file(tmp_path / "labels", content)).spans == expected

    check_annotation()


@pytest.mark.parametrize("file_format", ["bed", "gff3"])
def test_written_labels_round_trip(cli, file_format):
    @SEEDED
    @given(
        st.text("ab1:;=%|,&", max_size=4).map("x{}".format),
        st.lists(st.tuples(st.integers(1, 9), st.sampled_from("+-")), min_size=1, max_size=4),
    )
    def check_round_trip(label, runs):
        # Each symbol identifies its state, so the decoded spans are known.
        emission = Discrete([[1, 0, 0], [0, 1, 0], [0, 0, 1]], ["0", "+", "-"])
        labels = ["background", f"{label}(+)", f"{label}(-)"]
        hmm = HMM(None, [[1 / 3] * 3] * 3, emission, labels=labels, background=["background"])
        hmm.save("model.toml")
        symbols = []
        expected = []
        for length, strand in runs:
            expected.append(Span(len(symbols), len(symbols) + length, label, strand))
            symbols += [strand] * length + ["0"]
        write_file("record.txt", " ".join(symbols))
        cli(f"label -m model.toml record.txt -o out.{file_format}")
        assert seqlabel.read_labels(f"out.{file_format}").spans == {"record": expected}

    check_round_trip()


@pytest.mark.parametrize("file_format", SAMPLE_FILES)
def test_corrupted_file_is_rejected_or_gives_valid_spans(tmp_path, file_format):
    def is_accepted(content):
        try:
            annotation = seqlabel.read_labels(write_file(tmp_path / "labels", content))
        except SeqlabelError:
            return False
        spans = [span for record_spans in annotation.spans.values() for span in record_spans]
        for span in spans:
            assert 0 <= span.start <= span.end
            assert span.strand in ("+", "-", None)
        return bool(spans)

    check_corruptions(SAMPLE_FILES[file_format], is_accepted)
