"""The `spans` evaluator, and the content detection that it shares with the text evaluators."""

import re
from io import BufferedReader, BytesIO

from seqlabel import Evaluator, SeqlabelError, evaluate, read_labels
from seqlabel.toolkit import Agreement, Annotation, detect_format

_BED_ROW = re.compile(r'(?:\d+\t)?[^\s,;]+(?:"?[\t ,;]+"?\d[\d.e+]*){2}(?:["\s,;]|$)')
_COORDINATE_HEADER = re.compile(
    r'(?i)start"?[\t,;]"?\w*(end|stop)"?([\t,;]|$)|^##fileformat=VCF|^#CHROM\tPOS\t|^@(HD|SQ)\t'
)
_BED_COMMENT_PREFIXES = "#", "track", "browser"


class FileSample:
    """The evidence of spans in `head`, the first bytes of a file.

    Attributes:
        lines: All lines.
        rows: The lines that are neither blank nor comments.
        bed_rows: The rows that begin with a name and two numbers.
        resembles_bed: Whether at least a third of the rows are `bed_rows`.
        has_span_format: Whether a label reader recognizes the file, or a header names coordinates.
    """

    def __init__(self, head: bytes) -> None:
        self.lines = head.decode("utf-8-sig", "replace").splitlines()
        self.rows = [
            line
            for line in self.lines
            if line.strip(" \t,;") and not line.startswith(_BED_COMMENT_PREFIXES)
        ]
        self.bed_rows = list(filter(_BED_ROW.match, self.rows))
        self.resembles_bed = 3 * len(self.bed_rows) >= len(self.rows) > 0
        label_format = detect_format("label_reader", BufferedReader(BytesIO(head), len(head) + 1))
        has_header = any(map(_COORDINATE_HEADER.search, self.lines[:3]))
        self.has_span_format = bool(label_format) or has_header


class SpanEvaluator(Evaluator):
    """Compare the spans of two label files, by position and by span."""

    exclusive_keys = "region", "feature_types", "label"
    is_fallback = True

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Return whether `head` is in a label format, or resembles BED."""
        sample = FileSample(head)
        return sample.has_span_format or sample.resembles_bed

    def compare_files(self, predicted: str, reference: str) -> dict[str, dict[str, Agreement]]:
        """Return the agreement of two label files, within the job's region if it has one."""
        if self.job_values.get("token_column") or self.job_values.get("tag_column"):
            raise SeqlabelError(
                "token_column and tag_column do not apply to spans; "
                "for a column file, give --unit tags"
            )
        annotations = self._apply_label_options(read_labels(predicted), read_labels(reference))
        return self.compare_annotations(*annotations)

    def compare_annotations(self, *annotations: Annotation) -> dict[str, dict[str, Agreement]]:
        """Return the agreement of the predicted and the reference annotation, within the region."""
        record_ids = {record_id for annotation in annotations for record_id in annotation.spans}
        return evaluate(*annotations, region=self.resolve_region(record_ids))

    def _apply_label_options(
        self, predicted: Annotation, reference: Annotation
    ) -> tuple[Annotation, Annotation]:
        """Return both annotations after `feature_types` and `label`, as docs/labels.md specifies."""
        feature_types = self.job_values["feature_types"]
        label = self.job_values["label"]
        predicts_label = label in predicted.collect_names()
        selects_reference = False
        if feature_types:
            predicted_types = predicted.collect_names().intersection(feature_types)
            selects_reference = (
                reference.features
                or predicted_types != set(feature_types)
                or not reference.collect_names().isdisjoint(feature_types)
            )
            if selects_reference:
                reference = reference.select_spans(feature_types)
            if predicted_types and not predicts_label:
                predicted = predicted.select_spans(predicted_types)
        if label:
            if selects_reference or predicts_label or label not in reference.collect_names():
                reference = reference.rename_spans(label)
            if not predicts_label:
                predicted = predicted.rename_spans(label)
        return predicted, reference
