"""A match against an agent. It meets the same game as you, and keeps your pace."""

import math
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from common import UserError

THINKING_SECONDS = 0.008  # of each frame, when the rival plays out its game after yours


@dataclass(frozen=True)
class Level:
    """How strong a rival is."""

    agent: str | None
    slips: float = 0
    """The chance that it plays its second choice, once it has scored, unless that is fatal."""
    endless: bool = False
    """Play with no finish line, so that an agent that never loses cannot be beaten."""


@dataclass(frozen=True)
class Match:
    """A game's rule for a match: the higher score wins, once the field `clock` is at `length`."""

    unit: str
    clock: str
    length: float
    finish: str
    """That length in words."""
    levels: Mapping[str, Level]

    def rule(self) -> str:
        if self.length == math.inf:
            return f"Most {self.unit} wins. There is no finish line."
        return f"Most {self.unit} after {self.finish} wins. Finish with a tie, and you win."

    def is_done(self, game: Any) -> bool:
        return bool(game["over"] or game[self.clock] >= self.length)

    def verdict(self, yours: Any, rivals: Any) -> str:
        """Who has won, or nothing while that is open."""
        lead = yours["score"] - rivals["score"]
        passed = lead < 0 and rivals[self.clock] >= yours[self.clock]  # scores never fall
        if not (self.is_done(yours) and (self.is_done(rivals) or passed)):
            return ""
        if lead == 0 and yours[self.clock] < self.length:
            return "A DRAW"
        return "YOU WIN!" if lead >= 0 else "RIVAL WINS"


class Rival:
    """An agent at a level, with its copy of your game."""

    def __init__(self, name: str, match: Match, load: Callable[[str | None], Any]) -> None:
        """`name` is a level, or what `load` takes: an agent, a file or nothing."""
        level = match.levels.get(name.lower(), Level(name or None))
        try:
            self.player = load(level.agent).player
        except UserError as error:
            if name.lower() in match.levels:
                raise
            levels = ", ".join(match.levels)
            raise UserError(
                f"{error}\n--versus takes an agent, a model file, or {levels}."
            ) from None
        self.name = name.lower() if name.lower() in match.levels else self.player.config.agent
        self.match = replace(match, length=math.inf) if level.endless else match
        self._slips = level.slips

    def description(self) -> str:
        slips = f", with a {self._slips * 100:g}% chance of its second-best move"
        return f"Your rival is the agent {self.player.config.agent}{slips if self._slips else ''}."

    def start(self, games: np.ndarray, seed: int) -> None:
        self._games = games.copy()
        self._luck = random.Random(seed)
        self._alone = 0.0
        self.game = self._games[0]
        # For drawing: the game before its last move, that move, and the seconds since.
        self.before, self.action, self.age = self.game.copy(), 0, math.inf

    def move(self) -> None:
        best, second = np.argsort(-self.player.values(self._games)[0], kind="stable")[:2].tolist()
        slips = self._luck.random() < self._slips and self.game["score"] and self._survives(second)
        self.before, self.action, self.age = self.game.copy(), second if slips else best, 0
        self.player.step(self._games, np.array([self.action]))

    def _survives(self, action: int) -> bool:
        trial = self._games.copy()
        self.player.step(trial, np.array([action]))
        return not trial["over"][0]

    def follow(self, yours: Any, seconds: float) -> None:
        """Keep up with your game. Once that is done, play on, ever faster, to the verdict."""
        match = self.match
        self.age += seconds
        self._alone += seconds * match.is_done(yours)
        deadline = time.perf_counter() + THINKING_SECONDS
        for _ in range(1 + int(self._alone * 10)):
            behind = self.game[match.clock] < yours[match.clock] or match.is_done(yours)
            if not behind or match.is_done(self.game) or match.verdict(yours, self.game):
                break
            self.move()
            if time.perf_counter() > deadline:
                break
