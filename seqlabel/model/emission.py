"""The contract of an emission model."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats, Integers, Positions
from seqlabel.data.batch import Block
from seqlabel.data.score_source import ScoreSource
from seqlabel.errors import ObservationError, SeqlabelError
from seqlabel.registry.options import find_nested_plugins, get_options, is_plugin, map_nested


class Emission(ScoreSource):
    """Scores each observation in each state. Only `scores` is required.

    Write one as a frozen dataclass: its fields are its keys in a model file. A field that holds an
    array has one row for each state, and is None until the model is trained. A field may also hold
    other emissions, directly or in a list or a dict. Methods are called from several threads at
    once, and never modify the object.
    """

    plugin_kind: ClassVar[str] = "emission"
    scores_positions: ClassVar[bool] = True
    """False if only its own decoder can use it, so that positions have no posteriors."""
    runtime_options: ClassVar[tuple[str, ...]] = ()
    """The fields that a job or `HMM.label` may set for one run. Mark them `transient` in their
    metadata, so that they are not saved. Only `preprocess` may depend on them."""

    @property
    def context_length(self) -> int:
        """The number of earlier observations on which a score depends."""
        return 0

    @property
    def default_reader(self) -> str:
        """The name of the reader for a file whose format no reader recognizes."""
        return "table"

    def encode(self, sequence: Any) -> NDArray[Any]:
        """Convert a user's or a reader's sequence to an array with one row for each position.

        Several arrays or byte strings may have been concatenated first.

        Raises:
            ObservationError: An observation is invalid.
        """
        try:
            if hasattr(sequence, "filled"):  # a masked array
                sequence = sequence.astype(np.float64).filled(np.nan)
            values = np.asarray(sequence, dtype=np.float64)
        except (TypeError, ValueError):
            values = np.asarray(0.0)
        if not values.ndim:
            raise ObservationError(0, "expected numbers, with the same count at each position")
        return values

    def decode(self, observations: NDArray[Any]) -> Any:
        """Invert `encode`: return a string, a list of symbols or an array."""
        return observations

    def find_gaps(self, block: Block) -> Positions:
        """Return the start and end of each interval that splits its sequence, in shape (gaps, 2)."""
        return np.empty((0, 2), np.int64)

    def preprocess(self, observations: NDArray[Any]) -> NDArray[Any]:
        """Apply the `runtime_options` to encoded observations, after gaps have been found."""
        return observations

    def with_runtime_options(self, **values: Any) -> Self:
        """Return a copy with these `runtime_options` set. It shares this emission's cached tables."""
        result = copy(self)
        for name, value in values.items():
            if name not in self.runtime_options:
                raise self._make_unsupported_error(f"apply {name}")
            object.__setattr__(result, name, value)
        return result

    def updated(self, statistics: Floats, pseudocount: float) -> Self:
        """Return the emission with the most probable parameters: the M step of EM.

        Args:
            statistics: The sum of `statistics` over all blocks. A state with no evidence must keep
                its parameters.
            pseudocount: The prior's strength. 0 asks for maximum likelihood.
        """
        raise self._make_unsupported_error("be trained")

    def regularize(self, sample: NDArray[Any] | None) -> Self:
        """Return a copy whose training is regularized for this data, or for None a plain copy.

        `sample` holds encoded numeric observations drawn from all the training data. Trainers call
        this before and after training, unless `pseudocount` is 0.
        """
        return self

    @property
    def discounts_outliers(self) -> bool:
        """Whether `regularize` found observations that training may ignore as outliers."""
        return False

    def log_prior(self, pseudocount: float) -> float:
        """Return the term that `updated` adds to the log-likelihood that it maximizes."""
        return 0.0

    def initialised(
        self, states: int, observations: NDArray[Any], random: np.random.Generator | None
    ) -> Self:
        """Return the emission with initial parameters for training.

        Args:
            states: The number of states.
            observations: Some of the encoded training data.
            random: The source of randomness. None asks for equal parameters in all states.
        """
        raise self._make_unsupported_error("initialize its parameters")

    def drawn(self, statistics: Floats, pseudocount: float, random: np.random.Generator) -> Self:
        """Return the emission with parameters drawn from their posterior, given one path's statistics."""
        raise self._make_unsupported_error("be trained by Gibbs sampling")

    def moved(self, step: Floats) -> Self:
        """Return the emission after a `step` in the shape of `gradient`. Every step must be valid."""
        raise self._make_unsupported_error("be trained by gradient")

    def gradient(self, statistics: Floats) -> Floats:
        """Return the gradient of the expected log score, with one row for each state."""
        raise self._make_unsupported_error("be trained by gradient")

    def sample(self, path: Integers, random: np.random.Generator) -> NDArray[Any]:
        """Draw one encoded observation for each state of `path`."""
        raise self._make_unsupported_error("be sampled")

    def predict(
        self, states: Floats, transitions: Floats, skip: int, history: NDArray[Any]
    ) -> Floats:
        """Return the distribution of a future observation or, for numbers, its mean.

        Args:
            states: The distribution of the next state, in shape (states,).
            transitions: Shape (states, states).
            skip: The number of positions between the next one and the predicted one.
            history: The last `context_length` observations.
        """
        raise self._make_unsupported_error("predict an observation")

    def _make_unsupported_error(self, action: str) -> SeqlabelError:
        return SeqlabelError(f"a {type(self).__name__} emission cannot {action}")

    @property
    def children(self) -> dict[str, "Emission"]:
        """The emissions that the fields hold, by paths such as `components.0`."""
        children: dict[str, Emission] = {}
        for name in get_options(type(self)):
            value = getattr(self, name)
            if not isinstance(value, np.ndarray | str | int | None):
                children |= find_nested_plugins(value, name)
        return children

    @property
    def parameters(self) -> dict[str, NDArray[Any]]:
        """The arrays by field name, and those of `children` by paths such as `components.0.means`."""
        values = {name: getattr(self, name) for name in get_options(type(self))}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        for path, child in self.children.items():
            arrays |= {f"{path}.{name}": array for name, array in child.parameters.items()}
        return arrays

    def with_parameters(self, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Return a copy in which `arrays`, keyed as in `parameters`, replace the current ones."""

        def replace_child(path: str, child: Emission) -> Emission:
            return child.with_parameters(
                {name: arrays[f"{path}.{name}"] for name in child.parameters}
            )

        changes: dict[str, Any] = {name: array for name, array in arrays.items() if "." not in name}
        for name in {path.partition(".")[0] for path in self.children}:
            changes[name] = map_nested(getattr(self, name), is_plugin, replace_child, name)
        return replace(self, **changes)  # type: ignore[type-var]

    @property
    def trained(self) -> bool:
        """Whether every array field has a value, in `children` too."""
        for option in get_options(type(self)).values():
            if option.holds_array and getattr(self, option.name) is None:
                return False
        return all(child.trained for child in self.children.values())

    def count_free_parameters(self, states: Integers) -> int:
        """Return how many numbers training can choose for the given state indices, for AIC and BIC."""
        own_arrays = (array for name, array in self.parameters.items() if "." not in name)
        nested_count = sum(child.count_free_parameters(states) for child in self.children.values())
        return sum(array[states].size for array in own_arrays) + nested_count
