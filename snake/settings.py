"""The game's settings, as command-line flags."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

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


@dataclass(frozen=True)
class OtherRules:
    board: Annotated[str | None, BOARD] = None
    """The board, from 4x4 to 64x64. Default: what the model was trained on, or 12x12."""
