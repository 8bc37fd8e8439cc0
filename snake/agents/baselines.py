"""Players that need no training.

`random` moves at random, and `cycle` tours every cell for ever. `lanes` follows one of the hints
that `ppo` is given, with no network, and so shows what that hint can do alone.
"""

from functools import partial

import numpy as np

from common import UserError
from common.evaluation import Player, random_values
from snake.agents import hints
from snake.game import DOWN, LEFT, MOVES, RIGHT, UP, by_direction, read_board, step
from snake.settings import Untrained

PRESETS = {name: Untrained(agent=name) for name in ("random", "cycle", "lanes")}


def cycle(columns: int, rows: int) -> np.ndarray:
    """The direction at each [y, x] of a tour of all cells: to and fro, then home up column 0."""
    if columns % 2 and rows % 2:
        raise UserError(
            f"no cycle visits every cell of {columns}x{rows}, as both sides are odd. "
            "Use a --board with an even side."
        )
    if rows % 2:
        return np.array([UP, DOWN, LEFT, RIGHT])[cycle(rows, columns).T]  # mirrored in the diagonal
    directions = np.empty((rows, columns), np.int64)
    directions[0::2], directions[0::2, -1] = RIGHT, DOWN
    directions[1::2], directions[1:-1:2, 1] = LEFT, DOWN
    directions[1:, 0] = UP
    return directions


def follow_lanes(games: np.ndarray) -> np.ndarray:
    """The move that is marked as the nearest way to the food, or else a free one along a lane."""
    seen = np.zeros((len(games), hints.INPUTS), np.float32)
    hints.add(games, seen, 0, True, True)
    is_free = seen[:, hints.FILLS : hints.LANES : hints.PER_FILL]
    along_lane, _, _, is_nearest = seen[:, hints.LANES :].reshape(len(games), MOVES, -1).T
    straight_on = np.array([1, 1.5, 1])  # breaks a tie
    return by_direction(games, is_free * (1 + along_lane.T + is_nearest.T) + straight_on)


def make_player(config: Untrained, _model: None) -> Player:
    if config.agent == "random":
        return Player(config, partial(random_values, actions=4), step)
    if config.agent == "lanes":
        return Player(config, follow_lanes, step)
    one_hot = np.eye(4)[cycle(*read_board(config.board))]
    return Player(config, lambda games: one_hot[games["y"], games["x"]], step)
