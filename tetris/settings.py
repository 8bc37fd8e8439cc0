"""The game's settings, as command-line flags."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from common import flags
from tetris import game

HEIGHT = flags.whole(game.MIN_HEIGHT, game.MAX_HEIGHT)
RANDOMIZER = flags.choice(*game.RANDOMIZERS)


@dataclass(frozen=True)
class Rules:
    PLAYS_WITH: ClassVar[tuple[str, ...]] = ("height", "randomizer")

    height: Annotated[int, HEIGHT] = 20
    """Rows in the board."""
    randomizer: Annotated[str, RANDOMIZER] = "bag"
    """Deal the seven pieces in shuffled sets, or draw each one independently."""

    def new_games(self, count: int, seed: int, first: int = 0) -> np.ndarray:
        return game.new_games(count, seed, first, self.height, self.randomizer)


@dataclass(frozen=True)
class OtherRules:
    height: Annotated[int | None, HEIGHT] = None
    """Rows in the board. Default: what the model was trained on, or 20."""
    randomizer: Annotated[str | None, RANDOMIZER] = None
    """Shuffled sets of seven pieces, or independent ones. Default: as trained, or bag."""
