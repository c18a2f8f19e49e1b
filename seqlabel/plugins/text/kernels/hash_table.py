"""An open-addressing hash table with linear probing, from positive integers to integers.

A table is an int64 array of shape (capacity, 2) with (key, value) rows. The capacity is a power of
two. A free slot has key 0 and value 0, so looking up a missing key gives 0.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.toolkit import inline_kernel, kernel

HashTable = NDArray[np.int64]

FIBONACCI_MULTIPLIER = 0x9E3779B97F4A7C15
"""2^64 divided by the golden ratio, for Fibonacci hashing."""


def create_hash_table(key_count: int) -> HashTable:
    """Return an empty table whose load factor with `key_count` keys is below 2/3."""
    return np.zeros((1 << (key_count * 3 // 2 + 2).bit_length(), 2), np.int64)


@inline_kernel
def hash_to_bucket(table: HashTable, key: int) -> Any:
    """Return the unsigned index of the first slot to probe for `key`."""
    hashed = np.uint64(key) * np.uint64(FIBONACCI_MULTIPLIER) >> np.uint64(32)
    return hashed & np.uint64(len(table) - 1)


@inline_kernel
def find_slot(table: HashTable, key: int) -> int:
    """Return the index of the slot that holds `key`, or of the free slot where it belongs."""
    slot = hash_to_bucket(table, key)
    # One branch tests for both a match and a free slot, since the outcome is unpredictable.
    while min(np.uint64(table[slot, 0] ^ key), np.uint64(table[slot, 0])):
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return np.int64(slot)  # type: ignore[return-value]


@kernel
def insert_items(table: HashTable, keys: NDArray[np.int64], values: NDArray[np.int64]) -> None:
    """Store `values[i]` under `keys[i]`. Both have shape (n,)."""
    for index in range(len(keys)):
        slot = find_slot(table, keys[index])
        table[slot, 0] = keys[index]
        table[slot, 1] = values[index]


@kernel
def lookup_values(table: HashTable, keys: NDArray[np.int64], values: NDArray[np.int32]) -> None:
    """Write the value of `keys[i]`, or 0, to `values[i]`. Both have shape (n,)."""
    for index in range(len(keys)):
        values[index] = table[find_slot(table, keys[index]), 1]


@kernel
def assign_ids(table: HashTable, keys: NDArray[np.int64], ids: NDArray[np.int32]) -> int:
    """Number the distinct `keys` (n,) from 1, write `ids` (n,), and return the highest id."""
    id_count = 0
    for index in range(len(keys)):
        slot = find_slot(table, keys[index])
        if table[slot, 0] == 0:
            id_count += 1
            table[slot, 0] = keys[index]
            table[slot, 1] = id_count
        ids[index] = table[slot, 1]
    return id_count
