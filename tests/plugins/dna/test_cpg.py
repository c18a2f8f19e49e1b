"""The CpG-island decoders."""

import numpy as np
import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqRecord import SeqRecord
from support import ROOT

import seqlabel
from seqlabel import Span

UCSC_TRACK = ROOT / "examples" / "human.islands.bed"
UCSC_ISLANDS = seqlabel.read_labels(UCSC_TRACK, label="CpG_island").spans["chr16_186963"]


def get_intervals(spans):
    return [(span.start, span.end) for span in spans]


def find_reference_islands(sequence):
    """Yield the start and end of each island, by a direct quadratic-time form of UCSC's rule."""
    end = 0
    while (start := sequence.find("CG", end)) >= 0:
        score = 0
        best_score = 0
        for position in range(start, len(sequence)):
            score += 17 if sequence.startswith("CG", position) else -1
            if score > best_score:
                best_score = score
                end = position + 2
            if score == 0:
                break
        c_count, g_count, cpg_count = map(sequence[start:end].count, ["C", "G", "CG"])
        if (
            end - start > 200
            and 2 * (c_count + g_count) > end - start
            and 5 * cpg_count * (end - start) > 3 * c_count * g_count
        ):
            yield start, end


@pytest.mark.parametrize("seed", range(20))
def test_rule_matches_reference_implementation(seed):
    # A CG about every 18 bases keeps the score near zero, which gives long segments and ties.
    random = np.random.default_rng(seed)
    spacings = (
        random.integers(0, 33 + seed % 3, 2000)
        if seed % 2
        else random.choice([14, 16, 16, 18], 2000)
    )
    sequence = "".join(
        "CG" + "GCCANGTCCA".ljust(length, "C")[:length].rstrip("C").ljust(length, "A")
        for length in spacings
    )[: 4096 * 7 + seed - 2]
    sequence = sequence.replace("AAAA", "GGGA")
    expected = list(find_reference_islands(sequence))
    assert expected
    assert get_intervals(seqlabel.load("cpg-ucsc").label(sequence)) == expected


def test_rule_on_masked_sequence_matches_ucsc_track(human):
    actual = get_intervals(seqlabel.load("cpg-ucsc").label(human, mask_lowercase=True))
    # The record's boundaries truncate the first and last islands.
    assert actual[1:] == get_intervals(UCSC_ISLANDS[1:-1])
    assert get_intervals(seqlabel.load("cpg-ucsc").label(human)) == list(
        find_reference_islands(human.upper())
    )


def test_masked_rule_has_higher_f1_than_rule(human):
    def compute_f1(name):
        spans = seqlabel.load(name).label(human)
        return seqlabel.evaluate(spans, UCSC_ISLANDS)["CpG_island"]["position"].f1

    assert compute_f1("cpg") > max(0.95, compute_f1("cpg-ucsc"))


def test_masked_rule_is_invariant_to_strand_and_case(human):
    hmm = seqlabel.load("cpg")
    length = len(human)
    forward = hmm.label(human)
    reverse = hmm.label(reverse_complement(human).upper())[::-1]
    assert get_intervals(forward) == [
        (length - end, length - start) for start, end in get_intervals(reverse)
    ]
    assert [span.confidence for span in forward] == pytest.approx(
        [span.confidence for span in reverse], abs=1e-9
    )


def test_island_measures_match_base_counts(human):
    for span in seqlabel.load("cpg").label(human):
        sequence = human[span.start : span.end].upper()
        c_count, g_count, cpg_count = map(sequence.count, ["C", "G", "CG"])
        expected = {
            "length": len(sequence),
            "cpg_count": cpg_count,
            "gc_share": (c_count + g_count) / len(sequence),
            "obs_exp": cpg_count * len(sequence) / (c_count * g_count),
        }
        assert span.values == pytest.approx(expected)
        assert 0 < span.confidence <= 1


def test_only_unmasked_rule_overlaps_assembly_gap(human):
    sequence = human[41_500:42_200] + "N" * 10 + human[42_200:43_000]
    covers_gap = [
        any(span.start < 705 < span.end for span in seqlabel.load(name).label(sequence))
        for name in ("cpg", "cpg-ucsc")
    ]
    assert covers_gap == [False, True]


def test_masked_rule_respects_forbidden_labels(human):
    hmm = seqlabel.load("cpg")
    spans = hmm.label(human, forbidden=[Span(0, 100_000, "CpG_island")])
    assert get_intervals(spans) == [
        interval for interval in get_intervals(hmm.label(human)) if interval[0] > 100_000
    ]


def test_annotate_adds_features_to_copy_of_seqrecord(human):
    hmm = seqlabel.load("cpg")
    record = SeqRecord(Seq(human), "id")
    features = hmm.annotate(record).features
    assert [
        (feature.location.start, feature.location.end) for feature in features
    ] == get_intervals(hmm.label(human))
    assert features[0].qualifiers["length"] == [str(len(features[0]))]
    assert record.features == []
