"""The public functions that combine an `HMM` with files and with streams of records."""

from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike

from seqlabel.data.record import Record
from seqlabel.data.result import Output, Result
from seqlabel.hmm import HMM
from seqlabel.inference.pipeline import MapFunction, Pipeline
from seqlabel.io.reader import read_records
from seqlabel.model.serialization import read_model
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import Spec, merge_specs
from seqlabel.training.input_fitting import split_inputs

_DEFAULT_READER = "fasta"


def load(model: str | PathLike[str]) -> HMM:
    """Return the model in a file, or the bundled model of that name."""
    return read_model(HMM, model)


def read(
    path: str | PathLike[str],
    model: HMM | None = None,
    reader: Spec | None = None,
    *,
    examples: bool = False,
) -> Iterator[Record]:
    """Yield the records of a file.

    Args:
        path: The file, which may be compressed, or - for standard input.
        model: Supplies its own `reader`, and the reader for content that none recognizes.
        reader: A reader's name or its options. By default, the content selects the reader.
        examples: Whether to read the file's own labels too, for training.
    """
    spec = merge_specs((model and model.reader) or {}, reader)
    return read_records(
        path, spec, model.emission.default_reader if model else _DEFAULT_READER, examples
    )


def label_records(
    hmm: HMM,
    records: Iterable[Record],
    *,
    outputs: tuple[Output, ...] = ("spans",),
    map_function: MapFunction = map,
) -> Iterator[Result]:
    """Label a stream of records with the model's decoder and span rules.

    Args:
        hmm: The model. With `fit_to_input`, it is first trained on each source file.
        records: The records, which are read only as the results are.
        outputs: The parts of each result to compute: `spans`, `path` or `posteriors`.
        map_function: Computes the spans of each group. It may run on other machines.

    Returns:
        One result for each group of records. Iterating a result yields each record with its spans.
    """
    decoder = get_registry().create_plugin("decoder", hmm.decoder)
    if not hmm.fit_to_input:
        return Pipeline(hmm, decoder, outputs).label_records(records, map_function)
    return chain.from_iterable(
        Pipeline(hmm.adapt_to_records(first), decoder, outputs).label_records(each, map_function)
        for first, each in split_inputs(records)
    )
