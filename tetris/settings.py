"""The game's settings, as command-line flags."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from common import flags
from tetris import game

HEIGHT = flags.whole(game.MIN_HEIGHT, game.MAX_HEIGHT)
RANDOMIZER = flags.choice(*game.RANDOMIZERS)
TOP_OUT = flags.choice(*game.TOP_OUTS)


@dataclass(frozen=True)
class KeyRules:
    """The settings of every Tetris game. The game of key presses has no others."""

    PLAYS_WITH: ClassVar[tuple[str, ...]] = ("height", "randomizer")
    COUNTS: ClassVar[tuple[str, ...]] = ("lines",)
    keys: ClassVar[bool] = True

    height: Annotated[int, HEIGHT] = 20
    """Rows in the board."""
    randomizer: Annotated[str, RANDOMIZER] = "bag"
    """Deal the seven pieces in shuffled sets, or draw each one independently."""

    def new_games(self, count: int, seed: int, first: int = 0) -> np.ndarray:
        return game.new_games(count, seed, first, self.height, self.randomizer)

    def sample_games(self, rng: np.random.RandomState) -> np.ndarray:
        """Varied positions, for fingerprints: four rows that lack one column, with cells on top."""
        games = self.new_games(128, 0)
        games["columns"] = 0b1111 + 16 * rng.randint(4, size=games["columns"].shape)
        games["columns"][np.arange(128), rng.randint(game.WIDTH, size=128)] = 0
        games["columns"] >>= max(8 - self.height, 0)
        return games

    def make_env(self) -> Any:
        from tetris.env import TetrisEnv

        return TetrisEnv(keys=self.keys, height=self.height)


@dataclass(frozen=True)
class Rules(KeyRules):
    """The placement game, which has a choice of how it ends."""

    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*KeyRules.PLAYS_WITH, "top_out")
    keys: ClassVar[bool] = False

    top_out: Annotated[str, TOP_OUT] = "overflow"
    """End when a piece sticks out of the top, or also when the next piece is blocked."""

    def new_games(self, count: int, seed: int, first: int = 0) -> np.ndarray:
        rules = self.height, self.randomizer
        return game.new_games(count, seed, first, *rules, top_out=self.top_out)


@dataclass(frozen=True)
class AgentRules:
    """The flags that make an agent play under other settings than its own."""

    height: Annotated[int | None, HEIGHT] = None
    """Rows in the board. Default: what the model was trained on, or 20."""
    randomizer: Annotated[str | None, RANDOMIZER] = None
    """Shuffled sets of seven pieces, or independent ones. Default: as trained, or bag."""
    top_out: Annotated[str | None, TOP_OUT] = None
    """How a placement game ends. Default: as trained, or overflow."""
    keys: bool | None = None
    """Let a --policy play the game of key presses, not of placements."""


@dataclass(frozen=True)
class Placer(Rules):
    """The config of a plain function that places pieces."""

    agent: str = "function"


@dataclass(frozen=True)
class KeyPresser(KeyRules):
    agent: str = "function"


def function_rules(flags: AgentRules) -> Placer | KeyPresser:
    return KeyPresser() if flags.keys else Placer()
