"""The demo's window, in which a game can be paused and stepped back and forth."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import pygame

from common.ui.playback import Moment, Projector, Scene
from common.ui.window import Window

SLOWEST, FASTEST = 1 / 8, 1024
KEYS = {
    "P / Space": "pause",
    "Left / Right": "step",
    "Up / Down": "speed",
    "V": "its values",
    "F": "full screen",
    "Esc": "quit",
}
FASTER = (pygame.K_UP, pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS)
SLOWER = (pygame.K_DOWN, pygame.K_MINUS, pygame.K_KP_MINUS)
STEPS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1}
REMEMBERED = 3000  # scenes
RUN_UP = 100  # steps to remember, when a game must be played again to reach an earlier one

Source = Callable[[Moment | None], Iterator[Scene]]  # the scenes from a moment on, or all of them


class Tape:
    """Scenes that can be wound back."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._unseen = source(None)
        self._past: deque[Scene] = deque(maxlen=REMEMBERED)
        self._ahead: list[Scene] = []  # the next is last

    def __iter__(self) -> "Tape":
        return self

    def __next__(self) -> Scene:
        self._past.append(self._ahead.pop() if self._ahead else next(self._unseen))
        return self._past[-1]

    def wind(self, steps: int) -> Iterator[Scene]:
        """The scenes from the start of another move. It stops at the ends."""
        game, step = self._past[-1].moment
        goal = game, max(step + steps, 0)
        while self._past and self._past[-1].moment >= goal:
            self._ahead.append(self._past.pop())
        if not self._past and self._ahead[-1].moment > goal:  # it is from before all that is kept
            self._unseen, self._ahead = self._source((game, max(goal[1] - RUN_UP, 0))), []
        for scene in self:
            if scene.moment >= goal:
                break
        return itertools.chain([self._past[-1]], self)


def show(title: str, source: Source, speed: float, values: bool, stay: bool) -> None:
    """Play in a window. With `stay`, it pauses on the last scene, where else it would close."""
    window = Window(title, "Use --gif FILE or --ansi.")
    tape = Tape(source)
    projector = Projector(tape)
    while window.open and (stay or not projector.ended):
        for key in window.pressed():
            if key in STEPS:
                projector = Projector(tape.wind(STEPS[key]))
                window.paused = values = stay = True
            elif key in FASTER:
                speed = min(speed * 2, FASTEST)
            elif key in SLOWER:
                speed = max(speed / 2, SLOWEST)
            window.paused ^= key == pygame.K_SPACE
            values ^= key == pygame.K_v
        scene = projector.scene
        stats = {**scene.stats, "speed": f"x{speed:g}"}
        scene = replace(scene, stats=stats, banner=scene.banner or window.banner())
        window.show(functools.partial(scene.frame, title, KEYS, values))
        projector.advance(window.tick() * speed)
