"""Operations: Python functions that generate LLVM IR and that kernels call like any function.

An operation runs once per call site, at compile time. Its arguments are converted as follows:

    in the kernel         in the operation
    an array              ArrayAccessor
    a RegisterType value  what its `unpack_value` returns, such as a Tile
    an integer            an LLVM intp value

Arrays are C-contiguous. An array of semiring numbers has shape (components, count):

    component 0   [ n0 n1 n2 ... ]      for example mantissas
    component 1   [ n0 n1 n2 ... ]      and exponents

Indices are checked only if numba's bounds checks are enabled (NUMBA_BOUNDSCHECK=1).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from seqlabel.kernels.simd.vectors import Vector

Operation = Callable[..., Any]


class RegisterType(types.Type):  # type: ignore[misc]
    """A numba type whose values are held in vector registers."""

    def unpack_value(self, builder: Any, value: Any) -> Any:
        """Convert an LLVM `value` of this type to the argument that an operation receives."""
        raise NotImplementedError

    def pack_value(self, builder: Any, result: Any) -> Any:
        """Convert an operation's `result` to an LLVM value of this type."""
        raise NotImplementedError


@dataclass
class ArrayAccessor:
    """Generates loads and stores for an array of shape (components, count) or (count,).

    Every `index` is an LLVM value that counts elements along the last axis.
    """

    context: Any
    builder: Any
    array: Any

    def get_address(self, index: Any, length: int, component: int = 0) -> Any:
        """Return the address of `length` elements from `index`."""
        count = cgutils.unpack_tuple(self.builder, self.array.shape)[-1]
        if self.context.enable_boundscheck:
            for checked_index in index, self.builder.add(index, index.type(length - 1)):
                cgutils.do_boundscheck(self.context, self.builder, checked_index, count)
        component_start = self.builder.mul(count, count.type(component))
        return self.builder.gep(self.array.data, [self.builder.add(component_start, index)])

    def load_vector(self, index: Any, length: int, component: int = 0) -> Vector:
        """Load `length` elements from `index`."""
        return Vector.load_from(self.builder, self.get_address(index, length, component), length)

    def store_vector(self, index: Any, vector: Vector, component: int = 0) -> None:
        """Overwrite the elements from `index` with `vector`."""
        vector.store_to(self.get_address(index, len(vector), component))

    def add_vector(self, index: Any, vector: Vector) -> None:
        """Add `vector` to the elements from `index`."""
        self.store_vector(index, self.load_vector(index, len(vector)) + vector)

    def advance_index(self, index: Any, count: int, stride: Any = None) -> Any:
        """Return `index + count * stride`. The default stride is 1."""
        distance = index.type(count)
        if stride is not None:
            distance = self.builder.mul(stride, distance)
        return self.builder.add(index, distance)

    def load_offset(self, index: Any, lane: int, base: Any) -> Any:
        """Return `base + array[index + lane]`, reading the element as an unsigned integer."""
        offset = self.builder.load(self.get_address(self.advance_index(index, lane), 1))
        return self.builder.add(base, self.builder.zext(offset, base.type))


def _unpack_argument(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    if isinstance(numba_type, RegisterType):
        return numba_type.unpack_value(builder, value)
    if isinstance(numba_type, types.Array):
        array = context.make_array(numba_type)(context, builder, value)
        return ArrayAccessor(context, builder, array)
    return context.cast(builder, value, numba_type, types.intp)


def define_operation(get_result_type: Callable[..., Any]) -> Callable[[Operation], Operation]:
    """Return a decorator that turns an IR generator into a numba intrinsic.

    Args:
        get_result_type: Maps the numba types of the arguments to that of the result.
    """

    def make_intrinsic(generate: Operation) -> Operation:
        def resolve_types(_: Any, *argument_types: Any) -> Any:
            def emit_code(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                values = zip(argument_types, cgutils.unpack_tuple(builder, packed[0]), strict=True)
                result = generate(*(_unpack_argument(context, builder, *pair) for pair in values))
                if isinstance(signature.return_type, RegisterType):
                    return signature.return_type.pack_value(builder, result)
                return context.get_dummy_value() if result is None else result

            result_type = get_result_type(*argument_types)
            return result_type(types.StarArgTuple.from_types(argument_types)), emit_code

        return cast(Operation, intrinsic(resolve_types))

    return make_intrinsic


returns_none = define_operation(lambda *_: types.none)
"""Decorates an operation that only has side effects."""
