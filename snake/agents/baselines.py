"""Players that need no training: `random`, and `cycle`, which tours every cell for ever."""

from dataclasses import dataclass

import numpy as np

from common import UserError
from common.evaluation import Player, random_values
from snake.game import DOWN, LEFT, RIGHT, UP, read_board, step
from snake.settings import Rules


@dataclass(frozen=True)
class Config(Rules):
    agent: str = "random"


PRESETS = {"random": Config(), "cycle": Config(agent="cycle")}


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


def make_player(config: Config, _model: None) -> Player:
    if config.agent == "random":
        return Player(config, lambda games: random_values(games, 4), step)
    one_hot = np.eye(4)[cycle(*read_board(config.board))]
    return Player(config, lambda games: one_hot[games["y"], games["x"]], step)
