"""Conversion of log probabilities for the semirings of limited range.

Both kernels map a flat array to a new one, element by element. They clamp finite values to a floor
and keep -inf impossible, so the set of possible paths does not change.
"""

from math import factorial, inf

import numpy as np
from numpy.typing import NDArray

from seqlabel.kernels.jit import kernel

_TAYLOR_COEFFICIENTS = tuple(1 / factorial(power) for power in range(14))
# Cody-Waite range reduction: log 2 in two terms, such that integer multiples of the first are exact.
_LOG_2_HIGH = 0.693145751953125
_LOG_2_LOW = 1.4286068203094173e-06
_EXPONENT_SHIFTER = 2.0**52 + 1023  # adding it leaves a biased exponent in the lowest bits


@kernel
def exponentiate_clamped(log_values: NDArray[np.float64], floor: float) -> NDArray[np.float64]:
    """Return exp(max(log_values, floor)), or 0 for -inf, in shape (count,).

    This computes exp(x) = 2^n * exp(x - n log 2) in a loop that LLVM vectorizes. numpy's `exp` is
    scalar on a CPU without AVX-512.
    """
    values = np.empty(len(log_values))
    for index in range(len(log_values)):
        clamped = max(log_values[index], floor)
        exponent = np.rint(clamped * (1 / (_LOG_2_HIGH + _LOG_2_LOW)))
        remainder = clamped - exponent * _LOG_2_HIGH - exponent * _LOG_2_LOW
        square = remainder * remainder
        even_terms = _TAYLOR_COEFFICIENTS[12]
        odd_terms = _TAYLOR_COEFFICIENTS[13]
        for power in range(10, -1, -2):
            even_terms = even_terms * square + _TAYLOR_COEFFICIENTS[power]
            odd_terms = odd_terms * square + _TAYLOR_COEFFICIENTS[power + 1]
        scale_bits = np.float64(exponent + _EXPONENT_SHIFTER).view(np.int64) << 52
        scale = np.int64(scale_bits).view(np.float64)
        is_possible = log_values[index] > -inf
        values[index] = (even_terms + odd_terms * remainder) * scale if is_possible else 0.0
    return values


@kernel
def round_to_grid(
    log_values: NDArray[np.float64], floor: float, spacing: float
) -> NDArray[np.float64]:
    """Return max(log_values, floor) rounded to multiples of `spacing`, or -inf for -inf."""
    rounded = np.empty(len(log_values))
    scale = 1 / spacing
    for index in range(len(log_values)):
        value = log_values[index]
        rounded[index] = np.rint(max(value, floor) * scale) * spacing if value > -inf else -inf
    return rounded
