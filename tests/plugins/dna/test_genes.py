"""The gene model from Python: calls, training, and the properties of real assemblies."""

import logging
from itertools import pairwise

import pytest
from Bio.Seq import reverse_complement, translate
from support.genomes import LAMBDA, get_locations, simulate_genome

import seqlabel
from seqlabel import Record, SeqlabelError, Span

MODEL = seqlabel.load("genes")
PHAGE = next(seqlabel.read(LAMBDA)).sequence.decode()
TERMINASE = 710, 2636, "+"  # gene A, in RefSeq NC_001416.1


def label_sequences(sequences):
    results = seqlabel.label_records(MODEL, [Record("", each) for each in sequences])
    return [spans for result in results for _, spans in result]


def cut_fragments(letters):
    return [letters[start : start + 4000] for start in range(0, len(letters), 4000)]


@pytest.mark.parametrize(("gc", "code"), [(0.3, 11), (0.5, 11), (0.68, 11), (0.3, 4)])
def test_training_recovers_the_genes_and_the_genetic_code(gc, code, caplog):
    letters, genes = simulate_genome(0, gc, code)
    with caplog.at_level(logging.INFO, "seqlabel"):
        spans = MODEL.label(letters)
    assert (
        f"trained on one genome of {len(letters):,} bases, with genetic code {code}" in caplog.text
    )
    assert len(set(get_locations(spans)) & set(genes)) > 0.97 * max(len(genes), len(spans))
    assert {span.values["transl_table"] for span in spans} == {code}


def test_every_call_is_an_open_reading_frame():
    spans = MODEL.label(PHAGE)
    assert TERMINASE in get_locations(spans)
    assert any(left.end > right.start for left, right in pairwise(spans))
    for span in spans:
        bases = PHAGE[span.start : span.end]
        bases = bases if span.strand == "+" else reverse_complement(bases)
        assert 0.5 < span.confidence <= 1
        assert 0 < span.values["start_confidence"] <= 1
        if not (span.is_partial_start or span.is_partial_end):
            assert bases[:3] in ("ATG", "GTG", "TTG")
            assert translate(bases, 11, cds=True)


def test_reverse_complement_gives_the_mirrored_genes():
    letters = PHAGE[1001:30_000]
    forward, reverse = MODEL.label(letters), MODEL.label(reverse_complement(letters))
    reverse.sort(key=lambda span: -span.end)
    mirrored = [
        (len(letters) - s.end, len(letters) - s.start, "+-"[s.strand == "+"]) for s in reverse
    ]
    assert get_locations(forward) == mirrored
    assert [s.confidence for s in forward] == pytest.approx([s.confidence for s in reverse])
    assert forward[0].is_partial_start
    assert reverse[0].is_partial_end


def test_gap_splits_a_gene_into_two_partial_ones():
    spans = MODEL.label(PHAGE[:1500] + "N" * 50 + PHAGE[1550:])
    left, right = (span for span in spans if span.start == 710 or span.end == 2636)
    assert (left.end, left.is_partial_start, left.is_partial_end) == (1499, False, True)
    assert (right.start, right.is_partial_start, right.is_partial_end) == (1550, True, False)


def test_masked_and_forbidden_regions_hold_no_gene():
    lowercase = PHAGE[:1500] + PHAGE[1500:1600].lower() + PHAGE[1600:]
    assert TERMINASE in get_locations(MODEL.label(lowercase))
    for spans in (
        MODEL.label(lowercase, mask_lowercase=True),
        MODEL.label(PHAGE, forbidden=[Span(1500, 1600, "CDS", "+")]),
    ):
        assert len(spans) > 50
        assert all(span.end <= 1500 or span.start >= 1600 for span in spans)


def test_required_gene_is_rejected():
    with pytest.raises(SeqlabelError, match="position 711: the gene model cannot require a gene"):
        MODEL.label(PHAGE, known=[Span(710, 2636, "CDS", "+")])


def test_rotating_a_circular_record_rotates_its_genes():
    expected = get_locations(MODEL.label(PHAGE, decoder={"circular": True}))
    rotated = MODEL.label(Record("p", PHAGE[1500:] + PHAGE[:1500], is_circular=True))
    assert rotated[-1].end - len(PHAGE) == TERMINASE[1] - 1500
    starts = [(span.start + 1500) % len(PHAGE) for span in rotated]
    actual = [(a, a + s.end - s.start, s.strand) for a, s in zip(starts, rotated, strict=True)]
    assert sorted(actual) == expected


def test_contigs_train_together_but_a_mixture_does_not(caplog):
    first = cut_fragments(simulate_genome(0, 0.3, 4)[0])
    second = cut_fragments(simulate_genome(0, 0.68, 11)[0])
    with caplog.at_level(logging.INFO, "seqlabel"):
        label_sequences(first)
        spans = label_sequences(first + second)
    assert "trained on one genome" in caplog.messages[0]
    assert "mixture of species" in caplog.messages[1]
    codes = [each[0].values["transl_table"] for each in spans if each]
    assert codes[: len(first)].count(4) > 0.9 * len(first)
    assert set(codes[len(first) :]) == {11}


def test_saved_model_labels_without_training_again(tmp_path, caplog):
    letters, _ = simulate_genome(0, 0.5, 11)
    expected = MODEL.label(letters)
    for name in "model.npz", "model.toml":
        MODEL.fit([letters]).save(tmp_path / name)
        caplog.clear()
        with caplog.at_level(logging.INFO, "seqlabel"), seqlabel.settings(threads=1):
            assert seqlabel.load(tmp_path / name).label(letters) == expected
        assert not caplog.messages


@pytest.mark.parametrize("letters", ["", "N" * 5000, "ATG", "ACGTT" * 10, "TAAC" * 50_000], ids=len)
def test_sequence_without_genes_gives_none(letters):
    assert MODEL.label(letters) == []


def test_invalid_input_is_rejected():
    with pytest.raises(SeqlabelError, match="is this protein"):
        MODEL.label("MKLVFEQ")
    with pytest.raises(SeqlabelError, match="genetic_code is 7; expected one of 1, 2"):
        MODEL.label(PHAGE, genetic_code=7)
    with pytest.raises(SeqlabelError, match="cannot score single bases"):
        MODEL.score(PHAGE)
