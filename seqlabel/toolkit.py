"""Helpers for plugins. Of the core, the built-in plugins use only these names and `seqlabel`'s."""

from seqlabel.data.annotation import Annotation
from seqlabel.data.arrays import (
    Booleans,
    Floats,
    Integers,
    Positions,
    compute_bounds,
    expand_intervals,
    find_interval_index,
    log,
    to_float_array,
)
from seqlabel.data.constraints import StateConstraints
from seqlabel.data.labels import LabelSet
from seqlabel.data.metrics import Agreement
from seqlabel.data.score_source import ScoreSource, ScoreTable
from seqlabel.data.span import split_at_origin
from seqlabel.engine.chain import Chain
from seqlabel.engine.paths import path_counts
from seqlabel.engine.scorer import Scorer
from seqlabel.engine.semi_markov import GapScores, compute_span_posteriors
from seqlabel.engine.trellis import Trellis
from seqlabel.errors import located, unknown
from seqlabel.inference.decoder import Value
from seqlabel.inference.encoding import Segments
from seqlabel.inference.k_best import find_best_paths
from seqlabel.inference.sampling import posterior_paths
from seqlabel.io.dialect import (
    detect_delimiter,
    split_row,
    split_token_row,
    unquote_cell,
    unquote_token_row,
)
from seqlabel.io.files import is_stream, open_input
from seqlabel.io.reader import detect_format
from seqlabel.io.seq_features import to_seq_feature
from seqlabel.io.tables import format_value, row
from seqlabel.io.text import NumberedText, read_lines, read_text_chunks, split_text_chunks
from seqlabel.kernels.jit import inline_kernel, kernel
from seqlabel.kernels.labels import select_best_states
from seqlabel.kernels.normalization import PROBABILITY_FLOOR
from seqlabel.kernels.sampling import draw_index, draw_indices
from seqlabel.kernels.simd.memory import WEIGHT_VECTOR_WIDTH, prefetch, sum_weight_rows
from seqlabel.model.probabilities import (
    compute_log_prior,
    compute_row_gradient,
    count_free_parameters,
    distributions,
    draw_rows,
    expand_keyed_rows,
    order_by_name,
    propagate_distribution,
    shift_log_rows,
)
from seqlabel.registry.extras import import_extra
from seqlabel.registry.options import build_dataclass
from seqlabel.runtime import get_settings, get_thread_count, track_progress
from seqlabel.threads import map_parallel
from seqlabel.training.trainer import ModelT

__all__ = [
    "PROBABILITY_FLOOR",
    "WEIGHT_VECTOR_WIDTH",
    "Agreement",
    "Annotation",
    "Booleans",
    "Chain",
    "Floats",
    "GapScores",
    "Integers",
    "LabelSet",
    "ModelT",
    "NumberedText",
    "Positions",
    "ScoreSource",
    "ScoreTable",
    "Scorer",
    "Segments",
    "StateConstraints",
    "Trellis",
    "Value",
    "build_dataclass",
    "compute_bounds",
    "compute_log_prior",
    "compute_row_gradient",
    "compute_span_posteriors",
    "count_free_parameters",
    "detect_delimiter",
    "detect_format",
    "distributions",
    "draw_index",
    "draw_indices",
    "draw_rows",
    "expand_intervals",
    "expand_keyed_rows",
    "find_best_paths",
    "find_interval_index",
    "format_value",
    "get_settings",
    "get_thread_count",
    "import_extra",
    "inline_kernel",
    "is_stream",
    "kernel",
    "located",
    "log",
    "map_parallel",
    "open_input",
    "order_by_name",
    "path_counts",
    "posterior_paths",
    "prefetch",
    "propagate_distribution",
    "read_lines",
    "read_text_chunks",
    "row",
    "select_best_states",
    "shift_log_rows",
    "split_at_origin",
    "split_row",
    "split_text_chunks",
    "split_token_row",
    "sum_weight_rows",
    "to_float_array",
    "to_seq_feature",
    "track_progress",
    "unknown",
    "unquote_cell",
    "unquote_token_row",
]
