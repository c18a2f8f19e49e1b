"""The contract of a label reader, and reading a label file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from io import BufferedReader
from os import PathLike
from typing import ClassVar

from seqlabel.data.annotation import Annotation
from seqlabel.data.span import Span
from seqlabel.io.files import format_input_name, open_input
from seqlabel.io.reader import detect_format
from seqlabel.registry.manager import get_registry

_DEFAULT_LABEL_READER = "bed"


class LabelReader(ABC):
    """Reads spans on named records. Write one as a dataclass of its options."""

    plugin_kind: ClassVar[str] = "label_reader"
    features: ClassVar[bool] = False
    """Whether the labels are feature types, of which a model ignores those that it lacks."""

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Return whether a file that begins with `head`, up to 64 kB, is certainly in this format."""
        return False

    @abstractmethod
    def read(self, stream: BufferedReader) -> Iterator[tuple[str, Span]]:
        """Yield each span after its record's id. An empty label is a span with no class name.

        For a feature with no definite location, yield a span whose `values` hold a message under
        `location_error`. It is raised only if that feature type is used.
        """


def read_labels(
    path: str | PathLike[str], feature_types: Sequence[str] = (), label: str | None = None
) -> Annotation:
    """Read a label file, whose format is detected from its content.

    Args:
        path: A BED, GFF3, GTF, GenBank or EMBL file, or one that a plugin reads.
        feature_types: If given, keep only the spans with these types or names.
        label: If given, the label for all spans that are kept.

    Returns:
        An annotation whose `spans` maps each record id to its spans.
    """
    spans: dict[str, list[Span]] = {}
    location_errors: dict[str, str] = {}
    with open_input(path) as stream:
        reader = get_registry().create_plugin(
            "label_reader", detect_format("label_reader", stream) or _DEFAULT_LABEL_READER
        )
        for record_id, span in reader.read(stream):
            if "location_error" in span.values:
                location_errors.setdefault(span.label, span.values["location_error"])
            else:
                spans.setdefault(record_id, []).append(span)
    annotation = Annotation(format_input_name(path), spans, reader.features, location_errors)
    if feature_types:
        annotation = annotation.select_spans(feature_types)
    return annotation.rename_spans(label) if label else annotation
