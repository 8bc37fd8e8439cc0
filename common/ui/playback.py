"""Watching an agent: in a window, as a GIF or in the terminal."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import pygame
from PIL import GifImagePlugin, Image, ImageChops

from common import UserError, flags
from common.backend.files import atomic
from common.evaluation.roster import PlayOptions
from common.ui import panel
from common.ui.window import FPS, Window

SLOWEST, FASTEST = 1 / 8, 1024
DEMO_KEYS = {"P / Space": "pause", "Up / Down": "speed", "V": "its values", "Esc": "quit"}


@dataclass(frozen=True)
class Scene:
    """One moment of a game. It is drawn only if it is shown, and before the next is asked for."""

    draw: Callable[[bool], pygame.Surface]
    """The picture, with or without the agent's values laid over it."""
    text: Callable[[], str]
    stats: Mapping[str, Any]
    seconds: float
    banner: str = ""

    def frame(self, title: str, keys: Mapping[str, str], values: bool = False) -> pygame.Surface:
        return panel.compose(self.draw(values), title, self.stats, keys, self.banner)


@dataclass(frozen=True)
class DemoOptions(PlayOptions):
    episodes: flags.Episodes = 10
    """How many games to play."""
    max_steps: flags.Limit = 0
    """The cap on each game. 0 is none."""
    gif: flags.File = None
    """Write a GIF, with no window."""
    gif_seconds: Annotated[float, flags.real(0.1, 600)] = 20
    """The GIF stops at this length, if the games last longer."""
    ansi: bool = False
    """Play in the terminal, with no window."""
    speed: Annotated[float, flags.real(SLOWEST, FASTEST)] = 1
    """How many times faster than usual to play."""
    values: bool = False
    """Lay the agent's values over the game, as the V key does."""

    def __post_init__(self) -> None:
        if self.gif and self.ansi:
            raise UserError("--gif and --ansi are two ways to watch. Choose one.")
        if self.gif and self.gif.suffix.lower() != ".gif":
            raise UserError(f"--gif writes a GIF, so {self.gif} should end in .gif.")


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


def demonstrate(title: str, scenes: Iterator[Scene], options: DemoOptions) -> None:
    if options.gif:
        write_gif(options.gif, title, scenes, options.gif_seconds, options.speed, options.values)
        print(f"Wrote {options.gif}")
    elif options.ansi:
        _print_scenes(scenes, options.speed)
    else:
        _show_scenes(title, scenes, options.speed, options.values)


def _show_scenes(title: str, scenes: Iterator[Scene], speed: float, values: bool) -> None:
    window = Window(title, "Use --gif FILE or --ansi.")
    projector = Projector(scenes)
    while window.open and not projector.ended:
        for key in window.pressed():
            if key in (pygame.K_UP, pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS):
                speed = min(speed * 2, FASTEST)
            elif key in (pygame.K_DOWN, pygame.K_MINUS, pygame.K_KP_MINUS):
                speed = max(speed / 2, SLOWEST)
            window.paused ^= key == pygame.K_SPACE
            values ^= key == pygame.K_v
        scene = projector.scene
        stats = {**scene.stats, "speed": f"x{speed:g}"}
        banner = window.banner(scene.banner)
        window.show(panel.compose(scene.draw(values), title, stats, DEMO_KEYS, banner))
        projector.advance(window.tick() * speed)


def _print_scenes(scenes: Iterator[Scene], speed: float) -> None:
    """Animate in a terminal. Into a file or a pipe, print only how each game ended."""
    live = sys.stdout.isatty()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]

    def text(scene: Scene) -> list[str]:
        stats = "  ".join(f"{name} {panel.shown(value)}" for name, value in scene.stats.items())
        return [*scene.text().split("\n"), stats, scene.banner.replace("\n", ": ")]

    if not live:
        for scene in scenes:
            if scene.banner:
                print("\n".join(text(scene)))
        return
    projector = Projector(scenes)
    print("\x1b[2J", end="")
    while not projector.ended:
        print("\x1b[H" + "\x1b[K\n".join(text(projector.scene)) + "\x1b[K", flush=True)
        time.sleep(1 / 30)
        projector.advance(speed / 30)


def write_gif(
    path: Path,
    title: str,
    scenes: Iterator[Scene],
    seconds: float,
    speed: float = 1,
    values: bool = False,
) -> None:
    """Write frames as they come, each cut down to what changed, so that memory stays flat."""
    projector = Projector(scenes)
    previous = None
    with atomic(path) as temporary, temporary.open("wb") as file:
        for number in range(round(seconds * 30)):
            frame = projector.scene.frame(title, {}, values)
            image = Image.frombytes("RGB", frame.get_size(), pygame.image.tobytes(frame, "RGB"))
            if previous is None:
                box = (0, 0, *image.size)
                file.writelines(GifImagePlugin.getheader(image.quantize(), info={"loop": 0})[0])
            else:
                box = ImageChops.difference(image, previous).getbbox() or (0, 0, 1, 1)
            patch = image.crop(box).quantize(method=Image.Quantize.FASTOCTREE)
            duration = 40 if number % 3 == 2 else 30  # a GIF counts in 10 ms: 30 frames a second
            file.writelines(
                GifImagePlugin.getdata(patch, box[:2], duration=duration, include_color_table=True)
            )
            previous = image
            projector.advance(speed / 30, budget=math.inf)
            if projector.ended:
                break
        file.write(b";")


class Monitor:
    """The window of `--render`. It never makes training wait, and closing it leaves training on."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._window = Window(title, "Train without --render.")
        self._projector: Projector | None = None
        self._shown_at = 0.0

    def watch(self, scenes: Iterator[Scene]) -> None:
        self._projector = Projector(scenes)

    def refresh(self) -> None:
        window = self._window
        if not (window.open and self._projector) or time.monotonic() - self._shown_at < 1 / 30:
            return
        self._shown_at = time.monotonic()
        self._projector.advance(window.tick(fps=0))
        window.show(self._projector.scene.frame(self._title, {"P": "pause", "Esc": "close"}))
        window.pressed()
        if not window.open:
            pygame.display.quit()
