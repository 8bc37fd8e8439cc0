"""The game's settings, as command-line flags."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np

from common import flags
from flappy import game
from flappy.render import Camera

GAP = flags.whole(game.MIN_GAP, game.MAX_GAP)


@dataclass(frozen=True)
class Rules:
    PLAYS_WITH: ClassVar[tuple[str, ...]] = ("gap",)

    gap: Annotated[int, GAP] = 100
    """The height of the gap between two pipes, in pixels."""

    def new_games(self, count: int, seed: int, first: int = 0) -> np.ndarray:
        return game.new_games(count, seed, first, self.gap)


@dataclass(frozen=True)
class PixelRules(Rules):
    """For an agent that sees pixels, the look of the game is part of its rules."""

    PLAYS_WITH: ClassVar[tuple[str, ...]] = ("gap", "scenery", "random_colours")

    scenery: bool = False
    """Draw the sky, clouds, hills and ground, in place of black."""
    random_colours: bool = False
    """Give each game one of three birds, two pipe colours and, with scenery, night or day."""

    def camera(self, plain: Camera) -> Camera:
        return replace(plain, scenery=self.scenery, random_colours=self.random_colours)


@dataclass(frozen=True)
class OtherRules:
    gap: Annotated[int | None, GAP] = None
    """The height of the gap, in pixels. Default: what the model was trained on, or 100."""


@dataclass(frozen=True)
class AgentRules(OtherRules):
    scenery: bool | None = None
    """Show a pixel agent the sky and the ground. Default: as trained."""
    random_colours: bool | None = None
    """Show a pixel agent other colours in each game. Default: as trained."""
    pixels: bool | None = None
    """Show a --policy frames, not six numbers."""
