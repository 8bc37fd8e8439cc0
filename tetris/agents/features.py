"""Numbers that describe a board. Each is a few shifts and bit counts on the ten columns."""

import numpy as np

from common.kernels import count_bits, inlined
from tetris.game import WIDTH, column_height


@inlined
def hole_bits(column: int) -> int:
    """A column's holes: the empty cells with a full cell anywhere above."""
    return ~column & ((1 << column_height(column)) - 1)


@inlined
def holes(columns: np.ndarray) -> int:
    total = 0
    for x in range(WIDTH):
        total += count_bits(hole_bits(columns[x]))
    return total


@inlined
def total_height(columns: np.ndarray) -> int:
    total = 0
    for x in range(WIDTH):
        total += column_height(columns[x])
    return total


@inlined
def height_step(columns: np.ndarray, x: int) -> int:
    """How much higher column x + 1 is than column x."""
    return column_height(columns[x + 1]) - column_height(columns[x])


@inlined
def bumpiness(columns: np.ndarray) -> int:
    total = 0
    for x in range(WIDTH - 1):
        total += abs(height_step(columns, x))
    return total


@inlined
def row_transitions(columns: np.ndarray, height: int) -> int:
    """Changes between full and empty along the rows. Walls are full, so an empty row has two."""
    wall = (1 << height) - 1
    total = count_bits(wall ^ columns[0]) + count_bits(wall ^ columns[WIDTH - 1])
    for x in range(WIDTH - 1):
        total += count_bits(columns[x] ^ columns[x + 1])
    return total


@inlined
def column_transitions(columns: np.ndarray) -> int:
    """Changes between full and empty up the columns. The floor is full and the sky is empty."""
    total = 0
    for x in range(WIDTH):
        total += count_bits(columns[x] ^ ((columns[x] << 1) | 1))
    return total


@inlined
def wells(columns: np.ndarray, height: int, whole_runs: bool) -> int:
    """A well cell is empty between two full cells or walls, and counts the empty run from it down.

    With `whole_runs`, every cell of that run counts as a well cell too.
    """
    wall = (1 << height) - 1
    total = 0
    for x in range(WIDTH):
        left = columns[x - 1] if x > 0 else wall
        right = columns[x + 1] if x < WIDTH - 1 else wall
        cells = left & right & ~columns[x]
        while cells:
            top = column_height(cells)
            floor = column_height(columns[x] & ((1 << top) - 1))
            depth = top - floor
            total += depth * (depth + 1) // 2 if whole_runs else depth
            cells &= (1 << (floor if whole_runs else top - 1)) - 1
    return total


@inlined
def hole_depth(columns: np.ndarray) -> int:
    """Full cells with a hole anywhere below."""
    total = 0
    for x in range(WIDTH):
        total += count_bits(columns[x] & (columns[x] + 1))  # adding 1 wipes the lowest run
    return total


@inlined
def rows_with_holes(columns: np.ndarray) -> int:
    rows = 0
    for x in range(WIDTH):
        rows |= hole_bits(columns[x])
    return count_bits(rows)


@inlined
def diversity(columns: np.ndarray) -> int:
    """How many of the height steps -2, -1, 0, 1 and 2 the surface has."""
    seen = 0
    for x in range(WIDTH - 1):
        seen |= 1 << ((height_step(columns, x) + 2) % 64)  # larger steps land above bit 4
    return count_bits(seen & 0b11111)


def cells(afterstates: np.ndarray, height: int = 20) -> np.ndarray:
    """Boards as [board, row from the floor, x], with 1 for a full cell, for features in NumPy."""
    return (afterstates["columns"][:, None, :] >> np.arange(height)[:, None]) & 1
