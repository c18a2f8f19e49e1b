"""The `genes` evaluator."""

from dataclasses import replace

from seqlabel import SeqlabelError, Span
from seqlabel.plugins.evaluators import SpanEvaluator
from seqlabel.toolkit import Agreement, Annotation


class GeneEvaluator(SpanEvaluator):
    """Compare whole genes: by strand and stop codon, and with both ends exact."""

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Return False, since a file of genes is also a file of spans."""
        return False

    def compare_annotations(self, *annotations: Annotation) -> dict[str, dict[str, Agreement]]:
        """Return the agreement by `stop` and `exact`. Of a file of features, only CDS counts."""
        genes = list(map(self._select_genes, annotations))
        stops = [
            replace(
                each, spans={key: list(map(_get_last_base, row)) for key, row in each.spans.items()}
            )
            for each in genes
        ]
        by_stop, exact = super().compare_annotations(*stops), super().compare_annotations(*genes)
        return {
            label: {"stop": by_stop.get(label, {}).get("span", Agreement()), "exact": each["span"]}
            for label, each in exact.items()
        }

    def _select_genes(self, annotation: Annotation) -> Annotation:
        if annotation.features and annotation.spans and not self.job_values["feature_types"]:
            annotation = annotation.select_spans(["CDS"])
        for record_id, spans in annotation.spans.items():
            if span := next((span for span in spans if not span.strand), None):
                raise SeqlabelError(
                    f"{annotation.source}, record {record_id!r}: the gene at {span.start + 1}-{span.end} "
                    "has no strand, so its stop codon is unknown"
                )
        return annotation


def _get_last_base(gene: Span) -> Span:
    start = gene.end - 1 if gene.strand == "+" else gene.start
    return replace(gene, start=start, end=start + 1)
