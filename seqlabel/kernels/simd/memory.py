"""Operations for kernels that read scattered rows of a large table.

Such kernels wait on cache misses, so they prefetch the rows of a later position and read each row
as vectors. Rows of weights are padded to a multiple of `WEIGHT_VECTOR_WIDTH` columns:

    row 0   [ w0 w1 w2 w3 | w4 w5  0  0 ]
    row 1   [ w0 w1 w2 w3 | w4 w5  0  0 ]
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from seqlabel.kernels.simd.operations import ArrayAccessor, define_operation, returns_none
from seqlabel.kernels.simd.vectors import INDEX_TYPE, Vector

WEIGHT_VECTOR_WIDTH = 4
"""The number of columns that `sum_weight_rows` sums at once."""


@returns_none
def prefetch(array: ArrayAccessor, index: Any) -> None:
    """Start loading `array.flat[index]` into the CPU cache. `index` may be out of bounds."""
    builder = array.builder
    address = builder.bitcast(builder.gep(array.array.data, [index]), cgutils.voidptr_t)
    arguments = [address, *map(ir.IntType(32), (0, 3, 1))]  # for reading, all cache levels, data
    signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature), arguments)


@define_operation(lambda *_: types.UniTuple(types.float32, WEIGHT_VECTOR_WIDTH))
def sum_weight_rows(
    weights: ArrayAccessor,
    first_column: Any,
    row_width: Any,
    row_indices: ArrayAccessor,
    start: Any,
    row_count: Any,
) -> Any:
    """Sum four consecutive columns over selected rows, in a register.

    Args:
        weights: A flattened float32 matrix.
        first_column: The first of the four columns.
        row_width: The number of columns of the matrix.
        row_indices: A flat array of non-negative 32-bit row indices.
        start: The first element of `row_indices` to use.
        row_count: The number of elements of `row_indices` to use.

    Returns:
        A tuple of four float32 sums.
    """
    builder = weights.builder
    vector_type = ir.VectorType(ir.FloatType(), WEIGHT_VECTOR_WIDTH)
    accumulator = cgutils.alloca_once_value(builder, vector_type(None))
    with cgutils.for_range(builder, row_count) as loop:
        row = row_indices.load_offset(builder.add(start, loop.index), 0, start.type(0))
        index = builder.add(first_column, builder.mul(row, row_width))
        row_weights = weights.load_vector(index, WEIGHT_VECTOR_WIDTH)
        builder.store((row_weights + Vector(builder, builder.load(accumulator))).value, accumulator)
    sums = [
        builder.extract_element(builder.load(accumulator), INDEX_TYPE(column))
        for column in range(WEIGHT_VECTOR_WIDTH)
    ]
    return cgutils.pack_array(builder, sums)
