"""A stack of Dense layers as one numba kernel, for acting. Learning stays in Keras.

TensorFlow needs about 100 microseconds to start a call, and a small network needs a fraction of one
for a row. This kernel starts at once, and gives a row the same output in any batch.

It works on tiles of 64 numbers, which the compiler keeps in the processor's vector registers, and
it skips zeros, which most one-hot inputs and most ReLUs are.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, models, register_model

TILE = 64
Layer = tuple[np.ndarray, np.ndarray, bool]  # weights, bias, and whether a ReLU follows


class DenseStack:
    """Call it with a batch of rows, as you would a model."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        # Each layer is stored tile by tile: 64 biases, then those 64 units' weights for each input.
        self._shapes = np.array(
            [(len(weights), -(-len(bias) // TILE), relu) for weights, bias, relu in layers]
        )
        sizes = (self._shapes[:, 0] + 1) * self._shapes[:, 1] * TILE
        self._packed = _aligned_zeros(sizes.sum())
        self._outputs = len(layers[-1][1])
        for (weights, bias, _), end, size in zip(layers, sizes.cumsum(), sizes, strict=True):
            for t, tile in enumerate(
                self._packed[end - size : end].reshape(-1, len(weights) + 1, TILE)
            ):
                units = slice(t * TILE, (t + 1) * TILE)
                width = len(bias[units])
                tile[0, :width], tile[1:, :width] = bias[units], weights[:, units]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return _run(rows, self._packed, self._shapes, self._outputs)


@njit(cache=True, nogil=True)
def _aligned_zeros(size: int) -> np.ndarray:
    """Zeros that start on a cache line, which halves the cost of loading a tile."""
    memory = np.zeros(size + 16, np.float32)
    start = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[start : start + size]


@njit(cache=True, nogil=True)
def _run(rows: np.ndarray, packed: np.ndarray, shapes: np.ndarray, outputs: int) -> np.ndarray:
    if rows.shape[1] != shapes[0, 0]:
        raise ValueError("the rows do not have as many numbers as the network has inputs")
    # One row's numbers at every stage, end to end: its inputs, then each layer's outputs.
    input_tiles = -(-rows.shape[1] // TILE)
    numbers = _aligned_zeros((input_tiles + shapes[:, 1].sum()) * TILE)
    results = np.empty((len(rows), outputs), np.float32)
    for row in range(len(rows)):
        for i in range(rows.shape[1]):
            numbers[i] = rows[row, i]
        source, target, weights = 0, input_tiles * TILE, 0
        for layer in range(len(shapes)):
            inputs, tiles, relu = shapes[layer, 0], shapes[layer, 1], shapes[layer, 2]
            for tile in range(tiles):
                sums = _load(packed, weights)
                for start in range(0, inputs, TILE):
                    active = _nonzero_bits(_load(numbers, source + start))
                    while active:
                        i = start + trailing_zeros(active)
                        x = numbers[np.uint64(source + i)]
                        sums = _multiply_add(x, _load(packed, weights + (i + 1) * TILE), sums)
                        active &= active - 1
                _store(numbers, target + tile * TILE, _relu(sums) if relu else sums)
                weights += (inputs + 1) * TILE
            source, target = target, target + tiles * TILE
        for i in range(outputs):
            results[row, i] = numbers[source + i]
    return results


# numba has no vector type of its own. The rest of this file gives it one, with five operations.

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
def _load(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args), align=4)

    return _tile(array, start), emit


@intrinsic
def _store(_: Any, array: Any, start: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args), align=4)

    return types.void(array, start, tile), emit


@intrinsic
def _multiply_add(_: Any, number: Any, tile: Any, sums: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(_ZEROS, args[0], ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), TILE)(None))
        product = builder.fmul(spread, args[1], flags=["contract"])
        return builder.fadd(product, args[2], flags=["contract"])

    return _tile(number, tile, sums), emit


@intrinsic
def _relu(_: Any, tile: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], _ZEROS), _ZEROS, args[0])

    return _tile(tile), emit


@intrinsic
def _nonzero_bits(_: Any, tile: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.fcmp_unordered("!=", args[0], _ZEROS), ir.IntType(TILE))

    return types.int64(tile), emit
