"""What the key-press agents are rewarded for. Holes and wells are counted here, in training only.

The source pays for lines, which a beginner almost never clears. The shaped reward is a controller
with hand-picked weights: it pays for every piece by how much tidier it leaves the board, and for
every key by how much better a place it brings the ghost to.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from common import UserError, flags
from common.kernels import kernel
from tetris.agents import features
from tetris.game import HARD_DROP, SHAPES, WIDTH, Game, ghost_row, press, step_keys


@dataclass(frozen=True)
class Rewards:
    discount_by_piece: bool = True
    """Discount only when a piece locks, so that a good place is worth as much from afar."""
    line_reward: flags.Reward = 0.0
    """The reward for each line."""
    square_lines: bool = False
    """Pay that for the square of the lines cleared at once."""
    piece_reward: flags.Reward = 0.2
    """The reward for each piece that locks."""
    step_reward: flags.Reward = -0.015
    """The reward for each step survived."""
    death_reward: flags.Reward = -2.0
    """The reward for the end of the game."""
    shaping: flags.Reward = 1.0
    """The weight of the rewards for a tidy board and a well placed ghost."""
    source_rewards: bool = False
    """Use the source project's rewards, and its discount of 0.99 a key, in place of these."""


SOURCE_REWARDS: dict[str, Any] = {
    "discount": 0.99,
    "discount_by_piece": False,
    "line_reward": 1.0,
    "square_lines": False,
    "piece_reward": 0.05,
    "step_reward": 0.05,
    "death_reward": -1.0,
    "shaping": 0.0,
}


def check(config: Any) -> None:
    """Refuse a reward flag that --source-rewards would overrule."""
    for name, value in SOURCE_REWARDS.items():
        if config.source_rewards and getattr(config, name) not in (
            getattr(type(config), name),
            value,
        ):
            raise UserError(f"--source-rewards sets {flags.spelled(name)} too. Drop one.")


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
def appraise(games: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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


def step(config: Any, games: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Press a key in each game. Returns each step's reward and its discount.

    `config` has the `Rewards` and a `discount`. The reward for the ghost is potential-based
    shaping: discount * promise after - promise before. Along any way of playing these terms cancel,
    so they pay a piece's reward early and leave the best policy as it was.
    """
    rewards = replace(config, **SOURCE_REWARDS) if config.source_rewards else config
    lines, pieces = games["lines"].copy(), games["pieces"].copy()
    old_mess, perch, old_promise = appraise(games)
    step_keys(games, keys)
    mess, _, promise = appraise(games)

    lines, locked, over = games["lines"] - lines, games["pieces"] > pieces, games["over"]
    discounts = np.where(locked | (not rewards.discount_by_piece), rewards.discount, 1) * ~over
    shaped = old_mess - mess - perch * locked + discounts * promise - old_promise
    reward = (
        rewards.line_reward * (lines**2 if rewards.square_lines else lines)
        + rewards.piece_reward * locked
        + rewards.shaping * shaped
        + np.where(over, rewards.death_reward, rewards.step_reward)
    )
    return reward.astype(np.float32), discounts.astype(np.float32)
