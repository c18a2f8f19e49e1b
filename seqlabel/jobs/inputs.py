"""A job's inputs: record and region selection, and the transformations of plugin options."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

from seqlabel.api import read
from seqlabel.data.record import Record
from seqlabel.errors import SeqlabelError, UsageError, format_truncated_list, unknown
from seqlabel.hmm import HMM
from seqlabel.io.files import format_input_name
from seqlabel.jobs.config import SequenceJob
from seqlabel.registry.options import merge_specs

_REGION = re.compile(r"(.+):(\d[\d,]*)(?:-|–|\.\.)(\d[\d,]*)")
_UNBOUNDED = 2**62
_MAX_SUGGESTED_IDS = 1000


def parse_region(text: str) -> tuple[str, int, int]:
    """Return the id and the 0-based, half-open interval of NAME:START-END, or of all of NAME."""
    if not (match := _REGION.fullmatch(text)):
        return text, 0, _UNBOUNDED
    first, last = (int(number.replace(",", "")) for number in match.groups()[1:])
    if not 1 <= first <= last:
        raise UsageError(f"the region {text} must start at 1 or later, and not after its end")
    return match[1], first - 1, last


def resolve_region(text: str, record_ids: Collection[str]) -> tuple[str, int, int]:
    """Like `parse_region`, but `text` means a whole record if it is one of `record_ids`.

    Raises:
        SeqlabelError: `text` is both a record's id and a valid interval of another record.
    """
    if text not in record_ids:
        return parse_region(text)
    try:
        name, start, end = parse_region(text)
    except UsageError:
        return text, 0, _UNBOUNDED
    if name != text and name in record_ids:
        raise SeqlabelError(
            f"the region {text} is ambiguous: it is a record's id, and an interval of the record "
            f"{name!r}; write {text}:1-END for the first, or {name}:{start + 1}..{end} for the second"
        )
    return text, 0, _UNBOUNDED


def transform_model(job: SequenceJob, hmm: HMM) -> HMM:
    """Return `hmm` after the plugin options of `job`."""
    for option in job.create_options():
        hmm = option.transform_model(hmm)
    return hmm


def transform_records(
    job: SequenceJob,
    records: Iterable[Record],
    split_record: Callable[[Record], list[Record]] = lambda record: [record],
) -> Iterator[Record]:
    """Yield the parts from `split_record` of each of `records`, after the plugin options of `job`."""
    options = job.create_options()

    def transform_record(record: Record) -> list[Record]:
        parts = split_record(record)
        for option in options:
            parts = option.transform_records(parts)
        return parts

    return chain.from_iterable(map(transform_record, records))


def read_job_records(job: SequenceJob, model: HMM, examples: bool = False) -> Iterator[Record]:
    """Return the records of `job.inputs` that `job.records` and `job.region` select.

    Args:
        job: The job.
        model: Supplies the default reader.
        examples: Whether to also read the labels that the files contain.
    """
    reader = merge_specs(job.reader or {}, job.get_shortcuts("reader"))
    records = chain.from_iterable(
        read(path, model, reader, examples=examples) for path in job.inputs
    )
    source = format_truncated_list(map(format_input_name, job.inputs))
    if job.region is None:
        return _select_records(records, job.records, source) if job.records else records
    if not job.records:
        return _select_region(records, job.region, source)
    if set(job.records) != {resolve_region(job.region, job.records)[0]}:
        raise UsageError(
            f"--region {job.region} selects one record, and --record selects "
            f"{format_truncated_list(job.records)}; give only one of the two options"
        )
    return _select_region(_select_records(records, job.records, source), job.region, source)


def _select_records(records: Iterable[Record], ids: list[str], source: str) -> Iterator[Record]:
    """Yield the records with these `ids`; then raise an error if one was not in `source`."""
    selected_ids = set(ids)
    missing_ids = dict.fromkeys(ids)
    other_ids: list[str] = []
    for record in records:
        if record.id in selected_ids:
            missing_ids.pop(record.id, None)
            yield record
        elif len(other_ids) < _MAX_SUGGESTED_IDS:
            other_ids.append(record.id)
    if missing_ids:
        raise SeqlabelError(f"{source}: {unknown('record', next(iter(missing_ids)), other_ids)}")


def _select_region(records: Iterable[Record], region: str, source: str) -> Iterator[Record]:
    """Yield the record, or the interval of a record, that `region` names in `source`."""
    try:
        name = parse_region(region)[0]
    except UsageError:  # raised again below, unless it is a record's id such as chr1:0-900
        name = region
    matched_ids: set[str] = set()
    other_ids: list[str] = []
    for record in records:
        if record.id in (region, name):
            matched_ids.add(record.id)
            _, start, end = resolve_region(region, matched_ids)
            yield record if record.id == region else _slice_record(record, start, end)
        elif len(other_ids) < _MAX_SUGGESTED_IDS:
            other_ids.append(record.id)
    if not matched_ids:
        raise SeqlabelError(f"{source}: {unknown('record', parse_region(region)[0], other_ids)}")


def _slice_record(record: Record, start: int, end: int) -> Record:
    if start >= record.end:
        raise SeqlabelError(f"{record.format_location()} ends at {record.end}, before the region")
    if end <= record.start:
        raise SeqlabelError(
            f"{record.format_location()} starts at {record.start + 1}, after the region"
        )
    return record.select_regions([(start, end)])[0]
