"""Practice for the rare mistakes of a good snake.

A game on a large board has 100,000 moves, and one wrong move loses it. In ordinary play such a move
comes up too seldom to be unlearned. So some games start each rollout shortly before a recent crash.
"""

import numpy as np

from common.replay import ReplayMemory

CRASHES = 1000  # how many recent ones are kept


class Drills:
    """The first `count` games are drills. The others play as usual, and supply the crashes."""

    def __init__(self, count: int, after: int) -> None:
        self.count, self.after = count, after
        self.trouble = ReplayMemory(CRASHES)

    def start(self, games: np.ndarray, rng: np.random.Generator) -> None:
        """Before a rollout: send the drills back into trouble, and note where the others are."""
        if len(self.trouble):
            games[: self.count] = self.trouble.sample(self.count, rng)[0]
        if self.count:
            self._earlier = games[self.count :].copy()

    def collect(self, games: np.ndarray) -> np.ndarray:
        """The usual games that have just ended. A late crash among them becomes a drill."""
        usual = games[self.count :]
        if self.count:
            crashed = usual["steps"] > usual["moves"]
            self.trouble.add(self._earlier[crashed & (usual["steps"] > self.after)])
        return usual[usual["over"]]

    def parts(self) -> dict[str, ReplayMemory]:
        """All that changes in training."""
        return {"trouble": self.trouble} if self.count else {}
