"""What the key-press agents are paid for in training, and when a training game ends.

The game's own events are a step, a piece, a line and the end. A beginner almost never clears a
line, and the end comes long after the mistakes that cause it. There are two ways round that. `ppo`
and `ddqn` are also paid for a tidy board, by `tidiness.py`. The plain and raw agents train under
a low ceiling, where each mistake soon ends the game.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from common import UserError, flags
from common.kernels import kernel
from tetris.agents import tidiness
from tetris.game import MAX_HEIGHT, WIDTH, step_keys
from tetris.settings import HEIGHT

RISE = (0.2, 1.0)  # the part of the run in which the ceilings rise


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
    ceiling: Annotated[int, flags.whole(0, MAX_HEIGHT)] = 0
    """A training game ends as soon as its stack is higher than this. 0 is no ceiling."""
    ceiling_rise: Annotated[int, flags.whole(0, MAX_HEIGHT)] = 0
    """The most rows by which a game's ceiling rises in the run. Each game has its own rate."""
    more_heights: Annotated[tuple[int, ...], flags.several("N", HEIGHT.read, 32)] = ()
    """Heights of board to train on beside --height. Each gets an equal share of the games."""

    def variants(self) -> list[dict[str, Any]]:
        return [{}, *({"height": height} for height in self.more_heights)]


class Events(NamedTuple):
    """What a key brought about in each game."""

    lines: np.ndarray
    """How many it cleared, or with --square-lines the square of that."""
    locked: np.ndarray
    over: np.ndarray
    tidier: Any
    """The hint of `tidiness.py`, or 0 for an agent that does without."""
    discounts: np.ndarray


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
    """Refuse a reward that --source-rewards would overrule."""
    for name, value in SOURCE_REWARDS.items():
        given = getattr(config, name)
        if config.source_rewards and given not in (getattr(type(config), name), value):
            raise UserError(
                f"--source-rewards sets {flags.spelled(name)}, which is already {given}. "
                "Use it with no other reward, and with --agent ppo or ddqn."
            )


@kernel
def _end_above(games: np.ndarray, ceiling: int, rise: float) -> None:
    """The first game's ceiling has risen in full, and the last one's hardly at all. So some games
    always meet high stacks, and some always pay at once for a mistake."""
    for i, game in enumerate(games):
        own = min(ceiling + round(rise * (1 - i / len(games))), MAX_HEIGHT)
        for x in range(WIDTH):
            game.over |= (game.columns[x] >> own) != 0


def with_source_rewards(config: Any) -> Any:
    return replace(config, **SOURCE_REWARDS) if config.source_rewards else config


def press(config: Any, games: np.ndarray, keys: np.ndarray, curriculum: float = 0) -> Events:
    """Press a key in each training game. `curriculum` goes from 0 to 1 over the run."""
    lines, pieces = games["lines"].copy(), games["pieces"].copy()
    before = tidiness.appraise(games) if config.shaping else None
    step_keys(games, keys)
    if config.ceiling:
        _end_above(games, config.ceiling, np.interp(curriculum, RISE, (0, config.ceiling_rise)))

    lines, locked, over = games["lines"] - lines, games["pieces"] > pieces, games["over"].copy()
    discounts = np.where(locked | (not config.discount_by_piece), config.discount, 1) * ~over
    tidier = tidiness.reward(before, tidiness.appraise(games), locked, discounts) if before else 0
    lines = lines**2 if config.square_lines else lines
    return Events(lines, locked, over, tidier, discounts.astype(np.float32))
