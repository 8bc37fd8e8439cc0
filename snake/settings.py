"""The game's settings, as command-line flags."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from common import flags
from snake import game


def board_name(text: str) -> str:
    return "{}x{}".format(*game.read_board(text))


BOARD = flags.flag("COLUMNSxROWS", board_name)


@dataclass(frozen=True)
class Rules:
    PLAYS_WITH: ClassVar[tuple[str, ...]] = ("board",)
    COUNTS: ClassVar[tuple[str, ...]] = ("won",)

    board: Annotated[str, BOARD] = "12x12"
    """The board, from 4x4 to 64x64."""

    def new_games(self, count: int, seed: int, first: int = 0) -> np.ndarray:
        return game.new_games(count, seed, first, self.board)

    def sample_games(self, rng: np.random.RandomState) -> np.ndarray:
        """Varied positions, for fingerprints: snakes that are fed at each step of a random walk."""
        games = self.new_games(128, 0)
        for _ in range(20):
            fed, moves = games.copy(), rng.randint(4, size=128).astype(np.int64)
            fed["food"] = (fed["y"] + game.DY[moves]) * fed["columns"] + fed["x"] + game.DX[moves]
            game.step(fed, moves)
            grown = ~fed["over"] & (fed["length"] > games["length"])
            games[grown] = fed[grown]
        games["hunger"] = rng.randint(2 * games["columns"][0] * games["rows"][0], size=128)
        return games

    def measure(self, games: np.ndarray) -> dict[str, float | None]:
        """Once every game is won, the score stays flat, but the wins still get quicker."""
        wins = games["won"].sum()
        return {"moves_per_win": games["steps"].sum() / wins if wins else None}

    def make_env(self) -> Any:
        from snake.env import SnakeEnv

        return SnakeEnv(self.board)


@dataclass(frozen=True)
class AgentRules:
    """The flags that make an agent play under other settings than its own."""

    board: Annotated[str | None, BOARD] = None
    """The board, from 4x4 to 64x64. Default: what the model was trained on, or 12x12."""


@dataclass(frozen=True)
class Untrained(Rules):
    """The config of a baseline or a plain function."""

    agent: str = "function"


def function_rules(_flags: AgentRules) -> Untrained:
    return Untrained()
