"""The hint in the rewards of `ppo` and `ddqn`. The plain agents get none of it.

It is a controller with hand-picked weights: it pays for every piece by how much tidier it leaves
the board, and for every key by how much better a place it brings the ghost to.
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
    """For each game: its board's mess, the cost of its ghost's height, and its ghost's promise,
    which is what a hard drop would earn now."""
    mess, perch, promise = np.empty(len(games)), np.empty(len(games)), np.empty(len(games))
    for i, game in enumerate(games.copy()):
        middle = ghost_row(game) + SHAPES[game.piece, game.rotation].height / 2
        mess[i] = _mess(game)
        perch[i] = 0.04 * (middle - features.total_height(game.columns) / WIDTH)
        press(game, HARD_DROP)
        promise[i] = mess[i] - _mess(game) - perch[i]
    return mess, perch, promise


def reward(
    before: Appraisal, after: Appraisal, locked: np.ndarray, discounts: np.ndarray
) -> np.ndarray:
    """The part for the ghost is potential-based shaping: discount * promise after - promise before.

    Along any way of playing these terms cancel, so they pay a piece's reward early and leave the
    best policy as it was.
    """
    (old_mess, perch, old_promise), (mess, _, promise) = before, after
    return old_mess - mess - perch * locked + discounts * promise - old_promise
