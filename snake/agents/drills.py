"""Practice for the rare mistakes of a good snake.

A game on a large board has 100,000 moves, and one wrong move loses it. In ordinary play such a move
comes up too seldom to be unlearned. So some games start each rollout shortly before a recent crash.
"""

import numpy as np

from common.replay import ReplayMemory

CRASHES = 1000  # how many recent ones are kept


class Drills:
    """The first `count` games are drills. The others play as usual, and supply the crashes."""

    def __init__(self, count: int, after: int, rng: np.random.Generator) -> None:
        self.count, self.after, self._rng = count, after, rng
        self.crashes = ReplayMemory(CRASHES)

    def start(self, games: np.ndarray) -> None:
        """Before a rollout: put the drills before crashes, and note where the others are."""
        if len(self.crashes):
            games[: self.count] = self.crashes.sample(self.count, self._rng)[0]
        if self.count:
            self._earlier = games[self.count :].copy()

    def collect(self, games: np.ndarray) -> np.ndarray:
        """The usual games that have just ended. A late crash among them becomes a drill."""
        usual = games[self.count :]
        if self.count:
            crashed = usual["steps"] > usual["moves"]
            self.crashes.add(self._earlier[crashed & (usual["steps"] > self.after)])
        return usual[usual["over"]]

    def parts(self) -> dict[str, ReplayMemory]:
        """All that changes in training."""
        return {"trouble": self.crashes} if self.count else {}
