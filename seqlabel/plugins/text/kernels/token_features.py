"""Feature hashing for tagging. Saved models hold these keys, so the hash function is fixed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.plugins.text.kernels.hash_table import FIBONACCI_MULTIPLIER
from seqlabel.toolkit import inline_kernel, kernel


@inline_kernel
def _combine_hash(key: Any, value: Any) -> Any:
    key = (key * np.uint64(0xD6E8FEB86659FD93) ^ np.uint64(value)) * np.uint64(FIBONACCI_MULTIPLIER)
    return key ^ key >> np.uint64(29)


@kernel
def hash_templates(
    attributes: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    start: int,
    templates: NDArray[np.int64],
    keys: NDArray[np.int64],
) -> None:
    """Write a nonzero key below 2^53 for each template at the positions `start : start + n`.

    Args:
        attributes: Hashes, shape (tokens, attributes). Outside its sequence an attribute is 0.
        bounds: Sequence boundaries in `attributes`, shape (sequences + 1,).
        start: The first position.
        templates: Rows of consecutive (attribute, offset) pairs.
        keys: Output, shape (n, templates).
    """
    for sequence in range(len(bounds) - 1):
        sequence_start = bounds[sequence]
        sequence_end = bounds[sequence + 1]
        for position in range(max(sequence_start, start), min(sequence_end, start + len(keys))):
            for template in range(len(templates)):
                key = np.uint64(template + 1)
                for column in range(0, templates.shape[1], 2):
                    neighbor = position + templates[template, column + 1]
                    is_inside = sequence_start <= neighbor < sequence_end
                    value = attributes[neighbor, templates[template, column]] if is_inside else 0
                    key = _combine_hash(key, value)
                keys[position - start, template] = key >> np.uint64(11) | np.uint64(1)
