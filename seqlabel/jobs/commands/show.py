"""The `show` command."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from seqlabel.api import load
from seqlabel.data.arrays import Floats
from seqlabel.hmm import HMM
from seqlabel.io.files import open_output
from seqlabel.io.tables import align_columns
from seqlabel.jobs.config import ShowJob
from seqlabel.model.serialization import describe_model

_MAX_VALUES_PER_ROW = 32
_MAX_TEXT_LENGTH = 200


def run_job(job: ShowJob) -> None:
    """Write a description of the model, as text or as a Graphviz diagram."""
    hmm = load(job.model)
    graphviz = job.graphviz or job.output.lower().endswith((".dot", ".gv"))
    lines = _format_diagram(hmm) if graphviz else _format_report(hmm)
    with open_output(job.output) as stream:
        stream.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)


def _compute_run_lengths(hmm: HMM) -> Floats:
    """Return each state's expected run length, 1 / (1 - self-transition probability)."""
    with np.errstate(divide="ignore"):
        return 1 / np.maximum(1 - hmm.transitions.diagonal(), 0)


def _format_report(hmm: HMM) -> Iterator[str]:
    if hmm.description:
        yield from [hmm.description, ""]
    yield from _format_settings(hmm)
    if not hmm.emission.scores_positions:  # its states only name the labels
        return
    yield from _format_states(hmm)
    if hmm.has_transitions:
        edges = [
            (hmm.states[i], hmm.states[j], probability)
            for i, j, probability in _iterate_transitions(hmm)
        ]
        yield from _format_table([("from", "to", "probability"), *edges])
    for name, array in hmm.emission.parameters.items():
        if array[0].size > _MAX_VALUES_PER_ROW:
            yield from ["", f"{name}: {_format_inline(array)}"]
        else:
            rows = [(state, *row.ravel()) for state, row in zip(hmm.states, array, strict=True)]
            yield from _format_table([("state", name, *[""] * (array[0].size - 1)), *rows])


def _format_settings(hmm: HMM) -> Iterator[str]:
    keys = describe_model(hmm)
    keys |= {"decoder": hmm.decoder, "trainer": hmm.trainer}
    for name in hmm.emission.parameters:
        keys["emission"].pop(name, None)
    for name in "emission", "decoder", "spans", "trainer", "reader", "writer":
        if name in keys:
            yield f"{name}: {_format_inline(keys[name])}"
    if report := hmm.emission.scores_positions and hmm.training:
        yield f"training: {len(report.objectives)} iterations, stopped by {report.stopped}"
    if hmm.fit_to_input:
        yield "fitted to each input before labelling"
    if not hmm.trained:
        yield "not trained yet"
    elif hmm.emission.scores_positions:
        yield f"free parameters: {hmm.count_free_parameters():,}"


def _format_states(hmm: HMM) -> list[str]:
    labels = [f"{name} (background)" if name in hmm.background else name for name in hmm.labels]
    columns: dict[str, Any] = {"state": hmm.states, "label": labels, "start": hmm.start}
    if hmm.end is not None:
        columns["end"] = hmm.end
    if hmm.has_transitions:
        columns["expected run length"] = _compute_run_lengths(hmm)
    return _format_table([list(columns), *zip(*columns.values(), strict=True)])


def _iterate_transitions(hmm: HMM) -> Iterator[tuple[int, int, float]]:
    for source, target in zip(*hmm.transitions.nonzero(), strict=True):
        yield source, target, hmm.transitions[source, target]


def _format_inline(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{key} = {_format_inline(item)}".removeprefix("kind = ") for key, item in value.items()
        )
    text = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else str(value)
    return text if len(text) <= _MAX_TEXT_LENGTH else f"{text[:_MAX_TEXT_LENGTH]}..."


def _format_table(rows: Sequence[Sequence[Any]]) -> list[str]:
    return ["", *align_columns(rows)]


def _format_diagram(hmm: HMM) -> Iterator[str]:
    def escape_text(text: str) -> str:
        return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    yield from ["digraph model {", "  rankdir=LR;", "  start [shape=point];"]
    for index, (state, label) in enumerate(zip(hmm.states, hmm.labels, strict=True)):
        text = (
            escape_text(state) if label == state else f"{escape_text(state)}\\n{escape_text(label)}"
        )
        style = ", style=dashed" if label in hmm.background else ""
        yield f'  s{index} [label="{text}"{style}];'
    for target in np.flatnonzero(hmm.start).tolist():
        yield f'  start -> s{target} [label="{hmm.start[target]:.3g}"];'
    if hmm.has_transitions:
        for source, target, probability in _iterate_transitions(hmm):
            yield f'  s{source} -> s{target} [label="{probability:.3g}"];'
    yield "}"
