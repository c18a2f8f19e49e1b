"""Tiles: the values that kernels hold in registers, and the operations on them.

A tile holds one semiring number for each of a few consecutive states in each lane:

               lane 0   lane 1   ...   lane 15
    state 4    . . . . . . . . . . . . . . . .      In memory too, the lanes of one state are
    state 5    . . . . . . . . . . . . . . . .      contiguous. A strip is the part that one
    state 6    . . . . . . . . . . . . . . . .      vector holds: a row or, if there is only one
    state 7    . . . . . . . . . . . . . . . .      lane, the column.

In a kernel, `+` and `*` on tiles are the semiring's. A row, which is a tile of one state, is
broadcast to the height of the other operand. An argument named `prototype` supplies only the type
of the result. A `lane_mask` is an integer with one bit per lane. See `operations` for how these
functions are called.
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import starmap
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from seqlabel.kernels.semirings import SEMIRINGS, MaxSemiring, Number, Semiring, SumSemiring
from seqlabel.kernels.simd.operations import (
    ArrayAccessor,
    Operation,
    RegisterType,
    define_operation,
    returns_none,
)
from seqlabel.kernels.simd.vectors import (
    Vector,
    concatenate_vectors,
    transpose_to_lanes,
    transpose_to_strips,
)

Strips = Iterable[Iterable[Vector]]
"""A tile as an operation returns it: for each strip, one vector per component."""


@dataclass
class Tile:
    """A tile at compile time: its semiring, its shape, and the LLVM vectors of each strip."""

    semiring: Semiring
    state_count: int
    lane_count: int
    strips: list[Number]

    @property
    def components(self) -> range:
        """The indices of a number's components."""
        return range(len(self.semiring.zero))

    def split_rows(self) -> list[Number]:
        """Return one number per state."""
        if self.lane_count > 1:
            return self.strips
        components = (vector.split_evenly(self.state_count) for vector in self.strips[0])
        return list(zip(*components, strict=True))

    def broadcast_strips(self, state_count: int) -> list[Number]:
        """Return the strips of this tile repeated to a height of `state_count`."""
        repeat_count = state_count // self.state_count
        if self.lane_count > 1:
            return self.strips * repeat_count
        return [tuple(concatenate_vectors([vector] * repeat_count) for vector in self.strips[0])]

    def zip_strips(self, other: "Tile") -> Iterable[tuple[Number, Number]]:
        """Pair the strips of this tile with those of `other`, broadcasting a row."""
        height = max(self.state_count, other.state_count)
        return zip(self.broadcast_strips(height), other.broadcast_strips(height), strict=True)

    def get_transpose_ranges(self) -> list[range]:
        """Return the ranges of states that are transposed together between lanes and strips."""
        size = 2 if self.lane_count > 1 else self.state_count
        starts = range(0, self.state_count, size)
        return [range(start, min(start + size, self.state_count)) for start in starts]

    def to_probabilities(self) -> dict[int, list[Vector]]:
        """Map the first state of each transpose range to its strips, as plain probabilities."""
        strips = list(map(cast(SumSemiring, self.semiring).to_probability, self.strips))
        ranges = self.get_transpose_ranges()
        return {states.start: strips[states.start : states.stop] for states in ranges}


class TileType(RegisterType):
    """The numba type of a tile of `state_count` by `lane_count` in `SEMIRINGS[semiring_index]`."""

    def __init__(self, semiring_index: int, state_count: int, lane_count: int) -> None:
        self.semiring_index = semiring_index
        self.semiring = SEMIRINGS[semiring_index]
        self.state_count = state_count
        self.lane_count = lane_count
        self.strip_count = state_count if lane_count > 1 else 1
        self.strip_length = lane_count if lane_count > 1 else state_count
        super().__init__(f"tile({semiring_index}, {state_count}, {lane_count})")

    def unpack_value(self, builder: Any, value: Any) -> Tile:
        """Split an LLVM array of vectors into the strips of a `Tile`."""
        vectors = [Vector(builder, element) for element in cgutils.unpack_tuple(builder, value)]
        size = len(self.semiring.zero)
        strips = [tuple(vectors[start : start + size]) for start in range(0, len(vectors), size)]
        return Tile(self.semiring, self.state_count, self.lane_count, strips)

    def pack_value(self, builder: Any, result: Strips) -> Any:
        """Join strips into an LLVM array of vectors."""
        return cgutils.pack_array(builder, [vector.value for strip in result for vector in strip])


@register_model(TileType)
class TileModel(models.PrimitiveModel):  # type: ignore[misc]
    """Represents a tile in LLVM as an array with one vector per strip and component."""

    def __init__(self, manager: Any, tile_type: TileType) -> None:
        vector_type = ir.VectorType(ir.DoubleType(), tile_type.strip_length)
        vector_count = tile_type.strip_count * len(tile_type.semiring.zero)
        super().__init__(manager, tile_type, ir.ArrayType(vector_type, vector_count))


_returns_first_type = define_operation(lambda first, *_: first)
_returns_broadcast_type = define_operation(
    lambda *arguments: max(arguments[-2:], key=lambda tile: tile.state_count)
)
_returns_row = define_operation(lambda tile, *_: TileType(tile.semiring_index, 1, tile.lane_count))
_returns_boolean = define_operation(lambda *_: types.boolean)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def make_zero_tile(_: Any, semiring_index: Any, state_count: Any, lane_count: Any) -> Any:
    """Return a tile of the semiring's zero. The arguments must be compile-time constants."""
    tile_type = TileType(
        semiring_index.literal_value, state_count.literal_value, lane_count.literal_value
    )

    def emit_code(context: Any, *_: Any) -> Any:
        strip = [[value] * tile_type.strip_length for value in tile_type.semiring.zero]
        return context.get_value_type(tile_type)(strip * tile_type.strip_count)

    return tile_type(semiring_index, state_count, lane_count), emit_code


@_returns_broadcast_type
def _add_tiles(a: Tile, b: Tile) -> Strips:
    return starmap(a.semiring.add_numbers, a.zip_strips(b))


@_returns_broadcast_type
def _multiply_tiles(a: Tile, b: Tile) -> Strips:
    return starmap(a.semiring.multiply_numbers, a.zip_strips(b))


def _overload_operators(operators: Iterable[Any], operation: Operation) -> None:
    # No annotations: numba requires the same signature as that of the lambda.
    def select_implementation(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: operation(a, b)) if isinstance(a, TileType) else None  # noqa: PLW0108

    for python_operator in operators:
        overload(python_operator)(select_implementation)


_overload_operators([operator.add, operator.iadd], _add_tiles)
_overload_operators([operator.mul, operator.imul], _multiply_tiles)


@_returns_first_type
def clear_pointer(tile: Tile) -> Strips:
    """Apply `Semiring.clear_pointer` to each number."""
    return map(tile.semiring.clear_pointer, tile.strips)


@_returns_first_type
def normalize_mantissa(tile: Tile) -> Strips:
    """Apply `Semiring.normalize_mantissa` to each number."""
    return map(tile.semiring.normalize_mantissa, tile.strips)


@_returns_first_type
def invert_tile(tile: Tile) -> Strips:
    """Apply `Semiring.invert_number` to each number."""
    return map(tile.semiring.invert_number, tile.strips)


@_returns_first_type
def reset_to_one(tile: Tile) -> Strips:
    """Apply `Semiring.reset_to_one` to each number."""
    return map(tile.semiring.reset_to_one, tile.strips)


@_returns_row
def sum_states(tile: Tile) -> Strips:
    """Return a row with the semiring sum over the states in each lane."""
    return [reduce(tile.semiring.add_numbers, tile.split_rows())]


@_returns_row
def select_state(tile: Tile, state: Any) -> Strips:
    """Return the row of `state`. This is free in a loop over the states that LLVM unrolls."""
    selected, *other_rows = tile.split_rows()
    builder = selected[0].builder
    for row_index, row in enumerate(other_rows, 1):
        matches = Vector(builder, builder.icmp_unsigned("==", state, state.type(row_index)))
        selected = tuple(a.select_where(matches, b) for a, b in zip(row, selected, strict=True))
    return [selected]


@_returns_broadcast_type
def select_lanes(lane_mask: Any, if_set: Tile, if_clear: Tile) -> Strips:
    """Return `if_set` in the lanes of `lane_mask`, and `if_clear` in the other lanes."""
    for set_strip, clear_strip in if_set.zip_strips(if_clear):
        bits = [1 << index % if_set.lane_count for index in range(len(set_strip[0]))]
        mask = Vector.make_bit_mask(set_strip[0].builder, lane_mask, bits)
        yield [a.select_where(mask, b) for a, b in zip(set_strip, clear_strip, strict=True)]


@_returns_boolean
def tiles_differ(a: Tile, b: Tile) -> Any:
    """Return whether `Semiring.numbers_differ` holds for any state in any lane."""
    return reduce(operator.or_, starmap(a.semiring.numbers_differ, a.zip_strips(b))).is_any_set()


@_returns_boolean
def has_underflow(tile: Tile) -> Any:
    """Return whether any nonzero number is below the semiring's `underflow_threshold`."""
    threshold = tile.semiring.underflow_threshold
    if threshold is None:
        return cgutils.false_bit
    vectors = [tile.semiring.replace_zero_with_nan(strip) for strip in tile.strips]
    halves = [half for vector in vectors for half in vector.split_evenly(min(tile.lane_count, 2))]
    lowest = halves[0].broadcast_operand(1.0)
    for half in halves:
        lowest = half.minimum(lowest)  # skips NaN
    return (lowest < threshold).is_any_set()


@_returns_first_type
def load_tile(prototype: Tile, array: ArrayAccessor, index: Any) -> Strips:
    """Return the tile with tile[state][lane] = array[index + state * lane_count + lane]."""
    for strip_index, strip in enumerate(prototype.strips):
        start = array.advance_index(index, strip_index * prototype.lane_count)
        yield [array.load_vector(start, len(strip[0]), c) for c in prototype.components]


@returns_none
def store_tile(array: ArrayAccessor, index: Any, tile: Tile) -> None:
    """Invert `load_tile`. An integer `array` receives only the traceback pointers."""
    pointers_only = isinstance(array.array.data.type.pointee, ir.IntType)
    for strip_index, strip in enumerate(tile.strips):
        vectors = strip
        if pointers_only:
            vectors = (cast(MaxSemiring, tile.semiring).extract_pointers(strip),)
        for component, vector in enumerate(vectors):
            start = array.advance_index(index, strip_index * tile.lane_count)
            array.store_vector(start, vector, component)


@_returns_first_type
def broadcast_states(prototype: Tile, array: ArrayAccessor, index: Any) -> Strips:
    """Return the tile with tile[state][lane] = array[index + state] in every lane."""
    states_per_strip = prototype.state_count // len(prototype.strips)
    order = [*range(states_per_strip)] * prototype.lane_count
    for strip_index in range(len(prototype.strips)):
        vectors = (
            array.load_vector(array.advance_index(index, strip_index), states_per_strip, component)
            for component in prototype.components
        )
        yield [vector.shuffle_elements(order) for vector in vectors]


@_returns_first_type
def gather_rows(
    prototype: Tile, table: ArrayAccessor, first_state: Any, row_offsets: ArrayAccessor, index: Any
) -> Strips:
    """Return the tile with tile[i][lane] = table[row_offsets[index + lane] + first_state + i]."""
    lanes = range(prototype.lane_count)
    lane_starts = [row_offsets.load_offset(index, lane, first_state) for lane in lanes]
    for states in prototype.get_transpose_ranges():
        starts = [table.advance_index(start, states.start) for start in lane_starts]
        components = (
            transpose_to_strips([table.load_vector(start, len(states), c) for start in starts])
            for c in prototype.components
        )
        yield from zip(*components, strict=True)


@returns_none
def scatter_add_rows(
    table: ArrayAccessor,
    first_state: Any,
    lane_stride: Any,
    row_offsets: ArrayAccessor,
    index: Any,
    tile: Tile,
) -> None:
    """Add `tile`, as plain probabilities, to the elements that `gather_rows` would read.

    Each lane adds to its own copy of the table, `lane_stride` apart; 0 means a single copy.
    """
    lane_starts = [
        row_offsets.load_offset(index, lane, table.advance_index(first_state, lane, lane_stride))
        for lane in range(tile.lane_count)
    ]
    for state, strips in tile.to_probabilities().items():
        lane_vectors = transpose_to_lanes(strips, tile.lane_count)
        for start, vector in zip(lane_starts, lane_vectors, strict=True):
            table.add_vector(table.advance_index(start, state), vector)


@returns_none
def scatter_lanes(
    array: ArrayAccessor, index: Any, lane_stride: Any, lane_mask: Any, tile: Tile
) -> None:
    """Set array[index + lane * lane_stride + state] to each plain probability in `lane_mask`."""
    builder = array.builder
    lane_vectors_by_state = {
        state: transpose_to_lanes(strips, tile.lane_count)
        for state, strips in tile.to_probabilities().items()
    }
    for lane in range(tile.lane_count):
        is_set = builder.trunc(builder.lshr(lane_mask, lane_mask.type(lane)), ir.IntType(1))
        with cgutils.if_likely(builder, is_set):
            for state, lane_vectors in lane_vectors_by_state.items():
                lane_start = array.advance_index(index, lane, lane_stride)
                array.store_vector(array.advance_index(lane_start, state), lane_vectors[lane])


@returns_none
def accumulate_lanes(array: ArrayAccessor, index: Any, tile: Tile) -> None:
    """Add each state's plain probabilities, summed over the lanes, to array[index + state]."""
    for state, strips in tile.to_probabilities().items():
        lane_count = tile.lane_count
        partial_sums = strips
        while lane_count > 2:
            lane_count //= 2
            partial_sums = [operator.add(*strip.split_evenly(2)) for strip in partial_sums]
        start = array.advance_index(index, state)
        array.add_vector(start, reduce(operator.add, transpose_to_lanes(partial_sums, lane_count)))


@returns_none
def interleave_lanes(
    prototype: Tile,
    target: ArrayAccessor,
    target_index: Any,
    source: ArrayAccessor,
    source_index: Any,
    lane_stride: Any,
) -> None:
    """Transpose `prototype.state_count` elements of each lane into lane-interleaved order.

    target[target_index + i * lane_count + lane] = source[source_index + lane * lane_stride + i]
    """
    length = prototype.state_count
    lane_vectors = [
        source.load_vector(source.advance_index(source_index, lane, lane_stride), length)
        for lane in range(prototype.lane_count)
    ]
    matrix = concatenate_vectors(lane_vectors)
    target.store_vector(target_index, matrix.transpose_matrix(prototype.lane_count))
