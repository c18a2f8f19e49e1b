"""A model's parameters: validated, and immutable.

The dataclass fields here and in the subclasses are the only declaration of a model's keys. They are
the keywords of `HMM`, the arguments of `replace`, and the keys of a model file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, MISSING, dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats, Integers
from seqlabel.errors import ImmutableError, SeqlabelError, located, unknown, validate_integer
from seqlabel.model.emission import Emission
from seqlabel.model.immutable import freeze_value
from seqlabel.model.label_map import LabelMap
from seqlabel.model.probabilities import (
    count_free_parameters,
    distributions,
    expand_keyed_rows,
    order_by_name,
    validate_probabilities,
)
from seqlabel.registry.options import Spec, build_dataclass, get_options

MAX_STATE_COUNT = 10_000
_TRAINED_KEYS = frozenset(["start", "transitions", "emission", "training"])


def model_key(file_type: Any, default: Any = MISSING) -> Any:
    """Declare a key of a model, given the type that it has in a model file."""
    return field(default=default, metadata={"file_type": file_type})


@dataclass(frozen=True)
class Training:
    """How a model was trained."""

    objectives: list[float]
    """The objective before each iteration's update."""
    stopped: str
    """Why training stopped: `tolerance`, `max_iter`, or `counted` if it does not iterate."""
    deviations: dict[str, Any] = field(default_factory=dict)
    """The parameters' posterior standard deviations, from a trainer that samples."""


@dataclass(eq=False, repr=False)
class Parameters:
    """The states, labels and probabilities of a hidden Markov model.

    Probabilities may be given as dicts by state name. They are stored as read-only arrays.
    """

    start: Floats | Any = model_key(Floats | None)
    """Shape (states,). None is uniform."""
    transitions: Floats | Any = model_key(Floats | None)
    """Shape (states, states), from row to column. With None, the model must be trained first."""
    emission: Emission = model_key(Spec)
    _: KW_ONLY
    description: str = model_key(str, "")
    states: tuple[str, ...] | Any = model_key(int | list[str] | None, None)
    """The names, or their number. By default, they follow from the probabilities."""
    labels: tuple[str, ...] | Any = model_key(list[str] | dict[str, str] | None, None)
    """Each state's label, or a dict from states or patterns to labels. By default, its name."""
    background: Sequence[str] = model_key(list[str], ())
    """The labels that are omitted from the output."""
    begins: Sequence[str] = model_key(list[str], ())
    """The states that begin a new span, even after the same label."""
    end: Floats | Any = model_key(Floats | None, None)
    """Shape (states,): a factor from 0 to 1 on a sequence that ends in each state. None is 1."""
    training: Training | None = model_key(dict[str, Any] | None, None)

    has_transitions: bool = field(init=False)
    """False if `transitions` was None, in which case it holds uniform rows."""
    label_map: LabelMap = field(init=False)

    _is_frozen: ClassVar[bool] = False
    _cached_properties: ClassVar[tuple[str, ...]] = ("trained",)

    def __new__(cls, *arguments: Any, **keys: Any) -> Self:
        for key in keys:
            if key not in get_options(cls):
                raise unknown("key", key, get_options(cls))
        return super().__new__(cls)

    def __post_init__(self) -> None:
        self._validate_keys()
        for name in get_options(type(self)):
            vars(self)[name] = freeze_value(getattr(self, name))
        vars(self)["_is_frozen"] = True

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_frozen:
            self.__delattr__(name)
        vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        key = name if name in get_options(type(self)) else "transitions"
        raise ImmutableError(
            f"cannot change {name}: a model is immutable; hmm.replace({key}=...) returns a modified copy"
        )

    def _validate_keys(self) -> None:
        """Convert each field from the forms that it accepts to the one in which it is stored."""
        self.states = resolve_state_names(self.states, self.start, self.transitions)
        self._set_probabilities(self.start, self.transitions, self.emission)
        if self.end is not None:
            with located("end"):
                end = order_by_name(self.end, self.states, "state")
                self.end = validate_probabilities(end, (len(self.states),))
        with located("labels"):
            self.labels = _resolve_labels(self.labels, self.states)
        self.background = _to_names(self.background)
        self.begins = _to_names(self.begins)
        self.label_map = LabelMap(self.states, self.labels, self.background, self.begins)
        if isinstance(self.training, Mapping):
            with located("training"):
                self.training = build_dataclass(Training, self.training) if self.training else None

    def _set_probabilities(self, start: Any, transitions: Any, emission: Emission) -> None:
        if not isinstance(emission, Emission):
            raise SeqlabelError(f"emission: expected an instance of Emission, not {emission!r:.40}")
        names = self.states
        count = len(names)
        has_transitions = transitions is not None
        with located("start"):
            start = np.full(count, 1 / count) if start is None else start
            start = distributions(order_by_name(start, names, "state"), (count,))
        with located("transitions"):
            rows = transitions if has_transitions else np.full((count, count), 1 / count)
            rows = expand_keyed_rows(order_by_name(rows, names, "state", {}), names, "state")
            transitions = distributions(
                rows,
                (count, count),
                lambda index: f"row {index[0] + 1} (state {names[index[0]]!r})",
            )
        for name, array in emission.parameters.items():
            if len(array) != count and "." not in name:  # a child may cover only some states
                raise SeqlabelError(f"emission: {name} has {len(array)} rows for {count} states")
            if array.dtype.kind == "f" and np.count_nonzero(np.isnan(array)):
                raise SeqlabelError(f"emission: {name} holds NaN")
        vars(self).update(
            start=start,
            transitions=transitions,
            emission=freeze_value(emission),
            has_transitions=has_transitions,
        )

    def get_keys(self) -> dict[str, Any]:
        """Return the keywords that construct this model again."""
        keys = {name: getattr(self, name) for name in get_options(type(self))}
        if not self.has_transitions:
            keys["transitions"] = None
        if self.labels == self.states:
            keys["labels"] = None
        return keys

    def replace(self, **changes: Any) -> Self:
        """Return a copy in which the given keys are changed."""
        if not changes.keys() <= _TRAINED_KEYS:
            return type(self)(**self.get_keys() | changes)
        # Training takes this path in every iteration, so the other keys are not validated again.
        result = object.__new__(type(self))
        attributes = vars(result)
        attributes.update(vars(self))
        if "training" in changes:
            attributes["training"] = freeze_value(changes.pop("training"))
        if changes:
            for name in self._cached_properties:
                attributes.pop(name, None)
            result._set_probabilities(
                changes.get("start", self.start),
                changes.get("transitions", self.transitions if self.has_transitions else None),
                changes.get("emission", self.emission),
            )
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_model, (type(self), self.get_keys())

    def __repr__(self) -> str:
        emission = type(self.emission).__name__
        return f"<{type(self).__name__} of {len(self.states)} states with a {emission} emission>"

    @cached_property
    def trained(self) -> bool:
        """Whether the model has all its parameters."""
        return self.has_transitions and self.emission.trained

    def require_trained(self) -> None:
        """Raise SeqlabelError unless the model has all its parameters."""
        if not self.trained:
            raise SeqlabelError("the model has no parameters yet; train it first")

    def count_free_parameters(self) -> int:
        """Return how many numbers training can choose, given the zeros and that rows sum to 1."""
        emission_count = self.emission.count_free_parameters(np.arange(len(self.states)))
        return (
            count_free_parameters(self.start)
            + count_free_parameters(self.transitions)
            + emission_count
        )

    def get_state_indices(self, states: Sequence[int | str] | NDArray[Any]) -> Integers:
        """Return the indices of states that are given by index or by name, in shape (len(states),)."""
        array = np.asarray(states).ravel()
        if array.dtype.kind in "iu":
            invalid = array[(array < 0) | (array >= len(self.states))]
            if len(invalid):
                raise SeqlabelError(
                    f"state indices are 0 to {len(self.states) - 1}, not {invalid[0]}"
                )
            return array
        indices = {name: index for index, name in enumerate(self.states)}
        names = array.tolist()
        if unknown_names := set(names) - indices.keys():
            raise unknown("state", unknown_names.pop(), self.states)
        return np.array([indices[name] for name in names], np.int32)


def _restore_model(model_class: type[Parameters], keys: dict[str, Any]) -> Parameters:
    return model_class(**keys)


def _to_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def resolve_state_names(
    states: int | Sequence[str] | None, start: Any, transitions: Any
) -> tuple[str, ...]:
    """Return the state names, given the keys of a model. Unnamed states are numbered from 0."""
    if states is None:
        rows: Any = next((each for each in (transitions, start) if np.iterable(each)), ())
        states = list(rows) if isinstance(rows, dict) else len(rows)
    if not np.iterable(states):
        states = validate_integer("states", states)
    count = states if isinstance(states, int) else len(states)
    if not 1 <= count <= MAX_STATE_COUNT:
        raise SeqlabelError(f"states: a model has 1 to {MAX_STATE_COUNT:,} states, not {count:,}")
    names = tuple(map(str, range(states) if isinstance(states, int) else states))
    if len(set(names)) < count:
        duplicate = next(name for name in names if names.count(name) > 1)
        raise SeqlabelError(f"states: {duplicate!r} occurs twice")
    return names


def match_states(pattern: str, states: Sequence[str]) -> list[str]:
    """Return the state named `pattern`, or else all that match it as a glob such as `helix*`."""
    matches = [pattern] if pattern in states else [s for s in states if fnmatchcase(s, pattern)]
    if not matches:
        raise unknown("state", pattern, states)
    return matches


def _resolve_labels(
    labels: Sequence[str] | Mapping[str, str] | None, states: Sequence[str]
) -> tuple[str, ...]:
    if labels is None or isinstance(labels, Mapping):
        patterns = (labels or {}).items()
        by_state = {state: label for key, label in patterns for state in match_states(key, states)}
        labels = [by_state.get(state, state) for state in states]
    if len(labels) != len(states):
        raise SeqlabelError(f"it has length {len(labels)}; expected {len(states)} (one per state)")
    names = tuple(map(str, labels))
    for name in names:
        if not name.strip() or not name.isprintable():
            raise SeqlabelError(f"{name!r} is blank, or contains a control character")
    return names
