"""LLVM vectors behind Python's operators, so that code generators read as formulas.

Everything here runs at compile time: `a + b` appends an instruction to the function being compiled.
A vector may be longer than any register, and LLVM splits it over the registers that the CPU has.

    Vector of 8 doubles   [ e0 e1 e2 e3 | e4 e5 e6 e7 ]    two AVX2 registers, or one of AVX-512
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from llvmlite import ir
from llvmlite.binding import get_host_cpu_name
from numba import config

Operand: TypeAlias = "Vector | float"
INDEX_TYPE = ir.IntType(32)
_IS_AMD_ZEN = (config.CPU_NAME or get_host_cpu_name()).startswith("znver")
_CONTRACT_FLAGS = ("contract",)  # allows fused multiply-add and, unlike fast-math, keeps infinities


@dataclass(frozen=True)
class Vector:
    """An LLVM vector value. Operators are elementwise, and comparisons return masks.

    Attributes:
        builder: The `IRBuilder` of the function being compiled.
        value: The LLVM value.
    """

    builder: Any
    value: Any

    @classmethod
    def load_from(cls, builder: Any, address: Any, length: int) -> "Vector":
        """Load `length` consecutive elements from `address`, which need not be aligned."""
        pointer = builder.bitcast(address, ir.VectorType(address.type.pointee, length).as_pointer())
        return cls(builder, builder.load(pointer, align=1))

    @classmethod
    def make_bit_mask(cls, builder: Any, word: Any, bits: list[int]) -> "Vector":
        """Return a mask whose element i is whether `bits[i]` is set in the scalar `word`."""
        word_vector = cls(builder, builder.bitcast(word, ir.VectorType(word.type, 1)))
        expected = ir.VectorType(word.type, len(bits))(bits)
        actual = builder.and_(word_vector.shuffle_elements([0] * len(bits)).value, expected)
        return cls(builder, builder.icmp_unsigned("==", actual, expected))

    def store_to(self, address: Any) -> None:
        """Store the elements at `address`, which need not be aligned."""
        pointer = self.builder.bitcast(address, self.value.type.as_pointer())
        self.builder.store(self.value, pointer, align=1)

    def __len__(self) -> int:
        return int(self.value.type.count)

    def broadcast_operand(self, operand: Operand) -> "Vector":
        """Return a constant as a vector of this type, or a vector unchanged."""
        if isinstance(operand, Vector):
            return operand
        return Vector(self.builder, self.value.type([operand] * len(self)))

    def _emit_binary(self, instruction: str, other: Operand, **options: Any) -> "Vector":
        emit = getattr(self.builder, instruction)
        result = emit(self.value, self.broadcast_operand(other).value, **options)
        return Vector(self.builder, result)

    def _call_intrinsic(self, name: str, *others: "Vector") -> "Vector":
        arguments = [vector.value for vector in (self, *others)]
        signature = ir.FunctionType(self.value.type, [self.value.type] * len(arguments))
        function = self.builder.module.declare_intrinsic(
            f"llvm.{name}.v{len(self)}f64", fnty=signature
        )
        return Vector(self.builder, self.builder.call(function, arguments))

    def __add__(self, other: Operand) -> "Vector":
        if isinstance(self.value.type.element, ir.IntType):
            return self._emit_binary("add", other)
        return self._emit_binary("fadd", other, flags=_CONTRACT_FLAGS)

    def add_with_fma(self, other: "Vector") -> "Vector":
        """Return exactly `self + other`, computed on AMD Zen as `self * 1 + other`.

        There additions compete with `maximum` for execution ports and multiply-adds do not, which
        doubles the throughput of a max-plus loop.
        """
        if not _IS_AMD_ZEN or len(self) < 8:
            return self + other
        # The fence stops LLVM from simplifying the multiply-add to an addition.
        one = self.broadcast_operand(1.0)._call_intrinsic("arithmetic.fence")
        return self._call_intrinsic("fma", one, other)

    def __sub__(self, other: Operand) -> "Vector":
        return self._emit_binary("fsub", other)

    def __mul__(self, other: Operand) -> "Vector":
        return self._emit_binary("fmul", other, flags=_CONTRACT_FLAGS)

    def __truediv__(self, other: Operand) -> "Vector":
        return self._emit_binary("fdiv", other)

    def __and__(self, other: Operand) -> "Vector":
        return self._emit_binary("and_", other)

    def __or__(self, other: Operand) -> "Vector":
        return self._emit_binary("or_", other)

    def __lshift__(self, other: Operand) -> "Vector":
        return self._emit_binary("shl", other)

    def __rshift__(self, other: Operand) -> "Vector":
        return self._emit_binary("lshr", other)

    def __gt__(self, other: Operand) -> "Vector":
        mask = self.builder.fcmp_ordered(">", self.value, self.broadcast_operand(other).value)
        return Vector(self.builder, mask)

    def __lt__(self, other: Operand) -> "Vector":
        return self.broadcast_operand(other) > self

    def select_where(self, mask: "Vector", otherwise: Operand) -> "Vector":
        """Return this vector's elements where `mask` is set, and `otherwise` elsewhere."""
        fallback = self.broadcast_operand(otherwise)
        return Vector(self.builder, self.builder.select(mask.value, self.value, fallback.value))

    def maximum(self, other: Operand) -> "Vector":
        """Return the larger elements, taking `other` on a tie or where either is NaN."""
        return self.select_where(self > other, other)

    def minimum(self, other: Operand) -> "Vector":
        """Return the smaller elements, taking `other` on a tie or where either is NaN."""
        return self.select_where(self < other, other)

    def cast_elements(self, instruction: str, element_type: Any) -> "Vector":
        """Convert each element to `element_type` with an LLVM cast `instruction`."""
        emit = getattr(self.builder, instruction)
        return Vector(self.builder, emit(self.value, ir.VectorType(element_type, len(self))))

    def as_bits(self) -> "Vector":
        """Reinterpret float64 elements as int64."""
        return self.cast_elements("bitcast", ir.IntType(64))

    def as_floats(self) -> "Vector":
        """Reinterpret int64 elements as float64."""
        return self.cast_elements("bitcast", ir.DoubleType())

    def is_any_set(self) -> Any:
        """Return a scalar LLVM boolean: whether any element of this mask is set."""
        word_type = ir.IntType(len(self))
        word = self.builder.bitcast(self.value, word_type)
        return self.builder.icmp_unsigned("!=", word, word_type(0))

    def shuffle_elements(self, indices: Iterable[int], suffix: "Vector | None" = None) -> "Vector":
        """Return the elements at `indices` of this vector concatenated with `suffix`."""
        order = list(indices)
        second = self.value.type(ir.Undefined) if suffix is None else suffix.value
        mask = ir.VectorType(INDEX_TYPE, len(order))(order)
        return Vector(self.builder, self.builder.shuffle_vector(self.value, second, mask))

    def split_evenly(self, count: int) -> list["Vector"]:
        """Return `count` consecutive subvectors of equal length."""
        length = len(self) // count
        starts = range(0, len(self), length)
        return [self.shuffle_elements(range(start, start + length)) for start in starts]

    def transpose_matrix(self, row_count: int) -> "Vector":
        """Transpose a row-major matrix of `row_count` rows, in rounds of two-register shuffles."""
        size = len(self)
        column_count = size // row_count
        order = [*range(0, size, 2), *range(1, size, 2)]  # deinterleave
        if column_count > row_count:
            order = sorted(range(size), key=order.__getitem__)  # the inverse needs fewer rounds
        result = self
        for _ in range(min(row_count, column_count).bit_length() - 1):
            result = result.shuffle_elements(order)
        return result


def concatenate_vectors(vectors: Sequence[Vector]) -> Vector:
    """Concatenate `vectors` of equal length. Their number must be a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    middle = len(vectors) // 2
    left = concatenate_vectors(vectors[:middle])
    right = concatenate_vectors(vectors[middle:])
    return left.shuffle_elements(range(2 * len(left)), right)


def _transpose_pairs(upper: Vector, lower: Vector) -> list[Vector]:
    """Transpose each 2 x 2 submatrix. This is fast because no element leaves its 128 bits."""
    length = len(upper)
    indices = [index for even in range(0, length, 2) for index in (even, length + even)]
    return [upper.shuffle_elements([i + parity for i in indices], lower) for parity in (0, 1)]


def transpose_to_strips(lane_vectors: list[Vector]) -> list[Vector]:
    """Convert one vector per lane, of one or two states each, to one vector per state.

    The vector of a single lane is returned unchanged, whatever its number of states.
    """
    if len(lane_vectors) == 1 or len(lane_vectors[0]) == 1:
        return [concatenate_vectors(lane_vectors)]
    even_lanes = concatenate_vectors(lane_vectors[::2])
    odd_lanes = concatenate_vectors(lane_vectors[1::2])
    return _transpose_pairs(even_lanes, odd_lanes)


def transpose_to_lanes(strips: list[Vector], lane_count: int) -> list[Vector]:
    """Invert `transpose_to_strips`: return `lane_count` vectors, one per lane."""
    if len(strips) == 1:
        return strips[0].split_evenly(lane_count)
    even_lanes, odd_lanes = (v.split_evenly(lane_count // 2) for v in _transpose_pairs(*strips))
    return [vector for pair in zip(even_lanes, odd_lanes, strict=True) for vector in pair]
