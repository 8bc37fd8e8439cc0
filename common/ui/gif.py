"""Scenes as a GIF. Frames are written as they come, so that memory stays flat."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pygame
from PIL import GifImagePlugin, Image

from common.backend.files import atomic
from common.ui.playback import Projector, Scene

FPS = 30


def write_gif(
    path: Path,
    title: str,
    scenes: Iterator[Scene],
    seconds: float,
    speed: float = 1,
    values: bool = False,
    stopped: Callable[[], bool] = lambda: False,
) -> None:
    """Film for `seconds` at most. If `stopped()` turns true, the GIF ends there, and is whole."""
    with atomic(path) as temporary, temporary.open("wb") as file:
        file.writelines(encode(title, scenes, seconds, speed, values, stopped))


def encode(
    title: str,
    scenes: Iterator[Scene],
    seconds: float,
    speed: float,
    values: bool,
    stopped: Callable[[], bool] = lambda: False,
) -> Iterator[bytes]:
    """A GIF in pieces. Each frame is cut down to what has changed."""
    projector = Projector(scenes)
    filmed = projector.scene
    frame = filmed.frame(title, {}, values)
    changed = frame.get_rect()
    yield from GifImagePlugin.getheader(_image(frame), info={"loop": 0})[0]
    for number in range(round(seconds * FPS)):
        duration = 40 if number % 3 == 2 else 30  # a GIF counts in 10 ms
        yield from GifImagePlugin.getdata(
            _image(frame.subsurface(changed)),
            changed.topleft,
            duration=duration,
            include_color_table=True,
        )
        projector.advance(speed / FPS, budget=math.inf)
        if projector.ended or stopped():
            break
        before = frame
        if projector.scene is not filmed:
            filmed = projector.scene
            frame = filmed.frame(title, {}, values)
        changed = _difference(before, frame)
    yield b";"


def _image(surface: pygame.Surface) -> Image.Image:
    image = Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))
    return image.quantize(method=Image.Quantize.FASTOCTREE)


def _difference(one: pygame.Surface, other: pygame.Surface) -> pygame.Rect:
    """The smallest rectangle around what differs, or one pixel if nothing does."""
    differs = pygame.surfarray.pixels2d(one) != pygame.surfarray.pixels2d(other)
    xs, ys = np.flatnonzero(differs.any(1)).tolist(), np.flatnonzero(differs.any(0)).tolist()
    if not xs:
        return pygame.Rect(0, 0, 1, 1)
    return pygame.Rect(xs[0], ys[0], xs[-1] - xs[0] + 1, ys[-1] - ys[0] + 1)
