"""An agent's game as scenes, which viewer.py, gif.py, terminal.py and monitor.py show."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pygame

from common.ui import panel
from common.ui.window import FPS

Moment = tuple[int, int]  # a game's number, and how many steps of it have been played


@dataclass(frozen=True)
class Scene:
    """One moment of a game. It is drawn only if it is shown."""

    draw: Callable[[bool, float], pygame.Surface]
    """The picture, with or without the agent's values, at a zoom."""
    text: Callable[[], str]
    stats: Mapping[str, Any]
    seconds: float
    moment: Moment
    banner: str = ""

    def frame(
        self, title: str, keys: Mapping[str, str], values: bool = False, zoom: float = 1
    ) -> pygame.Surface:
        return panel.compose(self.draw(values, zoom), title, self.stats, keys, self.banner, zoom)


def last_scene(scene: Scene, game: Any, unit: str, headline: str = "") -> Scene:
    """Hold a game's last scene, under a banner that says how it ended."""
    headline = headline or ("GAME OVER" if game["over"] else "CAPPED")
    return replace(scene, seconds=2, banner=f"{headline}\n{unit}: {game['score']:,}")


class Projector:
    """Turns time that passes into the scene to show."""

    def __init__(self, scenes: Iterator[Scene]) -> None:
        self._scenes = scenes
        self.scene = next(scenes)
        self.ended = False
        self._left = self.scene.seconds

    def advance(self, seconds: float, budget: float = 0.5 / FPS) -> None:
        """Move on in game time, but give up after `budget` real seconds, to keep the frame rate."""
        deadline = time.perf_counter() + budget
        self._left -= seconds
        while self._left < -1e-9 and not self.ended:
            scene = next(self._scenes, None)
            self.scene, self.ended = scene or self.scene, scene is None
            self._left += self.scene.seconds
            if time.perf_counter() > deadline:
                self._left = max(self._left, 0)
