"""The inputs of `ppo` and `ppo-plain`. All are in the head's own frame: ahead, and to its right."""

import numpy as np

from common.kernels import inlined, kernel
from snake import game as rules
from snake.game import DX, DY, TURNS, Game

REACH = 3  # of the window round the head
WINDOW = (2 * REACH + 1) ** 2

# Where each group of inputs starts.
BLOCKED = 0  # each cell of the window: is it wall or body?
STAYS = BLOCKED + WINDOW  # each cell of the window: for how much of the snake's length it is body
FOOD = STAYS + WINDOW  # how far ahead and how far to the right, each on three scales
TAIL = FOOD + 6  # the same
PARITY = TAIL + 6  # one-hot: whether an odd or even number of cells lie behind and to the left
HINTS = PARITY + 4  # if it sees any
WALLS = 6  # the last inputs: how near each wall is, and whether the board is odd each way


@inlined
def _offset(game: Game, cell: int, inputs: np.ndarray, start: int) -> None:
    x, y = rules.position(game, cell)
    for axis in range(2):  # ahead, then to the right
        towards = TURNS[game.heading, 1 + axis]
        distance = (x - game.x) * DX[towards] + (y - game.y) * DY[towards]
        inputs[start + 3 * axis] = np.sign(distance)
        inputs[start + 3 * axis + 1] = distance / (abs(distance) + 3)
        inputs[start + 3 * axis + 2] = distance / (game.columns if DX[towards] else game.rows)


@inlined
def cells_behind(game: Game, towards: int) -> int:
    """How many cells the head has at its back, if it faces this way."""
    return (game.columns - 1 - game.x, game.x, game.rows - 1 - game.y, game.y)[towards]


@inlined
def _look_around(game: Game, inputs: np.ndarray, foresee: bool) -> None:
    """The tail's cell counts as free. With `foresee`, so does any that will be on arrival."""
    ahead, right = game.heading, TURNS[game.heading, 2]
    cell, per_segment = 0, np.float32(1 / game.length)
    for forward in range(-REACH, REACH + 1):
        for sideways in range(-REACH, REACH + 1):
            dx = forward * DX[ahead] + sideways * DX[right]
            dy = forward * DY[ahead] + sideways * DY[right]
            x, y = rules.destination(game, game.x, game.y, dx, dy)
            if rules.on_board(game, x, y):
                wait = rules.moves_until_free(game, x, y)
                inputs[BLOCKED + cell] = wait > (abs(forward) + abs(sideways) if foresee else 1)
                inputs[STAYS + cell] = wait * per_segment
            else:
                inputs[BLOCKED + cell] = 1
            cell += 1


@inlined
def _find_walls(game: Game, inputs: np.ndarray) -> None:
    for axis in range(2):  # ahead, then to the right
        towards = TURNS[game.heading, 1 + axis]
        side, behind = game.columns if DX[towards] else game.rows, cells_behind(game, towards)
        for i, distance in enumerate((-behind - 1, side - behind)):  # to the cells past both ends
            dx, dy = distance * DX[towards], distance * DY[towards]
            x, y = rules.destination(game, game.x, game.y, dx, dy)
            inputs[3 * axis + i] = 0 if rules.on_board(game, x, y) else 3 / (2 + abs(distance))
        inputs[3 * axis + 2] = side % 2


@kernel
def designed_inputs(games: np.ndarray, states: np.ndarray, foresee: bool, walls: bool) -> None:
    """Write what `ppo` and `ppo-plain` both see into each game's row of `states`."""
    for i, game in enumerate(games):
        inputs = states[i]
        _look_around(game, inputs, foresee)
        _offset(game, game.food, inputs, FOOD)
        _offset(game, rules.segment(game, game.length - 1), inputs, TAIL)
        behind = cells_behind(game, game.heading)
        left = cells_behind(game, TURNS[game.heading, 2])
        inputs[PARITY + 2 * (behind % 2) + left % 2] = 1
        if walls:
            _find_walls(game, inputs[-WALLS:])
