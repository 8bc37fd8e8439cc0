"""The hint in the rewards of `ppo` and `ddqn`. The other agents get none of it.

It is a controller with hand-picked weights: it pays for every piece by how much tidier it leaves
the board, and for every key by how much better a place it brings the ghost to. The ghost is the
place where the falling piece would land.
"""

import numpy as np

from common.kernels import kernel
from tetris.agents import features
from tetris.game import HARD_DROP, SHAPES, WIDTH, Game, ghost_row, press

Appraisal = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def _mess(game: Game) -> float:
    board = game.columns
    return (
        0.05 * features.holes(board)
        + 0.1 * features.rows_with_holes(board)
        + 0.006 * features.hole_depth(board)
        + 0.04 * features.row_transitions(board, game.height)
        + 0.08 * features.column_transitions(board)
        + 0.03 * features.wells(board, game.height, False)
    )


@kernel
def appraise(games: np.ndarray) -> Appraisal:
    """For each game: its board's mess, the penalty for its ghost's height, and its potential,
    which is what a hard drop would earn now."""
    mess, height_penalty, potential = (
        np.empty(len(games)),
        np.empty(len(games)),
        np.empty(len(games)),
    )
    for i, game in enumerate(games.copy()):
        middle = ghost_row(game) + SHAPES[game.piece, game.rotation].height / 2
        mess[i] = _mess(game)
        height_penalty[i] = 0.04 * (middle - features.total_height(game.columns) / WIDTH)
        press(game, HARD_DROP)
        potential[i] = mess[i] - _mess(game) - height_penalty[i]
    return mess, height_penalty, potential


def reward(
    before: Appraisal, after: Appraisal, locked: np.ndarray, discounts: np.ndarray
) -> np.ndarray:
    """The ghost's part is potential-based shaping: discount * potential after - potential before.

    Along any way of playing these terms cancel, so they pay a piece's reward early and leave the
    best policy as it was.
    """
    (old_mess, height_penalty, old_potential), (mess, _, potential) = before, after
    return old_mess - mess - height_penalty * locked + discounts * potential - old_potential
