"""What a game must offer to be played by hand. Each `runinteractive.py` has one such class."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pygame

from common.ui.versus import Contest, Rival


class Play(ABC):
    """One game, which turns keys and the passing of time into moves."""

    TITLE: ClassVar[str]
    CONTROLS: ClassVar[Mapping[int, int]]
    """The action of each key."""
    HELP: ClassVar[Mapping[str, str]]
    HOW_TO_START: ClassVar[str]
    SOUNDS: ClassVar[Mapping[str, np.ndarray]]
    CONTEST: ClassVar[Contest]

    def __init__(self, games: np.ndarray) -> None:
        self.games, self.game = games, games[0]
        self.started = False
        self.heard: list[str] = []  # the names of the sounds that are yet to be played
        self.contest: Contest | None = None  # in a match, whose finish line also ends the game

    @property
    def ended(self) -> bool:
        return self.contest.is_done(self.game) if self.contest else bool(self.game["over"])

    def ending(self) -> str:
        """The headline for a game that is over."""
        return "GAME OVER"

    @abstractmethod
    def press(self, key: int) -> None: ...

    @abstractmethod
    def advance(self, seconds: float) -> None: ...

    @abstractmethod
    def stats(self) -> dict[str, Any]:
        """What the panel shows under the score."""

    @abstractmethod
    def picture(self, zoom: float) -> pygame.Surface: ...

    @abstractmethod
    def rivals_picture(self, rival: Rival, zoom: float) -> pygame.Surface: ...
