"""A model's parameters, bound to the engine. This is the `hmm` that decoders and trainers receive."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from seqlabel.data.arrays import log
from seqlabel.data.batch import Batch
from seqlabel.engine.chain import Chain
from seqlabel.engine.scorer import Scorer
from seqlabel.engine.trellis import Trellis
from seqlabel.errors import located
from seqlabel.inference.encoding import encode_sequences, preprocess_batch
from seqlabel.inference.span_rules import SpanRules
from seqlabel.model.parameters import Parameters, model_key
from seqlabel.registry.options import build_dataclass, get_changed_options


@dataclass(eq=False, repr=False, kw_only=True)
class Model(Parameters):
    """Parameters and span rules, with access to the engine. `HMM` adds the user's methods."""

    spans: SpanRules | Any = model_key(dict[str, Any] | None, None)
    """The span rules, which may be given as a dict."""

    _cached_properties = (*Parameters._cached_properties, "chain", "scorer")

    def _validate_keys(self) -> None:
        super()._validate_keys()
        if not isinstance(self.spans, SpanRules):
            with located("spans"):
                self.spans = build_dataclass(SpanRules, self.spans or {})

    def replace(self, **changes: Any) -> Self:
        """Return a copy with the given keys changed. A dict for `spans` changes only its own rules."""
        if isinstance(changes.get("spans"), dict):
            changes["spans"] = get_changed_options(self.spans) | changes["spans"]
        return super().replace(**changes)

    @cached_property
    def chain(self) -> Chain:
        """The start, transition and end weights, in the engine's form."""
        return Chain(log(self.start), self.transitions, self.end)

    @cached_property
    def scorer(self) -> Scorer:
        """The emission, in the engine's form."""
        self.require_trained()
        return Scorer(self.emission, len(self.states))

    def encode_batch(self, sequences: Iterable[Any]) -> Batch:
        """Return the sequences or records as one batch, with their constraints. Gaps do not split."""
        items = sequences if isinstance(sequences, list | np.ndarray) else list(sequences)
        return preprocess_batch(self.emission, encode_sequences(self, items))

    def trellis(self, batch: Batch) -> Trellis:
        """Return the engine for `batch`: its `scores`, `best_path`, `posteriors` and `counts`."""
        return Trellis(self.chain, self.scorer, batch)
