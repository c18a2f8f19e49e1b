"""The DNA emission."""

from itertools import product

import numpy as np
import pytest
from Bio.Data.IUPACData import ambiguous_dna_values
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from numpy.testing import assert_allclose
from support.reference import Reference, get_log_parameters

import seqlabel
from seqlabel import DNA, HMM


def make_dna_model(order):
    probabilities = np.random.default_rng(order).dirichlet(np.ones(4), (2, 4**order))
    return HMM([0.3, 0.7], [[0.9, 0.1], [0.2, 0.8]], DNA(probabilities, order))


def compute_reference_scores(emission, sequence):
    """Return the log probabilities (positions, states), by enumerating each letter's contexts."""
    order = emission.order
    probabilities = []
    context_indices = {kmer: index for index, kmer in enumerate(product("ACGT", repeat=order))}
    for position, letter in enumerate(sequence):
        context = ("N" * order + sequence)[position : position + order]
        last_ambiguous = max(
            (index for index, base in enumerate(context) if base not in "ACGT"), default=-1
        )
        contexts = [
            context_indices[kmer]
            for kmer in product(*["ACGT"] * (last_ambiguous + 1), *context[last_ambiguous + 1 :])
        ]
        bases = ["ACGT".index(base) for base in ambiguous_dna_values[letter]]
        probabilities.append(emission.probabilities[:, contexts].mean(1)[:, bases].sum(1))
    return np.log(probabilities)


@pytest.mark.parametrize("order", [0, 1, 2, 5])
def test_scores_match_reference_for_all_iupac_letters(order):
    hmm = make_dna_model(order)
    random = np.random.default_rng(0)
    ambiguous = "".join(random.choice(list("ACGT" * 8 + "RYSWKMBDHVN"), 400))
    sequences = ["A", "NC", ambiguous + hmm.sample(2500, 0).observations + ambiguous, "GATTACA"]
    expected = [
        Reference(
            *get_log_parameters(hmm, sequence, compute_reference_scores(hmm.emission, sequence))
        ).score
        for sequence in sequences
    ]
    with seqlabel.settings(block=512):
        assert_allclose(hmm.score_each(sequences), expected)
        assert_allclose(
            hmm.score_each([sequence.lower().replace("t", "u") for sequence in sequences]), expected
        )


def test_ambiguous_letter_probability_is_sum_over_bases():
    for hmm, text in (make_dna_model(0), "AC{}T"), (make_dna_model(2), "ACT{}"):
        total = np.logaddexp(hmm.score(text.format("A")), hmm.score(text.format("G")))
        assert hmm.score(text.format("R")) == pytest.approx(total)


def test_objective_increases_on_short_ambiguous_reads():
    random = np.random.default_rng(0)
    reads = ["".join(random.choice(list("AAACGTTRN"), 6)) for _ in range(300)]
    assert (np.diff(make_dna_model(2).fit(reads, max_iter=30).training.objectives) > 0).all()


def test_supervised_training_recovers_true_model():
    true_model = make_dna_model(1)
    sequence, path = true_model.sample(200_000, 0)
    actual = HMM(None, None, DNA(order=1), states=2).fit([sequence], [path], trainer="supervised")
    assert_allclose(actual.emission.probabilities, true_model.emission.probabilities, atol=0.02)


def test_all_sequence_types_give_equal_spans(human):
    hmm = seqlabel.load("cpg-durbin")
    expected = hmm.label(human)
    assert len(expected) > 10
    for sequence in human.upper(), human.encode(), Seq(human), SeqRecord(Seq(human), "id"):
        assert hmm.label(sequence) == expected


def test_spans_are_equal_at_both_ends_of_50_megabases(human):
    fragment = human[40_000:45_000]
    spans = seqlabel.load("cpg-durbin").label(fragment + "TGCA" * 12_500_000 + fragment)
    actual = [(span.start % 50_005_000, span.end % 50_005_000) for span in spans]
    assert actual
    assert actual[: len(actual) // 2] == actual[len(actual) // 2 :]


@pytest.mark.parametrize("gap", ["N" * 10, "n" * 50_000])
@pytest.mark.parametrize("decoder", ["viterbi", "posterior"])
def test_no_span_overlaps_assembly_gap(gap, decoder):
    hmm = seqlabel.load("cpg-durbin")
    island = "CG" * 150
    spans = hmm.label(island + gap + island, decoder=decoder, merge_gap=100_000)
    assert [(span.start, span.end) for span in spans] == [
        (0, 300),
        (300 + len(gap), 600 + len(gap)),
    ]
    assert hmm.label(gap) == []
    assert len(hmm.label(island + "N" * 9 + island)) == 1


def test_masked_bases_are_not_an_assembly_gap():
    hmm = seqlabel.load("cpg-durbin")
    sequence = "CG" * 150 + "cg" * 20 + "CG" * 150
    assert [(span.start, span.end) for span in hmm.label(sequence, mask_lowercase=True)] == [
        (0, 640)
    ]
    assert hmm.label(sequence.lower(), mask_lowercase=True) == []
