"""An agent's game as scenes, and a GIF of them. A game's `watch.scenes` makes those of a move."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from PIL import GifImagePlugin, Image

from common import files
from common.evaluation import Player, game_at
from common.ui import panel

GIF_FPS = 30


@dataclass(frozen=True)
class Scene:
    """One moment of a game. It is drawn only if it is shown."""

    draw: Callable[[bool, float], pygame.Surface]
    """The picture, with or without the agent's values, at a zoom."""
    text: Callable[[], str]
    stats: Mapping[str, Any]
    seconds: float
    moment: tuple[int, int]
    """The game's number, and how many steps of it have been played."""
    banner: str = ""

    def frame(self, title: str, keys: Any, values: bool, zoom: float = 1) -> pygame.Surface:
        return panel.compose(self.draw(values, zoom), title, self.stats, keys, self.banner, zoom)

    def as_ending(self, headline: str, unit: str, score: int) -> Scene:
        return replace(self, seconds=2, banner=f"{headline}\n{unit}: {score:,}")


def endless(player: Player, draw: Any, seed: int, first: int = 0, start: int = 0) -> Iterator[Any]:
    """The scenes of each move, as in `demo.py`, for game after game."""
    for number in itertools.count(first):
        games = game_at(player, seed, number, start, 0)
        while not games["over"][0]:
            values = player.values(games)[0]
            yield draw(player, number, games[0], values)
            player.step(games, values.argmax(keepdims=True))
        yield draw(player, number, games[0], None)


class Gif(contextlib.ExitStack):
    """Frames are written as they come, so that memory stays flat."""

    def __init__(
        self, path: Path, title: str, seconds: float, speed: float = 1, values: bool = False
    ) -> None:
        super().__init__()
        self._path, self._title, self._speed, self._values = path, title, speed, values
        self._frames, self._limit, self._seconds = 0, round(seconds * GIF_FPS), 0.0
        self._last: pygame.Surface | None = None

    def __enter__(self) -> Gif:
        with contextlib.ExitStack() as stack:
            self._file = stack.enter_context(
                stack.enter_context(files.atomic(self._path)).open("wb")
            )
            self.push(stack.pop_all())
        self.callback(self._file.write, b";")  # the mark for a GIF's end
        return self

    @property
    def open(self) -> bool:
        return self._frames < self._limit

    def show(self, scenes: list[Scene]) -> None:
        for scene in scenes:
            self._seconds += scene.seconds / self._speed
            frame = None
            while self.open and self._frames < self._seconds * GIF_FPS - 1e-9:
                frame = frame or scene.frame(self._title, {}, self._values)
                self._write(frame)

    def _write(self, frame: pygame.Surface) -> None:
        """Each frame is cut down to what has changed."""
        if self._last is None:
            self._file.writelines(GifImagePlugin.getheader(_image(frame), info={"loop": 0})[0])
        area = _difference(self._last, frame) if self._last else frame.get_rect()
        duration = 40 if self._frames % 3 == 2 else 30  # a GIF counts in 10 ms
        options = {"duration": duration, "include_color_table": True}
        self._file.writelines(
            GifImagePlugin.getdata(_image(frame.subsurface(area)), area.topleft, **options)
        )
        self._frames, self._last = self._frames + 1, frame


def _image(surface: pygame.Surface) -> Image.Image:
    image = Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))
    return image.quantize(method=Image.Quantize.FASTOCTREE)


def _difference(one: pygame.Surface, other: pygame.Surface) -> pygame.Rect:
    """The smallest rectangle around what differs, or one pixel if nothing does."""
    differs = pygame.surfarray.pixels2d(one) != pygame.surfarray.pixels2d(other)
    xs, ys = (np.flatnonzero(differs.any(axis)).tolist() or [0] for axis in (1, 0))
    return pygame.Rect(xs[0], ys[0], xs[-1] - xs[0] + 1, ys[-1] - ys[0] + 1)
