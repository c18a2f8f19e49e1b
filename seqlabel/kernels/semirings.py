"""The semirings that the recurrence in `sweep` runs on.

                                     fast, limited range    slower, unlimited range
    sum-product (forward-backward)   SCALED                 EXTENDED
    max-plus (Viterbi)               TAGGED                 PAIRED, or ROUNDED

A number has one or two float64 components, and an array of numbers has shape (components, count):

    SCALED            [ probability ]
    EXTENDED          [ mantissa ] [ exponent ]
    TAGGED            [ biased log probability | 10-bit traceback pointer ]
    PAIRED, ROUNDED   [ log probability ] [ traceback pointer ]

The fast semirings clamp tiny inputs to a floor, so that a possible path never becomes impossible.
The kernel checks that every sum stays above `underflow_threshold`, which is so far above the floor
that clamping cannot affect the result. If a sum does not, the engine retries with the semiring of
unlimited range.

Methods on `Floats` run on numpy arrays. Methods on `Number` generate LLVM IR at compile time.
"""

from abc import ABC, abstractmethod
from math import inf, log
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from seqlabel.kernels.rounding import exponentiate_clamped, round_to_grid
from seqlabel.kernels.simd.vectors import Vector

Number = tuple[Vector, ...]
"""A vector of semiring numbers at compile time: one LLVM vector per component."""
Floats = NDArray[np.float64]

LANE_TOLERANCE = 1e-12
"""The largest relative difference in a state's probability at a verified lane boundary."""

BLOCK_TOLERANCE = 16 * LANE_TOLERANCE
"""The same at a block boundary, whose vectors carry the error of up to 16 lane boundaries.

`TAGGED` uses neither tolerance: its arithmetic is exact, so it compares by equality.
"""


class Semiring(ABC):
    """An arithmetic on path weights.

    Attributes:
        zero: The components of the additive identity, which is an impossible path.
        one: The components of a state vector's entry for probability 1.
        underflow_threshold: The lowest sum that is exact, or None if the range is unlimited.
    """

    zero: tuple[float, ...]
    one: tuple[float, ...]
    underflow_threshold: float | None = None

    @abstractmethod
    def encode(self, log_values: Floats, pointers: NDArray[Any] | None = None) -> Floats:
        """Convert log probabilities to weights.

        Args:
            log_values: Shape (count,).
            pointers: Shape (count,). The source state that each max-plus weight carries.

        Returns:
            Numbers in shape (components, count).
        """

    @abstractmethod
    def decode(self, numbers: Floats) -> Floats:
        """Convert a sweep's `numbers`, shape (components, count), to log values, shape (count,)."""

    def vectors_agree(self, a: Floats, b: Floats) -> bool:
        """Verify a block boundary: whether two state vectors match within `BLOCK_TOLERANCE`.

        Both have shape (components, states), and were rescaled at the same position.
        """
        with np.errstate(invalid="ignore"):  # two impossible states give NaN, which passes
            return not (abs(self.decode(a) - self.decode(b)) > BLOCK_TOLERANCE).any()

    @abstractmethod
    def numbers_differ(self, a: Number, b: Number) -> Vector:
        """Verify a lane boundary: return a mask of the differences beyond `LANE_TOLERANCE`."""

    @abstractmethod
    def add_numbers(self, a: Number, b: Number) -> Number:
        """Return the semiring sum, which combines alternative paths."""

    @abstractmethod
    def multiply_numbers(self, a: Number, b: Number) -> Number:
        """Return the semiring product, which extends a path."""

    @abstractmethod
    def invert_number(self, a: Number) -> Number:
        """Return the factor that scales `a` to one, or any finite factor if `a` is zero."""

    def clear_pointer(self, a: Number) -> Number:
        """Return `a` without its traceback pointer."""
        return a

    def normalize_mantissa(self, a: Number) -> Number:
        """Return `a` in canonical form. This is required once per rescale interval."""
        return a

    def reset_to_one(self, a: Number) -> Number:
        """Return one, with the traceback pointer of `a`."""
        return tuple(map(a[0].broadcast_operand, self.one))

    def replace_zero_with_nan(self, a: Number) -> Vector:
        """Return `a` to within one ulp, but NaN for zero, which is exact and not an underflow."""
        raise NotImplementedError


class SumSemiring(Semiring):
    """A sum-product semiring, which gives the total probability of all paths."""

    @abstractmethod
    def to_probability(self, a: Number) -> Vector:
        """Return `a` as plain float64 probabilities."""


class MaxSemiring(Semiring):
    """A max-plus semiring, whose numbers carry a traceback pointer: the best source state."""

    @abstractmethod
    def extract_pointers(self, a: Number) -> Vector:
        """Return the traceback pointers of `a` as 16-bit integers."""

    @abstractmethod
    def decode_pointer(self, number: Floats) -> int:
        """Return the traceback pointer of one `number`, shape (components,)."""


class ScaledSemiring(SumSemiring):
    """Plain probabilities. A product of three values at the floor is still a normal float64."""

    zero = (0.0,)
    one = (1.0,)
    underflow_threshold = 2.0**-255
    _LOG_FLOOR = -330 * log(2)

    def encode(self, log_values: Floats, pointers: NDArray[Any] | None = None) -> Floats:
        return exponentiate_clamped(log_values, self._LOG_FLOOR)[None]

    def decode(self, numbers: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(numbers[0]))

    def vectors_agree(self, a: Floats, b: Floats) -> bool:
        pairs = zip(a[0].tolist(), b[0].tolist(), strict=True)  # faster than numpy for few states
        return all(abs(x - y) <= BLOCK_TOLERANCE * x for x, y in pairs)

    def numbers_differ(self, a: Number, b: Number) -> Vector:
        return (a[0] - b[0]).maximum(b[0] - a[0]) > a[0] * LANE_TOLERANCE

    def add_numbers(self, a: Number, b: Number) -> Number:
        return (a[0] + b[0],)

    def multiply_numbers(self, a: Number, b: Number) -> Number:
        return (a[0] * b[0],)

    def invert_number(self, a: Number) -> Number:
        return (a[0].broadcast_operand(1.0) / a[0].select_where(a[0] > 0.0, 1.0),)

    def replace_zero_with_nan(self, a: Number) -> Vector:
        return (a[0].as_bits() + -1).as_floats()  # the bits of 0.0, minus 1, are a NaN

    def to_probability(self, a: Number) -> Vector:
        return a[0]


class ExtendedSemiring(SumSemiring):
    """mantissa * 2 ** exponent, with the exponent in a separate float64.

    A normalized mantissa is in [1, 2). Sums and products only increase it, and it cannot overflow
    within one rescale interval.
    """

    zero = (0.0, -1e300)
    one = (1.0, 0.0)
    _EXPONENT_SHIFTER = 2.0**52 + 1023  # adding it leaves a biased exponent in the lowest bits

    def encode(self, log_values: Floats, pointers: NDArray[Any] | None = None) -> Floats:
        log2_values = np.maximum(log_values, -1e250) / log(2)
        exponents = np.floor(log2_values)
        is_possible = log_values > -inf
        mantissas = np.exp2(log2_values - exponents) * is_possible
        return np.stack([mantissas, np.where(is_possible, exponents, self.zero[1])])

    def decode(self, numbers: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(numbers[0]) + numbers[1] * log(2))

    def _compute_power_of_two(self, exponent: Vector) -> Vector:
        """Return 2 ** exponent, or 0 where that is below the range of normal float64."""
        return ((exponent.maximum(-1023.0) + self._EXPONENT_SHIFTER).as_bits() << 52).as_floats()

    def _align_mantissa(self, a: Number, exponent: Vector) -> Vector:
        """Return the mantissa that represents `a` with `exponent`."""
        return a[0] * self._compute_power_of_two(a[1] - exponent)

    def numbers_differ(self, a: Number, b: Number) -> Vector:
        exponent = a[1].maximum(b[1])
        return SCALED.numbers_differ(
            (self._align_mantissa(a, exponent),), (self._align_mantissa(b, exponent),)
        )

    def add_numbers(self, a: Number, b: Number) -> Number:
        exponent = a[1].maximum(b[1])
        return self._align_mantissa(a, exponent) + self._align_mantissa(b, exponent), exponent

    def multiply_numbers(self, a: Number, b: Number) -> Number:
        return a[0] * b[0], a[1] + b[1]

    def invert_number(self, a: Number) -> Number:
        is_possible = a[0] > 0.0
        mantissa = a[0].broadcast_operand(2.0) / a[0].select_where(is_possible, 1.0)
        exponent = (a[1] * -1.0 - 1.0).select_where(is_possible, 0.0)
        return mantissa, exponent

    def normalize_mantissa(self, a: Number) -> Number:
        bits = a[0].as_bits()
        is_possible = a[0] > 0.0
        mantissa = (bits & (2**52 - 1) | 1023 << 52).as_floats()
        exponent = (bits >> 52 | (1023 + 52) << 52).as_floats() - self._EXPONENT_SHIFTER + a[1]
        return (
            mantissa.select_where(is_possible, 0.0),
            exponent.select_where(is_possible, self.zero[1]),
        )

    def to_probability(self, a: Number) -> Vector:
        return a[0] * self._compute_power_of_two(a[1])


class TaggedSemiring(MaxSemiring):
    """Log probabilities with the traceback pointer in their lowest 10 bits.

    A bias keeps every score in one binade, where those bits have a fixed value. Inputs are rounded
    to a grid just above them, so sums are exact and a plain maximum also selects the pointer.
    Exact sums let boundaries be verified by equality, with no tolerance.
    """

    MAX_STATES = 2**10
    GRID_SPACING = 2.0**-28
    _BIAS = -(2.0**14)
    _LOG_FLOOR = -5000.0
    zero = (-inf,)
    one = (_BIAS,)
    underflow_threshold = _BIAS - 4000

    def encode(self, log_values: Floats, pointers: NDArray[Any] | None = None) -> Floats:
        numbers = round_to_grid(log_values, self._LOG_FLOOR, self.GRID_SPACING)[None]
        if pointers is None:
            return numbers
        return np.asarray(numbers - pointers * (self.GRID_SPACING / self.MAX_STATES))

    def decode(self, numbers: Floats) -> Floats:
        return np.asarray(numbers[0] - self._BIAS)

    def vectors_agree(self, a: Floats, b: Floats) -> bool:
        return a.tobytes() == b.tobytes()

    def numbers_differ(self, a: Number, b: Number) -> Vector:
        return (a[0] > b[0]) | (a[0] < b[0])

    def add_numbers(self, a: Number, b: Number) -> Number:
        return (a[0].maximum(b[0]),)

    def multiply_numbers(self, a: Number, b: Number) -> Number:
        return (a[0].add_with_fma(b[0]),)

    def invert_number(self, a: Number) -> Number:
        return ((a[0].broadcast_operand(self._BIAS) - a[0]).select_where(a[0] > -inf, 0.0),)

    def clear_pointer(self, a: Number) -> Number:
        return ((a[0].as_bits() & -self.MAX_STATES).as_floats(),)

    def reset_to_one(self, a: Number) -> Number:
        pointer_bits = a[0].as_bits() & self.MAX_STATES - 1
        return ((pointer_bits | a[0].broadcast_operand(self._BIAS).as_bits()).as_floats(),)

    def replace_zero_with_nan(self, a: Number) -> Vector:
        return (a[0].as_bits() + 1).as_floats()  # the bits of -inf, plus 1, are a NaN

    def extract_pointers(self, a: Number) -> Vector:
        return a[0].as_bits().cast_elements("trunc", ir.IntType(16)) & self.MAX_STATES - 1

    def decode_pointer(self, number: Floats) -> int:
        return int(number.view(np.int64).item(0)) % self.MAX_STATES


class PairedSemiring(MaxSemiring):
    """A log probability, with the traceback pointer in a separate float64."""

    zero = (-inf, 0.0)
    one = (0.0, 0.0)

    def encode(self, log_values: Floats, pointers: NDArray[Any] | None = None) -> Floats:
        return np.stack([log_values, np.zeros_like(log_values) if pointers is None else pointers])

    def decode(self, numbers: Floats) -> Floats:
        return np.asarray(numbers[0])

    def numbers_differ(self, a: Number, b: Number) -> Vector:
        return (a[0] - b[0]).maximum(b[0] - a[0]) > LANE_TOLERANCE

    def add_numbers(self, a: Number, b: Number) -> Number:
        return b[0].maximum(a[0]), b[1].select_where(b[0] > a[0], a[1])

    def multiply_numbers(self, a: Number, b: Number) -> Number:
        return a[0] + b[0], a[1] + b[1]  # at most one factor has a nonzero pointer

    def invert_number(self, a: Number) -> Number:
        return (a[0] * -1.0).select_where(a[0] > -inf, 0.0), a[1].broadcast_operand(0.0)

    def clear_pointer(self, a: Number) -> Number:
        return a[0], a[1].broadcast_operand(0.0)

    def reset_to_one(self, a: Number) -> Number:
        return a[0].broadcast_operand(0.0), a[1]

    def extract_pointers(self, a: Number) -> Vector:
        return a[1].cast_elements("fptosi", ir.IntType(32)).cast_elements("trunc", ir.IntType(16))

    def decode_pointer(self, number: Floats) -> int:
        return int(number[1])


class RoundedSemiring(PairedSemiring):
    """`PairedSemiring` on the grid of `TaggedSemiring`, so that both break ties identically."""

    def encode(self, log_values: Floats, pointers: NDArray[Any] | None = None) -> Floats:
        rounded = round_to_grid(log_values, -1e290, TaggedSemiring.GRID_SPACING)
        return super().encode(rounded, pointers)


SCALED = ScaledSemiring()
EXTENDED = ExtendedSemiring()
TAGGED = TaggedSemiring()
PAIRED = PairedSemiring()
ROUNDED = RoundedSemiring()
SEMIRINGS: tuple[Semiring, ...] = (SCALED, EXTENDED, TAGGED, PAIRED, ROUNDED)
"""Kernels refer to a semiring by its index here, because they may close over integers only."""
