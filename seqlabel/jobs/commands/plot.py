"""The `plot` command."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seqlabel.api import load
from seqlabel.data.arrays import Floats, Positions
from seqlabel.data.record import Record
from seqlabel.data.result import Result
from seqlabel.data.span import Span
from seqlabel.errors import SeqlabelError, UsageError, format_truncated_list, unknown
from seqlabel.hmm import HMM
from seqlabel.io.files import open_output
from seqlabel.io.label_files import read_labels
from seqlabel.jobs.config import PlotJob
from seqlabel.jobs.decoding import decode_records, load_decoding_model
from seqlabel.registry.extras import import_extra
from seqlabel.registry.manager import get_registry

_IMAGE_FORMATS = "png", "svg", "pdf"
_MAX_BIN_COUNT = 1500
_MAX_ARROW_COUNT = 100
_STYLE = {
    "text.parse_math": False,  # a dollar sign in a name is literal
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "seqlabel",  # with _UNDATED_METADATA, this makes the output reproducible
}
_UNDATED_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class _SpanRow(NamedTuple):
    name: str
    spans: Sequence[Span]


def get_image_format(path: str) -> str:
    """Return the image format that the suffix of `path` names, or raise UsageError."""
    image_format = Path(path).suffix[1:].lower()
    if image_format not in _IMAGE_FORMATS:
        raise UsageError(f"{path}: {unknown('picture format', image_format, _IMAGE_FORMATS)}")
    return image_format


def run_job(job: PlotJob) -> None:
    """Plot the region that `job` selects or, if it has no input, the model's training curve."""
    image_format = get_image_format(job.output)
    with import_extra("matplotlib", "plot").rc_context(_STYLE), open_output(job.output) as stream:
        figure = import_extra("matplotlib.figure", "plot").Figure((10, 4.5), layout="constrained")
        if job.inputs:
            _draw_region(figure, job, load_decoding_model(job))
        else:
            _draw_training_curve(figure, job.model, load(job.model))
        metadata = _UNDATED_METADATA.get(image_format)
        figure.savefig(stream, format=image_format, dpi=130, metadata=metadata)


def _draw_training_curve(figure: Any, name: str, hmm: HMM) -> None:
    if not (hmm.training and hmm.training.objectives):
        raise SeqlabelError(f"{name} holds no training curve; to plot a region, give an input")
    axes = figure.subplots()
    objectives = hmm.training.objectives
    axes.plot(range(1, len(objectives) + 1), objectives, marker=".")
    title = _replace_unprintable(f"{name}: stopped by {hmm.training.stopped}")
    axes.set(xlabel="iteration", ylabel="objective", title=title)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)


def _replace_unprintable(text: str) -> str:
    """A control character would make an SVG file invalid."""
    return "".join(char if char.isprintable() else "\N{REPLACEMENT CHARACTER}" for char in text)


def _decode_single_record(job: PlotJob, hmm: HMM) -> Result:
    results = list(islice(decode_records(job, hmm, ("spans", "posteriors")), 2))
    records = [record for result in results for record in result.records]
    if not records:
        raise SeqlabelError(f"{format_truncated_list(job.inputs)}: there is no record to draw")
    first = records[0]
    if len(records) > 1:
        raise SeqlabelError(
            f"{first.source} has several records; choose one with --region {first.id}"
        )
    if not len(first.sequence):
        raise SeqlabelError(f"{first.format_location()} is empty")
    return results[0]


def _read_reference_spans(path: str, job: PlotJob, hmm: HMM, record: Record) -> Sequence[Span]:
    reference = read_labels(path, job.feature_types, job.label)
    reference.check_ids([record.id], record.source)
    if reference.features:
        reference = reference.map_to_labels(hmm.label_map)
    return reference.get_record_spans(record)


def _draw_region(figure: Any, job: PlotJob, hmm: HMM) -> None:
    result = _decode_single_record(job, hmm)
    [(record, spans)] = result
    labels = [hmm.label_map.names[index] for index in np.flatnonzero(~hmm.label_map.is_background)]
    colors = {label: f"C{index}" for index, label in enumerate(labels)}
    rows = [_SpanRow(_replace_unprintable(Path(job.model).stem), spans)]
    if job.reference:
        rows.append(_SpanRow("reference", _read_reference_spans(job.reference, job, hmm, record)))
    panel_classes = get_registry().load_all("plot_panel")
    panels = [panel() for _, panel in panel_classes if panel.supports_model(hmm)]

    has_posteriors = result.hmm.trained and hmm.emission.scores_positions
    heights = [0.5 * len(rows)] + [1.2] * (has_posteriors + len(panels))
    figure.subplots(len(heights), sharex=True, height_ratios=heights)
    all_axes = list(figure.axes)
    bin_bounds = np.linspace(0, len(record.sequence), _MAX_BIN_COUNT + 1)
    bin_bounds = np.unique(bin_bounds.astype(np.int64))
    _draw_spans(all_axes[0], rows, colors)
    if has_posteriors:
        _draw_posteriors(all_axes[1], result, bin_bounds, colors)
    for panel, axes in zip(panels, all_axes[1 + has_posteriors :], strict=True):
        panel.draw_record(axes, hmm, record, bin_bounds)
    all_axes[-1].set(xlim=(record.start, record.end), xlabel=_replace_unprintable(record.id))
    all_axes[-1].xaxis.get_major_locator().set_params(integer=True)
    all_axes[-1].xaxis.set_major_formatter("{x:,.0f}")


def _draw_spans(axes: Any, rows: list[_SpanRow], colors: dict[str, str]) -> None:
    """The first row is the model's, in color. A strand takes half of a row's height."""
    for index, row in enumerate(rows):
        for strand, bottom, height in (None, -0.35, 0.7), ("+", 0, 0.35), ("-", -0.35, 0.35):
            spans = [span for span in row.spans if span.strand == strand]
            bar_colors = ["0.3" if index else colors[span.stranded_label] for span in spans]
            bars = [(span.start, span.end - span.start) for span in spans]
            axes.broken_barh(bars, (bottom - index, height), color=bar_colors, linewidth=0.3)
            if (
                strand and len(spans) <= _MAX_ARROW_COUNT
            ):  # at the 3' ends, so abutting spans differ
                tips = [span.end if strand == "+" else span.start for span in spans]
                marker = ">" if strand == "+" else "<"
                axes.plot(
                    tips, [bottom - index + height / 2] * len(tips), "k" + marker, markersize=4
                )
    axes.set_yticks(-np.arange(len(rows)), [row.name for row in rows])
    axes.set_ylim(0.5 - len(rows), 0.5)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def _draw_posteriors(axes: Any, result: Result, bin_bounds: Any, colors: dict[str, str]) -> None:
    means = _compute_mean_posteriors(result, bin_bounds)
    positions = result.records[0].coordinates.to_positions(bin_bounds)
    for label, color in colors.items():
        values = means[:, result.labels.names.index(label)]
        axes.stairs(values, positions, color=color, fill=len(colors) == 1, linewidth=1)
    axes.set(ylabel="posterior", ylim=(0, 1.02))
    # Explicit labels, since an automatic legend omits those that begin with an underscore.
    axes.figure.legend(
        axes.patches, list(colors), loc="outside upper right", ncols=6, frameon=False
    )


def _compute_mean_posteriors(result: Result, bin_bounds: Positions) -> Floats:
    """Return each bin's mean posterior, in shape (bins, labels); NaN for a bin in a gap."""
    sums = np.zeros((len(bin_bounds) - 1, len(result.labels.names)))
    position_counts = np.zeros((len(sums), 1))
    for _, start, posteriors in result.posteriors:
        bounds = np.clip(bin_bounds - start, 0, len(posteriors))
        bin_indices = np.flatnonzero(np.diff(bounds))
        sums[bin_indices] += np.add.reduceat(posteriors, bounds[bin_indices])
        position_counts[:, 0] += np.diff(bounds)
    return np.asarray(sums / np.where(position_counts > 0, position_counts, np.nan))
