"""The game's settings, as command-line flags."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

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
class OtherRules:
    height: Annotated[int | None, HEIGHT] = None
    """Rows in the board. Default: what the model was trained on, or 20."""
    randomizer: Annotated[str | None, RANDOMIZER] = None
    """Shuffled sets of seven pieces, or independent ones. Default: as trained, or bag."""
    top_out: Annotated[str | None, TOP_OUT] = None
    """How a placement game ends. Default: as trained, or overflow."""


@dataclass(frozen=True)
class AgentRules(OtherRules):
    keys: bool | None = None
    """Let a --policy play the game of key presses, not of placements."""
