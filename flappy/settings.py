"""The game's settings, as command-line flags."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np

from common import flags
from flappy import game
from flappy.render import SMALL, Camera

GAP = flags.whole(game.MIN_GAP, game.MAX_GAP)


@dataclass(frozen=True)
class Rules:
    PLAYS_WITH: ClassVar[tuple[str, ...]] = ("gap",)

    gap: Annotated[int, GAP] = 100
    """The height of the gap between two pipes, in pixels."""

    def new_games(self, count: int, seed: int, first: int = 0) -> np.ndarray:
        return game.new_games(count, seed, first, self.gap)

    def sample_games(self, rng: np.random.RandomState) -> np.ndarray:
        """Varied positions, for fingerprints: birds at about the height of a gap that is near."""
        games = self.new_games(128, 0)
        games["pipe_x"][:, :2] -= 360 + game.SPEED * rng.randint(20, size=(128, 1))
        games["y"] = games["last_y"] = games["gap_top"][:, 0] + rng.randint(self.gap + 30, size=128)
        games["velocity"] = rng.randint(game.FLAP_VELOCITY, game.MAX_VELOCITY, size=128)
        return games


@dataclass(frozen=True)
class PixelRules(Rules):
    """For an agent that sees pixels, the look of the game is part of its rules."""

    PLAYS_WITH: ClassVar[tuple[str, ...]] = ("gap", "scenery", "random_colours")
    INPUT_NOISE: ClassVar[float] = 0.02  # pygame and pygame-ce draw a little differently

    scenery: bool = False
    """Draw the sky, clouds, hills and ground, in place of black."""
    random_colours: bool = False
    """Give each game one of three birds, two pipe colours and, with scenery, night or day."""

    def camera(self, plain: Camera) -> Camera:
        return replace(plain, scenery=self.scenery, random_colours=self.random_colours)

    def own_camera(self) -> Camera:
        """The one that makes the agent's frames."""
        return self.camera(SMALL)


@dataclass(frozen=True)
class AgentRules:
    """The flags that make an agent play under other settings than its own."""

    gap: Annotated[int | None, GAP] = None
    """The height of the gap, in pixels. Default: what the model was trained on, or 100."""
    scenery: bool | None = None
    """Show a pixel agent the sky and the ground. Default: as trained."""
    random_colours: bool | None = None
    """Show a pixel agent other colours in each game. Default: as trained."""
    pixels: bool | None = None
    """Show a --policy frames, not six numbers."""


@dataclass(frozen=True)
class Function(Rules):
    """The config of a plain function that is shown numbers."""

    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*Rules.PLAYS_WITH, "pixels")

    agent: str = "function"
    pixels: bool = False

    def make_env(self) -> Any:
        from flappy.env import FlappyEnv

        return FlappyEnv(**{name: getattr(self, name) for name in self.PLAYS_WITH})


@dataclass(frozen=True)
class PixelFunction(PixelRules, Function):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*PixelRules.PLAYS_WITH, "pixels")


def function_rules(flags: AgentRules) -> Function:
    return PixelFunction(pixels=True) if flags.pixels else Function()
