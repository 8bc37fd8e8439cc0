"""A stack of Dense layers as one numba kernel, for acting. Learning stays in Keras.

TensorFlow needs about 100 microseconds to start a call, and a small network needs a fraction of one
for a row. This kernel starts at once, and gives a row the same output in any batch. It skips zeros,
which most one-hot inputs and most ReLUs are.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from common import UserError
from common.backend import DEBUG
from common.kernels import count_bits, inlined, kernel, lowest_bit

Layer = tuple[np.ndarray, np.ndarray, bool]  # weights, bias, and whether a ReLU follows
Shape = tuple[int, int, int, int]  # a layer's inputs, units, ReLU, and where its weights start
Block = tuple[int, int, int]  # some rows, the distance between them, and where their inputs start
TILE = 64  # numbers that the compiler keeps together in the processor's vector registers
NARROW = 8  # a layer of up to this many units is computed unit by unit
BLOCK = 16  # rows that go through a layer together, while its weights are in the nearest cache
BURST = 8  # positions that are listed between two branches


class DenseStack:
    """Call it with a batch of rows, as you would a model."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._layers = layers
        if DEBUG:
            return
        packed = [_pack(weights, bias) for weights, bias, _ in layers]
        starts = np.cumsum([0, *map(len, packed)])
        self._weights = np.concatenate(packed, out=_aligned_zeros(starts[-1]))
        self._shapes = np.array(
            [(*w.shape, relu, start) for (w, _, relu), start in zip(layers, starts, strict=False)]
        )

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        inputs = len(self._layers[0][0])
        if rows.shape[1] != inputs:
            raise UserError(
                f"the network has {inputs} inputs, but the agent sees {rows.shape[1]} "
                "numbers. After editing what it sees, give the network as many, and train it again."
            )
        return in_numpy(rows, self._layers) if DEBUG else _run(rows, self._weights, self._shapes)


def in_numpy(rows: np.ndarray, layers: Sequence[Layer]) -> np.ndarray:
    """For --debug. It adds in the kernel's order, so that it rounds alike and plays alike."""
    for weights, bias, relu in layers:
        rows, weights = rows.astype(np.float32), weights.astype(np.float32)
        sums = np.tile(bias.astype(np.float32), (len(rows), 1))
        if len(bias) > NARROW:
            for i in np.flatnonzero(rows.any(0)):
                sums += rows[:, i, None].astype(np.float64) * weights[i]
        else:
            products = np.pad(
                rows[..., None] * weights, [(0, 0), (0, -len(weights) % TILE), (0, 0)]
            )
            for tile in np.split(products, products.shape[1] // TILE, axis=1):
                while tile.shape[1] > 1:
                    tile = np.add(*np.split(tile, 2, axis=1))
                sums += tile[:, 0]
        rows = np.maximum(sums, 0) if relu else sums
    return rows


def _pack(weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """A narrow layer is a tile of biases, then each unit's weights. A wide one is, for each 64
    units, their biases and then their weights for each input. Zeros fill up every tile."""
    inputs, units = weights.shape
    table = np.zeros((1 + inputs + -inputs % TILE, units + -units % TILE), np.float32)
    table[0, :units], table[1 : 1 + inputs, :units] = bias, weights
    if units <= NARROW:
        return np.concatenate([table[0], table[1:, :units].T.ravel()])
    return table[: 1 + inputs].reshape(1 + inputs, -1, TILE).swapaxes(0, 1).ravel()


@inlined
def _whole_tiles(count: int) -> int:
    return -(-count // TILE) * TILE


@kernel
def _aligned_zeros(size: int) -> np.ndarray:
    """Zeros that start on a cache line, which halves the cost of loading a tile."""
    memory = np.zeros(size + 16, np.float32)
    start = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[start : start + size]


@inlined
def _list_nonzeros(numbers: np.ndarray, start: int, count: int, listed: np.ndarray, at: int) -> int:
    """List from `at` where `count` numbers are not zero, and return where the list ends.

    It writes in bursts, past the end if need be: a wrongly guessed branch would cost more.
    """
    for first in range(0, count, TILE):
        bits = _nonzero_bits(_load(numbers, start + first))
        end = at + count_bits(bits)
        while True:
            for i in range(BURST):
                listed[np.uint64(at + i)] = first + lowest_bit(bits)
                bits &= bits - 1
            at += BURST
            if not bits:
                break
        at = end
    return at


@inlined
def _narrow_layer(numbers: np.ndarray, block: Block, weights: np.ndarray, shape: Shape) -> None:
    (count, span, source), (inputs, units, relu, start) = block, shape
    for unit in range(units):
        own = start + TILE + unit * _whole_tiles(inputs)
        for at in range(source, source + count * span, span):
            total = weights[start + unit]
            for i in range(0, inputs, TILE):
                total += _dot(_load(numbers, at + i), _load(weights, own + i))
            numbers[at + _whole_tiles(inputs) + unit] = 0 if relu and total < 0 else total


@inlined
def _wide_layer(
    numbers: np.ndarray,
    block: Block,
    weights: np.ndarray,
    shape: Shape,
    listed: np.ndarray,
    ends: np.ndarray,
) -> None:
    (count, span, source), (inputs, units, relu, start) = block, shape
    for row in range(count):
        ends[row + 1] = _list_nonzeros(numbers, source + row * span, inputs, listed, ends[row])
    for unit in range(0, units, TILE):
        own = start + unit * (1 + inputs)
        for row in range(count):
            at, sums = source + row * span, _load(weights, own)
            for place in range(ends[row], ends[row + 1]):
                i = np.int64(listed[np.uint64(place)])
                x = numbers[np.uint64(at + i)]
                sums = _multiply_add(x, _load(weights, own + (1 + i) * TILE), sums)
            _store(numbers, at + _whole_tiles(inputs) + unit, _relu(sums) if relu else sums)
    for row in range(count):  # an infinite input has left NaN in the rest of the last tile
        at = source + row * span + _whole_tiles(inputs)
        for unit in range(units, _whole_tiles(units)):
            numbers[np.uint64(at + unit)] = 0


@kernel
def _run(rows: np.ndarray, weights: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    # Each row of a block has its numbers at every stage end to end: inputs, then each layer's.
    span = _whole_tiles(rows.shape[1])
    for layer in range(len(shapes)):
        span += _whole_tiles(shapes[layer, 1])
    numbers = _aligned_zeros(BLOCK * span)
    listed, ends = np.empty(BLOCK * span + BURST, np.uint32), np.zeros(BLOCK + 1, np.int64)
    results = np.empty((len(rows), shapes[-1, 1]), np.float32)
    for first in range(0, len(rows), BLOCK):
        count, source = min(BLOCK, len(rows) - first), 0
        for row in range(count):
            for i in range(rows.shape[1]):
                numbers[np.uint64(row * span + i)] = rows[np.uint64(first + row), np.uint64(i)]
        for layer in range(len(shapes)):
            shape = shapes[layer, 0], shapes[layer, 1], shapes[layer, 2], shapes[layer, 3]
            if shape[1] <= NARROW:
                _narrow_layer(numbers, (count, span, source), weights, shape)
            else:
                _wide_layer(numbers, (count, span, source), weights, shape, listed, ends)
            source += _whole_tiles(shape[0])
        for row in range(count):
            for i in range(results.shape[1]):
                results[first + row, i] = numbers[row * span + source + i]
    return results


# numba has no type for a tile, so the rest of this file gives it one, with a few operations.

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


@intrinsic
def _dot(_: Any, one: Any, other: Any) -> Any:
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
