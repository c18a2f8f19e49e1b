"""The hidden Markov model: the facade through which Python users reach every layer."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats
from seqlabel.data.record import Record, as_record
from seqlabel.data.span import Span
from seqlabel.engine import tables
from seqlabel.engine.paths import compute_path_scores
from seqlabel.errors import SeqlabelError
from seqlabel.inference.decoder import decode_path
from seqlabel.inference.encoding import encode_records, generate_segments
from seqlabel.inference.filtering import Belief, ParticleFilter
from seqlabel.inference.k_best import find_best_paths
from seqlabel.inference.model import Model
from seqlabel.inference.pipeline import Pipeline
from seqlabel.inference.return_types import Decoded, DecodedList, RaggedArray, Sample
from seqlabel.inference.sampling import Seed, make_generator, posterior_paths, sample_prior_path
from seqlabel.io.files import open_output
from seqlabel.io.seq_features import to_seq_feature
from seqlabel.model.markov_chain import MarkovChain
from seqlabel.model.parameters import model_key
from seqlabel.model.serialization import write_model
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import Spec, merge_specs
from seqlabel.training.criteria import Evidence
from seqlabel.training.dataset import Data, reject_single_sequence


@dataclass(eq=False, repr=False, kw_only=True)
class HMM(Model):
    """An immutable hidden Markov model: `fit` and `replace` return a new one.

    In every method, `x` is one sequence in any form that the emission encodes, or a `Record`, which
    can also carry constraints. Scores and tables are natural logarithms.

    Args:
        start: Shape (states,), or a dict by state. None is uniform.
        transitions: Shape (states, states), or dicts by state. None leaves them to training.
        emission: An `Emission`, with or without parameters.
        **keys: The other keys of a model file; see docs/models.md.
    """

    decoder: Spec = model_key(Spec, "viterbi")
    """The default decoder of `label`."""
    trainer: Spec = model_key(Spec, "baum-welch")
    """The default trainer of `fit`."""
    reader: Spec | None = model_key(Spec | None, None)
    """The reader of input files. By default, their content selects one."""
    writer: Spec | None = model_key(Spec | None, None)
    """The writer for an output whose suffix selects none."""
    fit_to_input: bool = model_key(bool, False)
    """Whether the model is trained on each input before it labels that input. `fit` clears it."""

    def score(self, x: Any) -> float:
        """Return log P(x), which is -inf if x is impossible."""
        return float(self.score_each([x])[0])

    def decode(self, x: Any, decoder: Spec = "viterbi") -> Decoded:
        """Return the most probable state path and its score, or those of another `decoder`."""
        return self.decode_each([x], decoder).get_item(0)

    def posterior(self, x: Any) -> Floats:
        """Return P(state at t | x), in shape (positions, states)."""
        return self.posterior_each([x]).joined

    def score_each(self, sequences: Iterable[Any]) -> Floats:
        """Return `score` for each of `sequences`, in shape (sequences,). It is faster than a loop."""
        return self.trellis(self.encode_batch(sequences)).scores()

    def decode_each(self, sequences: Iterable[Any], decoder: Spec = "viterbi") -> DecodedList:
        """Return `decode` for each of `sequences`, as a list that also has `joined` and `scores`."""
        batch = self.encode_batch(sequences)
        trellis = self.trellis(batch)
        if decoder == "viterbi" or not len(batch):
            path, scores = trellis.best_path()
        else:
            path = decode_path(
                get_registry().create_plugin("decoder", decoder), self, batch
            ).astype(np.int32)
            if path.min() < 0:
                raise SeqlabelError("this decoder leaves some positions without a state; use label")
            scores = compute_path_scores(trellis, path)
        return DecodedList(path, batch.bounds, scores)

    def posterior_each(self, sequences: Iterable[Any]) -> RaggedArray:
        """Return `posterior` for each of `sequences`, as a list that also has `joined`."""
        batch = self.encode_batch(sequences)
        trellis = self.trellis(batch)
        posteriors = np.empty((len(batch), len(self.states)))
        if len(batch):
            trellis.posteriors(lambda *_: None, posteriors)
        return RaggedArray(posteriors, batch.bounds)

    def label(
        self,
        x: Any,
        *,
        decoder: Spec | None = None,
        known: Iterable[Span] | None = None,
        forbidden: Iterable[Span] = (),
        **options: Any,
    ) -> list[Span]:
        """Return the spans of `x` that are not background.

        Args:
            x: One sequence or record.
            decoder: Another decoder than the model's, or options for it.
            known: Spans whose labels the result must have.
            forbidden: Spans whose labels it must not have.
            **options: Span rules, such as `min_length`, and the emission's `runtime_options`.
        """
        record = as_record(x)
        if known is not None:
            record = replace(record, known=[*(record.known or ()), *known])
        if forbidden:
            record = replace(record, forbidden=[*record.forbidden, *forbidden])
        plugin = get_registry().create_plugin("decoder", merge_specs(self.decoder, decoder))
        hmm = self._apply_options(options).adapt_to_records([record])
        [(_, spans)] = Pipeline(hmm, plugin).label_group([record])
        return spans

    def adapt_to_records(self, records: Sequence[Record]) -> Self:
        """Return the model that labels `records`: fitted to them if `fit_to_input` is set."""
        if self.fit_to_input and any(map(self._has_observations, records)):
            return self.fit(Data(lambda: records))
        return self

    def _has_observations(self, record: Record) -> bool:
        batch = encode_records(self, [record])
        return any(generate_segments(self.emission, batch, self.spans.split_at_gaps))

    def _apply_options(self, options: dict[str, Any]) -> Self:
        runtime_options = {}
        rules = {}
        for name, value in options.items():
            if name in self.emission.runtime_options:
                runtime_options[name] = value
            elif value is not False or hasattr(
                self.spans, name
            ):  # another emission's flag may be off
                rules[name] = value
        hmm = self.replace(spans=rules) if rules else self
        if runtime_options:
            hmm = hmm.replace(emission=self.emission.with_runtime_options(**runtime_options))
        return hmm

    def annotate(self, record: Any, **options: Any) -> Any:
        """Return a copy of a Biopython SeqRecord, with a SeqFeature for each span of `label`."""
        annotated = copy(record)
        features = [to_seq_feature(span, len(record)) for span in self.label(record, **options)]
        annotated.features = [*record.features, *features]
        return annotated

    def forward(self, x: Any) -> Floats:
        """Return log P(x up to t, state at t), in shape (positions, states)."""
        return tables.compute_forward_table(self.trellis(self.encode_batch([x])))

    def backward(self, x: Any) -> Floats:
        """Return log P(x after t | state at t), in shape (positions, states)."""
        return tables.compute_backward_table(self.trellis(self.encode_batch([x])))

    def viterbi(self, x: Any) -> Floats:
        """Return the log probability of x up to t with the best path to each state, in the same shape."""
        return tables.compute_viterbi_table(self.trellis(self.encode_batch([x])))

    def score_path(self, x: Any, path: Sequence[int | str] | NDArray[Any]) -> float:
        """Return log P(x, path), for a `path` of state indices or names."""
        batch = self.encode_batch([x])
        states = self.get_state_indices(path)
        if len(states) != len(batch):
            raise SeqlabelError(f"the path has {len(states)} states for {len(batch)} observations")
        return float(compute_path_scores(self.trellis(batch), states)[0]) if len(batch) else 0.0

    def best_paths(self, x: Any, k: int) -> list[Decoded]:
        """Return the `k` most probable paths, best first; or fewer, if no more are possible."""
        return list(map(Decoded._make, find_best_paths(self.trellis(self.encode_batch([x])), k)))

    def sample(self, length: int, seed: Seed = None) -> Sample:
        """Draw `length` observations and their state path. `seed` is an integer or a Generator."""
        self.require_trained()
        random = make_generator(seed)
        path = sample_prior_path(self.chain, length, random)
        return Sample(self.emission.decode(self.emission.sample(path, random)), path)

    def sample_paths(self, x: Any, count: int, seed: Seed = None) -> NDArray[np.int32]:
        """Draw state paths from P(path | x), in shape (count, positions)."""
        return posterior_paths(self.trellis(self.encode_batch([x])), count, make_generator(seed))[0]

    def belief(self, x: Any = None) -> Belief:
        """Return an exact online filter, which has already observed `x` if that is given."""
        belief = Belief(self)
        return belief if x is None else belief.update(x)

    def particle_filter(self, particles: int = 1000, seed: Seed = None) -> ParticleFilter:
        """Return an approximate online filter with this number of `particles`."""
        return ParticleFilter(self, particles, make_generator(seed))

    @property
    def markov_chain(self) -> MarkovChain:
        """The chain of the hidden states."""
        self.require_trained()
        return MarkovChain(self.transitions, self.start)

    def fit(
        self,
        sequences: Iterable[Any] | Data,
        labels: Iterable[Any] | None = None,
        *,
        trainer: Spec | None = None,
        **options: Any,
    ) -> Self:
        """Return a new model, trained from this one.

        Args:
            sequences: A list of sequences or records, or a `Data`.
            labels: For each sequence: None; a list of spans, outside which all is background; or a
                label for each position, by name or index, with None or -1 where it is unknown.
            trainer: Another trainer than the model's.
            **options: The trainer's options.
        """
        data = Data.from_sequences(sequences, labels)
        spec = merge_specs(merge_specs(self.trainer, trainer), options)
        trained: Self = get_registry().create_plugin("trainer", spec).train(self, data)
        return trained.replace(fit_to_input=False) if trained.fit_to_input else trained

    def evidence(self, sequences: Iterable[Any]) -> Evidence:
        """Return the log-likelihood, AIC and BIC of `sequences`, for choosing between models."""
        batch = self.encode_batch(sequences)
        reject_single_sequence(sequences, batch)
        score = float(self.trellis(batch).scores().sum())
        return Evidence(score, len(batch), self.count_free_parameters())

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file: TOML, or an archive if `path` ends in .npz, which suits large arrays."""
        with open_output(path) as stream:
            write_model(self, stream, path)
