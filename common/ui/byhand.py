"""Playing by hand: the flags and the window loop, with an agent's game beside your own."""

import itertools
import secrets
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, TypeVar

import pygame

from common import flags
from common.ui.playback import Projector, Scene
from common.ui.window import Window

T = TypeVar("T")
KEYS = {"P": "pause", "R": "restart", "Esc": "quit"}


class Match(Protocol):
    """One game by hand, as each `runinteractive.py` defines it."""

    game: Any
    started: bool

    def press(self, key: int) -> None: ...
    def advance(self, seconds: float) -> None: ...
    def frame(self, window: Window) -> pygame.Surface: ...


@dataclass(frozen=True)
class HandOptions:
    seed: Annotated[int | None, flags.SEED] = None
    """Play this seed's game, each time. Default: a new game each time."""
    versus: Annotated[str | None, flags.flag("[AGENT]", str)] = None
    """Play beside an agent that meets the same game. With no name, the one that demo.py plays."""

    def seeds(self, window: Window) -> Iterator[int]:
        """A seed for each game, for as long as the window is open."""
        while window.open:
            yield secrets.randbits(32) if self.seed is None else self.seed


def parse(defaults: T, description: str | None) -> T:
    """Read the flags, of which --versus may stand without a value."""
    argv = []
    for word, following in itertools.pairwise([*sys.argv[1:], "--"]):
        argv += [word, ""] if word == "--versus" and following.startswith("-") else [word]
    return flags.parse(defaults, description, argv)


def open_window(title: str) -> Window:
    return Window(title, "Play on a desktop, or watch an agent with demo.py --ansi.")


def play(window: Window, match: Match, rival: Iterator[Scene] | None, seed: int) -> None:
    """Run one game until R or Esc, with the rival's scenes, if any, beside it."""
    projector = Projector(rival) if rival else None
    window.paused = False
    keys: list[int] = []
    while window.open and pygame.K_r not in keys:
        seconds, keys = window.tick(), window.pressed()
        if not window.paused:
            for key in keys:
                match.press(key)
            match.advance(seconds)
        frames = [match.frame(window)]
        if projector:
            projector.advance(seconds * match.started)
            frames.append(projector.scene.frame("agent", {}))
        window.show(*frames)
    print(f"Score {match.game['score']} on seed {seed}", flush=True)
