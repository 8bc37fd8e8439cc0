"""A flood fill over the free cells of a Snake board. Each row is one integer, with a bit a cell."""

import numpy as np

from common.kernels import count_bits, inlined, lowest_bit
from snake import game as rules
from snake.game import Game


@inlined
def past_the_end(game: Game, cells: int, dx: int) -> int:
    """The cell that is reached by leaving a row at its left or right end. Into a wall, none is."""
    end = 0 if dx < 0 else game.columns - 1
    x, y = rules.destination(game, end, 0, dx, 0)
    return ((cells >> end) & 1) << x if rules.on_board(game, x, y) else 0


@inlined
def _spread(seeds: int, free: int) -> int:
    """The runs of free cells that hold a seed. Each round doubles how far the seeds can slide."""
    rightwards = leftwards = free
    for power in range(6):
        distance = 1 << power
        seeds |= ((seeds << distance) & rightwards) | ((seeds >> distance) & leftwards)
        rightwards &= rightwards << distance
        leftwards &= leftwards >> distance
    return seeds


@inlined
def _along_row(game: Game, seeds: int, free: int) -> int:
    cells = _spread(seeds, free)
    beyond = (past_the_end(game, cells, -1) | past_the_end(game, cells, 1)) & free
    return _spread(cells | beyond, free) if beyond else cells


@inlined
def fill(game: Game, free: np.ndarray, x: int, y: int, region: np.ndarray) -> int:
    """Write to `region` the free cells that can be reached from (x, y), and return how many."""
    for row in range(game.rows):
        region[row] = 0
    region[y] = _along_row(game, 1 << x, free[y])
    area = count_bits(region[y])
    grown = 1 << y  # a bit for each row that has yet to spill into its neighbours
    while grown:
        row = lowest_bit(grown)
        grown &= grown - 1
        for dy in (-1, 1):
            _, other = rules.destination(game, 0, row, 0, dy)
            seeds = region[row] & free[other] & ~region[other] if 0 <= other < game.rows else 0
            if seeds:
                new = _along_row(game, seeds, free[other])
                region[other] |= new
                area += count_bits(new)
                grown |= 1 << other
    return area
