"""An agent at a game. Games are record arrays with the fields `score`, `steps` and `over`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Player:
    config: Any
    """Has the `agent`'s name, and makes `new_games(count, seed, number of the first)`."""
    values: Callable[[np.ndarray], np.ndarray]
    """How much the agent likes each action in each game. It always plays the highest."""
    step: Callable[[np.ndarray, np.ndarray], Any]
    """Play one action in each game."""
    games_per_thread: int = field(default=8, kw_only=True)
    """With fewer, its kernels are so brief that threads would only wait for the interpreter."""

    @property
    def name(self) -> str:
        return self.config.agent

    def play(self, games: np.ndarray, steps: int) -> None:
        """Play on for at most `steps` steps of each game. It may return once a game has ended."""
        values, step, over = self.values, self.step, games["over"]
        for _ in range(steps):
            step(games, values(games).argmax(1))
            if np.count_nonzero(over):
                return


def random_values(games: np.ndarray, actions: int) -> np.ndarray:
    """Values for a player that acts at random, hashed from each game so that it can be replayed."""
    counter = games["steps"].astype(np.uint64)[:, None] * 64 + np.arange(actions, dtype=np.uint64)
    bits = games["random"][:, None] + counter * 0x9E3779B97F4A7C15  # the rest is SplitMix64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return bits / 2.0**64
