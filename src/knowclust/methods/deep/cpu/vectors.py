"""Vectors of float32 for numba, whose own vectoriser does not keep a tile of sums in registers.

LLVM splits a vector of any size into the host's registers, so the same code serves AVX-512, AVX2 and NEON. A position
`at` counts entries from the start of a C-contiguous array, and is not checked. `like` is a vector of the wanted size.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")  # those that numba compiles for
HAS_AVX512 = "+avx512f" in _FEATURES
LANES = 16 if HAS_AVX512 else 8 if "+avx" in _FEATURES else 4  # the floats in a register

_FLOAT, _INT, _LONG = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_operation: Any = intrinsic(prefer_literal=True)


class Vector(types.Type):
    def __init__(self, size: int) -> None:
        self.size = size
        super().__init__(f"Vector({size})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.size))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _integers(values: Any) -> Any:
    return ir.Constant(ir.VectorType(_INT, len(values)), list(values))


def _repeated(builder: Any, value: Any, size: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, size), None), value, _INT(0))
    return builder.shuffle_vector(single, single, _integers([0] * size))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any, size: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), size).as_pointer())


def _first_lanes(builder: Any, count: Any, size: int) -> Any:
    return builder.icmp_signed("<", _integers(range(size)), _repeated(builder, builder.trunc(count, _INT), size))


def _is_nonzero(builder: Any, vector: Any) -> Any:
    return builder.fcmp_unordered("!=", vector, ir.Constant(vector.type, None))  # NaN counts, so that it spreads


@_operation
def zeros(_: Any, size: Any) -> Any:
    """`size` must be a constant."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    vector = Vector(size.literal_value)
    return vector(size), lambda context, *_: ir.Constant(context.get_value_type(vector), None)


@_operation
def filled(_: Any, like: Any, value: Any) -> Any:
    return like(like, types.float32), lambda _, builder, __, given: _repeated(builder, given[1], like.size)


@_operation
def size_of(_: Any, like: Any) -> Any:
    return types.int64(like), lambda *_: _LONG(like.size)


@_operation
def load(_: Any, like: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.load(_pointer(context, builder, array, given[1], given[2], like.size), align=4)

    return like(like, array, types.int64), build


@_operation
def store(_: Any, vector: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        builder.store(given[0], _pointer(context, builder, array, given[1], given[2], vector.size), align=4)

    return types.void(vector, array, types.int64), build


@_operation
def load_first(_: Any, like: Any, array: Any, at: Any, count: Any) -> Any:
    """Reads no more than `count` entries, and gives zeros for the rest."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        pointer, kind = _pointer(context, builder, array, given[1], given[2], like.size), given[0].type
        with builder.if_else(builder.icmp_signed(">=", given[3], _LONG(like.size)), likely=True) as (whole, part):
            with whole:
                everything, whole_block = builder.load(pointer, align=4), builder.block
            with part:
                arguments = pointer, _INT(4), _first_lanes(builder, given[3], like.size), ir.Constant(kind, None)
                some, part_block = (
                    _call(builder, f"llvm.masked.load.v{like.size}f32.p0", kind, *arguments),
                    builder.block,
                )
        result = builder.phi(kind)
        result.add_incoming(everything, whole_block)
        result.add_incoming(some, part_block)
        return result

    return like(like, array, types.int64, types.int64), build


@_operation
def store_first(_: Any, vector: Any, array: Any, at: Any, count: Any) -> Any:
    """Writes no more than `count` entries."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        pointer = _pointer(context, builder, array, given[1], given[2], vector.size)
        with builder.if_else(builder.icmp_signed(">=", given[3], _LONG(vector.size)), likely=True) as (whole, part):
            with whole:
                builder.store(given[0], pointer, align=4)
            with part:
                arguments = given[0], pointer, _INT(4), _first_lanes(builder, given[3], vector.size)
                _call(builder, f"llvm.masked.store.v{vector.size}f32.p0", ir.VoidType(), *arguments)

    return types.void(vector, array, types.int64, types.int64), build


@_operation
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{a.size}f32", given[0].type, *given)

    return a(a, a, a), build


@_operation
def square_root(_: Any, vector: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{vector.size}f32", given[0].type, *given)

    return vector(vector), build


@_operation
def rectified(_: Any, vector: Any) -> Any:
    """ReLU, which keeps NaN."""

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        zero = ir.Constant(given[0].type, None)
        return builder.select(builder.fcmp_ordered("<", given[0], zero), zero, given[0])

    return vector(vector), build


@_operation
def where_nonzero(_: Any, gate: Any, vector: Any) -> Any:
    """`vector`, with zeros where `gate` has them."""

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        return builder.select(_is_nonzero(builder, given[0]), given[1], ir.Constant(given[1].type, None))

    return vector(gate, vector), build


@_operation
def nonzero_bits(_: Any, vector: Any) -> Any:
    """A bit for each entry, of up to 64."""

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        bits = builder.bitcast(_is_nonzero(builder, given[0]), ir.IntType(vector.size))
        return builder.zext(bits, _LONG) if vector.size < 64 else bits

    return types.int64(vector), build


@_operation
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, given: builder.ctpop(given[0])


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, given: builder.cttz(given[0], cgutils.true_bit)


@_operation
def store_nonzero(_: Any, vector: Any, values: Any, places: Any, at: Any, first: Any, step: Any) -> Any:
    """Stores the entries that are not zero, and `first + step * lane` for each. It may write 16 of both.

    Only with AVX-512, which has an instruction for it. Elsewhere it compiles to nothing.
    """

    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        if not HAS_AVX512:
            return
        start, stride = (_repeated(builder, builder.trunc(number, _INT), 16) for number in given[4:])
        numbers, kept = builder.add(start, builder.mul(stride, _integers(range(16)))), _is_nonzero(builder, given[0])
        for name, kind, array, entries in [("f32", values, given[1], given[0]), ("i32", places, given[2], numbers)]:
            packed = _call(builder, f"llvm.x86.avx512.mask.compress.v16{name}", entries.type, entries, entries, kept)
            builder.store(packed, _pointer(context, builder, kind, array, given[3], 16), align=4)

    return types.void(vector, values, places, types.int64, types.int64, types.int64), build


@_operation
def transpose_tile(_: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, target_stride: Any) -> Any:
    """Copies LANES rows of LANES entries, as columns."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        def rows(kind: Any, array: Any, first: Any, step: Any) -> list[Any]:
            starts = (builder.add(first, builder.mul(step, _LONG(row))) for row in range(LANES))
            return [_pointer(context, builder, kind, array, start, LANES) for start in starts]

        tile, half = [builder.load(pointer, align=4) for pointer in rows(source, *given[:3])], LANES // 2
        interleaved = [lane + side for lane in range(LANES) for side in (0, LANES)]
        halves = _integers(interleaved[:LANES]), _integers(interleaved[LANES:])
        for _ in range(half.bit_length()):
            tile = [builder.shuffle_vector(tile[row], tile[row + half], part) for row in range(half) for part in halves]
        for vector, pointer in zip(tile, rows(target, *given[3:]), strict=True):
            builder.store(vector, pointer, align=4)

    return types.void(source, types.int64, types.int64, target, types.int64, types.int64), build


@_operation
def prefetch(_: Any, address: Any) -> Any:
    """Asks for a line to be brought into the second-level cache. Any address is safe."""

    def build(_: Any, builder: Any, __: Any, given: Any) -> None:
        pointer = builder.inttoptr(given[0], cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INT(0), _INT(2), _INT(1))

    return types.void(types.int64), build


def _define(function: Callable[..., Any], instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: a if isinstance(a, Vector) and a == b else None)
    lower_builtin(function, Vector, Vector)(lambda _, builder, __, given: getattr(builder, instruction)(*given))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
