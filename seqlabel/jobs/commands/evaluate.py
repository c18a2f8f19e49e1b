"""The `evaluate` command."""

import json
from collections.abc import Collection
from dataclasses import asdict

from seqlabel.data.metrics import Agreement
from seqlabel.errors import SeqlabelError, unknown
from seqlabel.extensions import Evaluator
from seqlabel.io.files import is_stream, open_input, open_output
from seqlabel.io.tables import row
from seqlabel.jobs.config import EvaluateJob
from seqlabel.jobs.inputs import resolve_region
from seqlabel.registry.manager import get_registry

EvaluatorClasses = dict[str, type[Evaluator]]

_DEFAULT_UNIT = "spans"


def run_job(job: EvaluateJob) -> None:
    """Compare the two files of `job`, and write the metrics as a table or as JSON."""
    agreements = _create_evaluator(job).compare_files(job.predicted, job.reference)
    metrics = {
        label: {item: _compute_metrics(agreement) for item, agreement in by_item.items()}
        for label, by_item in agreements.items()
    }
    with open_output(job.output) as stream:
        if job.json or job.output.lower().endswith(".json"):
            stream.write(json.dumps(metrics, indent=2, ensure_ascii=False).encode() + b"\n")
            return
        stream.write(row("label", "by", *_compute_metrics(Agreement())))
        for label, by_item in metrics.items():
            for item, values in by_item.items():
                stream.write(row(label, item, *(round(value, 4) for value in values.values())))


def _compute_metrics(agreement: Agreement) -> dict[str, float]:
    ratios = {name: getattr(agreement, name) for name in ("precision", "recall", "f1")}
    return ratios | asdict(agreement)


def _create_evaluator(job: EvaluateJob) -> Evaluator:
    registry = get_registry()
    evaluators: EvaluatorClasses = dict(registry.load_all("evaluator"))
    unit = job.unit or _select_unit(job, evaluators)
    if unit not in (entry.name for entry in registry.list_entries("evaluator")):
        raise unknown("unit", unit, evaluators)
    evaluator: type[Evaluator] = registry.find_entry("evaluator", unit).load()
    values = job.get_values()
    for other_unit, other in evaluators.items():
        for key in other.exclusive_keys:
            if values.get(key) and key not in evaluator.exclusive_keys:
                raise SeqlabelError(f"{key} applies to {other_unit}, but these files hold {unit}")

    def resolve_job_region(record_ids: Collection[str]) -> tuple[str, int, int] | None:
        return resolve_region(job.region, record_ids) if job.region else None

    return evaluator(values, resolve_job_region)


def _detect_units(path: str, evaluators: EvaluatorClasses) -> list[str]:
    """Return the units that `path` may hold; none for a pipe, which cannot be read twice."""
    if is_stream(path):
        return []
    with open_input(path) as stream:
        head = stream.peek()
    units = [unit for unit, evaluator in evaluators.items() if evaluator.recognises(head)]
    return [unit for unit in units if not evaluators[unit].is_fallback] or units


def _select_unit(job: EvaluateJob, evaluators: EvaluatorClasses) -> str:
    """Return the default unit if either file clearly holds it, else the first file's unit."""
    detected = [
        units
        for path in (job.predicted, job.reference)
        if (units := _detect_units(path, evaluators))
    ]
    if not detected or [_DEFAULT_UNIT] in detected:
        return _DEFAULT_UNIT
    if len(detected[0]) > 1:
        contents = dict.fromkeys(evaluators[unit].content_name or unit for unit in detected[0])
        *other_units, last_unit = evaluators
        raise SeqlabelError(
            f"{job.predicted} and {job.reference} may hold {' or '.join(contents)}; "
            f"give --unit {', '.join(other_units)} or {last_unit}"
        )
    return detected[0][0]
