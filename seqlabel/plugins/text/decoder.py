"""The `words` decoder."""

from dataclasses import dataclass

import numpy as np

from seqlabel import Batch, Model, Spans
from seqlabel.plugins.decoders.viterbi import Viterbi
from seqlabel.plugins.text.kernels.boundaries import CODE_POINT_MASK, SPACE
from seqlabel.plugins.text.segmentation.base_emission import SegmentationEmission
from seqlabel.plugins.text.segmentation.encoding import get_category_table
from seqlabel.plugins.text.tagging.schemes import TagScheme


@dataclass(frozen=True)
class WordDecoder(Viterbi):
    """Viterbi for text. It omits a segmenter's white space, and ends a tagger's spans at E tags."""

    def spans(self, hmm: Model, batch: Batch) -> Spans:
        """Return the words or entities on the Viterbi path of `hmm` through `batch`."""
        if not isinstance(hmm.emission, SegmentationEmission):
            return self._decode_tag_spans(hmm, batch)
        spans = super().spans(hmm, batch)
        first_characters = batch.observations[spans.starts] & CODE_POINT_MASK
        return spans[get_category_table()[first_characters] != SPACE]

    def _decode_tag_spans(self, hmm: Model, batch: Batch) -> Spans:
        """Return spans that also end at each E tag: in IOE no state marks the next one's start."""
        scheme = TagScheme.from_tags(hmm.states)
        ends_span = np.array([scheme.parse_tag(tag)[0] in "ES" for tag in hmm.states])
        path = self.path(hmm, batch)
        boundaries = np.union1d(batch.bounds, np.flatnonzero(ends_span[path]) + 1)
        return hmm.label_map.merge_runs(
            [hmm.label_map.find_runs(range(len(path)), path)], boundaries
        )
