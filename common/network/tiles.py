"""A tile is 64 numbers that the compiler keeps in the processor's vector registers.

numba has no such type. This file gives it one, with the few operations that `dense.py` needs.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

TILE = 64
_VECTOR = ir.VectorType(ir.FloatType(), TILE)
_ZEROS = ir.Constant(_VECTOR, None)


class _TileType(types.Type):
    pass


_tile = _TileType("tile")
register_model(_TileType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args), align=4)

    return _tile(array, start), emit


@intrinsic
def store(_: Any, array: Any, start: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args), align=4)

    return types.void(array, start, tile), emit


@intrinsic
def multiply_add(_: Any, number: Any, tile: Any, sums: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(_ZEROS, args[0], ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), TILE)(None))
        product = builder.fmul(spread, args[1], flags=["contract"])
        return builder.fadd(product, args[2], flags=["contract"])

    return _tile(number, tile, sums), emit


@intrinsic
def relu(_: Any, tile: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], _ZEROS), _ZEROS, args[0])

    return _tile(tile), emit


@intrinsic
def nonzero_bits(_: Any, tile: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.fcmp_unordered("!=", args[0], _ZEROS), ir.IntType(TILE))

    return types.int64(tile), emit


@intrinsic
def dot(_: Any, one: Any, other: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        sums, lane = builder.fmul(*args), ir.IntType(32)
        while (half := sums.type.count // 2) > 0:
            halves = (
                builder.shuffle_vector(
                    sums, sums, ir.VectorType(lane, half)([*range(at, at + half)])
                )
                for at in (0, half)
            )
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, lane(0))

    return types.float32(one, other), emit
