"""The decoding that the `label` and `plot` commands share."""

from collections.abc import Iterator

from seqlabel.api import label_records, load
from seqlabel.data.record_streams import reject_duplicate_ids
from seqlabel.data.result import Output, Result
from seqlabel.errors import located
from seqlabel.hmm import HMM
from seqlabel.inference.pipeline import MapFunction
from seqlabel.io.label_files import read_labels
from seqlabel.jobs.config import DecodingJob
from seqlabel.jobs.inputs import read_job_records, transform_model, transform_records
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import merge_specs


def load_decoding_model(job: DecodingJob) -> HMM:
    """Return the model of `job`, with the job's decoder, span rules and plugin options applied."""
    hmm = load(job.model)
    decoder = merge_specs(hmm.decoder, job.decoder)
    hmm = transform_model(job, hmm.replace(decoder=decoder, spans=job.get_shortcuts("spans")))
    if (
        get_registry().create_plugin("decoder", hmm.decoder).uses_parameters
        and not hmm.fit_to_input
    ):
        with located(job.model):
            hmm.require_trained()
    return hmm


def decode_records(
    job: DecodingJob, hmm: HMM, outputs: tuple[Output, ...], map_function: MapFunction = map
) -> Iterator[Result]:
    """Yield results with these `outputs` for the inputs of `job`, under its label constraints."""
    records = reject_duplicate_ids(read_job_records(job, hmm))
    for role in "known", "forbidden":
        if path := getattr(job, role):
            annotation = read_labels(path, job.feature_types, job.label)
            annotation = annotation.map_to_labels(hmm.label_map)
            records = annotation.attach_spans(records, role, complete=False)
    records = transform_records(job, records)
    return label_records(hmm, records, outputs=outputs, map_function=map_function)
