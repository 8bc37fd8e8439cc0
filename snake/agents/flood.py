"""A flood fill over the free cells of a Snake board, a row of bits at a time."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from common.kernels import count_bits, inlined


@inlined
def _along_row(seeds: int, free: int) -> int:
    """The runs of free cells that hold a seed. Each round doubles how far the seeds can slide."""
    rightwards = leftwards = free
    for power in range(6):
        distance = 1 << power
        seeds |= seeds << distance & rightwards | seeds >> distance & leftwards
        rightwards &= rightwards << distance
        leftwards &= leftwards >> distance
    return seeds


@inlined
def fill(free: np.ndarray, rows: int, x: int, y: int, region: np.ndarray) -> int:
    """Write to `region` the free cells that can be reached from (x, y), and return how many."""
    for row in range(rows):
        region[row] = 0
    region[y] = _along_row(1 << x, free[y])
    area = count_bits(region[y])
    grown = 1 << y  # a bit for each row that has yet to spill into its neighbours
    while grown:
        row = trailing_zeros(grown)
        grown &= grown - 1
        for other in (row - 1, row + 1):
            seeds = region[row] & free[other] & ~region[other] if 0 <= other < rows else 0
            if seeds:
                new = _along_row(seeds, free[other])
                region[other] |= new
                area += count_bits(new)
                grown |= 1 << other
    return area
