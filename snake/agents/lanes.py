"""One-way lanes on a Snake board, and the shortest way to the food along them.

Even rows run right and odd rows left. Even columns run up and odd columns down. A snake that keeps
to the lanes leaves no gap that it cannot fill later. A last row or column that has no partner runs
the same way as its neighbour. With `bays` it is cut into pieces of two cells, each a detour from
that neighbour, as a snake that runs straight along it can be trapped much later.
"""

import numpy as np

from common.kernels import inlined
from snake import game as rules
from snake.agents.flood import past_the_end
from snake.game import DOWN, LEFT, RIGHT, UP, Game

EVEN_COLUMNS = 0x5555555555555555  # a row is one integer, in which bit x is column x
ALL_BUT_THE_SIGN = 2**63 - 1


@inlined
def _runs_right(game: Game, y: int) -> bool:
    return (y % 2 == 0) & (y != game.rows - 1)


@inlined
def _running_up(game: Game) -> int:
    """A bit for each column that runs up."""
    return EVEN_COLUMNS & ~(1 << (game.columns - 1))


@inlined
def _running_across(game: Game, y: int, bays: bool) -> int:
    """A bit for each cell of this row that may be left sideways."""
    return ~_running_up(game) if bays & (y == game.rows - 1) & (y % 2 == 0) else -1


@inlined
def _running_down(game: Game, y: int, bays: bool) -> int:
    """A bit for each cell of this row that may be entered from above."""
    return ~EVEN_COLUMNS if bays & (y != game.rows - 1) & (y % 2 == 0) else ~_running_up(game)


@inlined
def allows(game: Game, direction: int, bays: bool) -> bool:
    """Whether the head may go this way."""
    cells = 0
    if direction == UP:
        cells = _running_up(game)
    elif direction == DOWN:
        cells = _running_down(game, game.y + 1, bays)
    elif direction == (RIGHT if _runs_right(game, game.y) else LEFT):
        cells = _running_across(game, game.y, bays)
    return (cells >> game.x) & 1 == 1


@inlined
def moves_to_food(
    game: Game, free: np.ndarray, x: int, y: int, scratch: np.ndarray, bays: bool
) -> int:
    """The fewest moves to the food, if the first is to (x, y), or 0 if there is no way.

    It is a breadth-first search, a row of bits at a time, in which the tail moves on. The three
    rows of `scratch` are boards, with an empty row above and below.
    """
    unseen, up = 2, _running_up(game)
    for row in range(game.rows + 2):
        scratch[0, row] = scratch[1, row] = 0
        scratch[unseen, row] = free[row - 1] if 0 < row <= game.rows else 0
    scratch[1, y + 1] = 1 << x
    scratch[unseen, y + 1] &= ~(1 << x)
    food_x, food_y = rules.position(game, game.food)
    moves = 1
    while not (scratch[moves % 2, food_y + 1] >> food_x) & 1:
        if moves < game.length:
            tail_x, tail_y = rules.position(game, rules.segment(game, game.length - 1 - moves))
            scratch[unseen, tail_y + 1] |= 1 << tail_x
        old, new, any_new = moves & 1, ~moves & 1, 0  # the first two boards take turns
        for row in range(game.rows):
            at = np.uint64(row + 1)  # an unsigned index is quicker
            above = np.uint64(rules.destination(game, 0, row, 0, -1)[1] + 1)
            below = np.uint64(rules.destination(game, 0, row, 0, 1)[1] + 1)
            here = scratch[old, at] & _running_across(game, row, bays)
            if _runs_right(game, row):
                cells = (here << 1) | past_the_end(game, here, 1)
            else:
                cells = ((here >> 1) & ALL_BUT_THE_SIGN) | past_the_end(game, here, -1)
            cells |= scratch[old, above] & _running_down(game, row, bays)
            cells |= scratch[old, below] & up
            cells &= scratch[unseen, at]
            scratch[new, at] = cells
            scratch[unseen, at] ^= cells
            any_new |= cells
        if not any_new:
            return 0
        moves += 1
    return moves
