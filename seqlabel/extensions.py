"""The contracts of plugins that extend jobs: options, evaluators and plot panels.

This module imports no numpy, because `--help` loads every job option.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

if TYPE_CHECKING:
    from seqlabel.data.arrays import Positions
    from seqlabel.data.metrics import Agreement
    from seqlabel.data.record import Record
    from seqlabel.hmm import HMM


class JobOption:
    """A command-line flag, job key and schema entry, named as it is registered.

    The first line of a subclass's docstring is its help text. A job creates an instance only if the
    value differs from `default`. Import numpy inside the methods, so that `--help` stays fast.

    Args:
        value: The option's value, converted to `value_type`.
        job_values: The value of every key of the job.
    """

    plugin_kind: ClassVar[str] = "job_option"
    commands: ClassVar[tuple[str, ...]] = ("label", "score", "train", "plot")
    """The commands that accept the option."""
    value_type: ClassVar[Any] = bool
    default: ClassVar[Any] = False
    path_role: ClassVar[Literal["in", "out"] | None] = None
    """Set if the value is a path. It is then resolved, validated and fingerprinted like any other."""
    option_of: ClassVar[Literal["reader", "trainer", "spans"] | None] = None
    """Set to pass a value other than None to this component, as its option of the same name."""

    def __init__(self, value: Any, job_values: Mapping[str, Any]) -> None:
        self.value = value
        self.job_values = job_values

    def transform_model(self, hmm: HMM) -> HMM:
        """Return the model that the job uses instead of `hmm`."""
        return hmm

    def transform_records(self, records: list[Record]) -> list[Record]:
        """Return the records to use instead of `records`: one input record, or its selected regions."""
        return records


class Evaluator(ABC):
    """Compares two files for `seqlabel evaluate`. Its registered name is a value of `--unit`.

    Args:
        job_values: The value of every key of the job.
        resolve_region: Given the record ids, returns the id, start and end of `--region`, or None.
    """

    plugin_kind: ClassVar[str] = "evaluator"
    exclusive_keys: ClassVar[tuple[str, ...]] = ()
    """Job keys that are an error with any evaluator that does not list them."""
    is_fallback: ClassVar[bool] = False
    """Whether `recognises` is a heuristic, used only if no other evaluator recognizes the file."""
    content_name: ClassVar[str | None] = None
    """What messages call the files' content. By default, the registered name."""

    def __init__(
        self,
        job_values: Mapping[str, Any],
        resolve_region: Callable[[Collection[str]], tuple[str, int, int] | None],
    ) -> None:
        self.job_values = job_values
        self.resolve_region = resolve_region

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Return whether a file whose decompressed bytes begin with `head` holds this unit."""
        return False

    @abstractmethod
    def compare_files(self, predicted: str, reference: str) -> dict[str, dict[str, Agreement]]:
        """Return the agreement of the files at these paths, by label and then by counted item."""


class PlotPanel(ABC):
    """A panel that `seqlabel plot` draws below the spans and the posteriors of `record`."""

    plugin_kind: ClassVar[str] = "plot_panel"

    @classmethod
    def supports_model(cls, hmm: HMM) -> bool:
        """Return whether plots of `hmm` include this panel."""
        return True

    @abstractmethod
    def draw_record(self, axes: Any, hmm: HMM, record: Record, bin_bounds: Positions) -> None:
        """Draw on the matplotlib `axes`, whose x axis is in the coordinates of `record`.

        `bin_bounds` holds the observation indices that bound the plot's bins, in shape (bins + 1,).
        `record.coordinates.to_positions` converts them to x values.
        """
