"""The flags of `demo.py`, and what it can show a game on: a window, a terminal or a GIF.

Each is a context manager with `show(scenes)`, which takes as long as they last, and `open`.
"""

import base64
import contextlib
import functools
import io
import itertools
import os
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

import pygame

from common import UserError, flags
from common.agents import Agent, Choice
from common.ui import panel
from common.ui.scenes import Gif, Scene, endless
from common.ui.window import FPS, Window

SLOWEST, FASTEST = 1 / 8, 1024
GIF_SECONDS, LONGEST_GIF = 20, 600
KEYS = {
    "P / Space": "pause",
    "Left / Right": "step",
    "Up / Down": "speed",
    "V": "its values",
    "F": "full screen",
    "Esc": "quit",
}
SPEED_KEYS = dict.fromkeys([pygame.K_UP, pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS], 2.0)
SPEED_KEYS |= dict.fromkeys([pygame.K_DOWN, pygame.K_MINUS, pygame.K_KP_MINUS], 0.5)


@dataclass(frozen=True)
class DemoOptions(Choice):
    game: Annotated[int | None, flags.whole(0, 10**9)] = None
    """Play this game of evaluate.py, counted from 0."""
    start: Annotated[int | None, flags.whole(-(10**14), 10**14)] = None
    """Begin at this step. A negative one counts from the game's end."""
    episodes: flags.OptionalEpisodes = None
    """How many games to play. Default: 10, or 1 with --game or --start."""
    max_steps: flags.OptionalLimit = None
    """The cap on each game. 0 is none. With --game or --start, the default is evaluate.py's."""
    gif: flags.File = None
    """Write a GIF, with no window."""
    gif_seconds: Annotated[float | None, flags.real(0.1, LONGEST_GIF)] = None
    """The GIF stops at this length. Default: 20, or the game's end after a negative --start."""
    ansi: bool = False
    """Play in the terminal, with no window."""
    speed: Annotated[float, flags.real(SLOWEST, FASTEST)] = 1
    """How many times faster than usual to play."""
    values: bool = False
    """Show the agent's values, as the V key does."""

    def __post_init__(self) -> None:
        if self.gif and self.ansi:
            raise UserError("--gif and --ansi are two ways to watch. Choose one.")
        if self.gif and self.gif.suffix.lower() != ".gif":
            raise UserError(f"a film is a GIF, so {self.gif} should end in .gif.")
        if self.max_steps and (self.start or 0) > self.max_steps:
            raise UserError(f"--start is past the cap of {self.max_steps:,}. Raise --max-steps.")

    def completed(self, short_cap: int, evaluators_cap: int) -> Self:
        """With the defaults that depend on other flags filled in."""
        is_replay = self.game is not None or self.start is not None
        cap = evaluators_cap if is_replay else short_cap
        return replace(
            self,
            episodes=self.episodes or (1 if is_replay else 10),
            max_steps=cap if self.max_steps is None else self.max_steps,
            gif_seconds=self.gif_seconds or (LONGEST_GIF if (self.start or 0) < 0 else GIF_SECONDS),
        )

    def game_numbers(self) -> range:
        return range(self.game or 0, (self.game or 0) + (self.episodes or 1))


def open_screen(agent: Agent, options: Any, draw: Any) -> Any:
    """`draw` is the game's `watch.scenes`."""
    if options.gif:
        return Gif(
            options.gif, agent.catalog.game, options.gif_seconds, options.speed, options.values
        )
    return Terminal(options.speed) if options.ansi else Viewer(agent, options, draw)


class Viewer(Window):
    """A window in which a game can be paused and stepped back and forth."""

    def __init__(self, agent: Agent, options: Any, draw: Any) -> None:
        super().__init__(agent.catalog.game, "Use --gif FILE or --ansi.")
        self._title, self._speed, self._values = agent.catalog.game, options.speed, options.values
        self._replay = functools.partial(endless, agent.player, draw, options.seed)
        self._past: deque[Scene] = deque(maxlen=3000)  # the last one is on the screen
        self._ahead: deque[Scene] = deque()
        self._keys: deque[int] = deque()
        self._seconds_left = self._next_frame = 0.0
        self._stays = options.start is not None  # open, after the last scene
        self.push(self._stay)

    def _stay(self, error: Any, *_: Any) -> None:
        while self.open and self._stays and not error:
            self.show([self._past.pop()])

    def show(self, scenes: list[Scene]) -> None:
        self._ahead.extend(scenes)
        while self.open and (self._ahead or self._seconds_left > 0):
            if self._seconds_left <= 0:
                self._past.append(self._ahead.popleft())
                self._seconds_left += self._past[-1].seconds
            if self._seconds_left > 0 or time.perf_counter() > self._next_frame:
                self._show_frame(self._past[-1])

    def _show_frame(self, scene: Scene) -> None:
        stats = {**scene.stats, "speed": f"x{self._speed:g}"}
        scene = replace(scene, stats=stats, banner=scene.banner or self.banner())
        self.draw(functools.partial(scene.frame, self._title, KEYS, self._values))
        self._seconds_left = max(self._seconds_left, 0) - self.tick() * self._speed
        self._next_frame = time.perf_counter() + 0.5 / FPS  # at speed, scenes are skipped till then
        self._keys.extend(self.pressed())
        key = self._keys.popleft() if self._keys else 0
        self._speed = min(max(self._speed * SPEED_KEYS.get(key, 1), SLOWEST), FASTEST)
        self._values ^= key == pygame.K_v
        self.paused ^= key == pygame.K_SPACE
        if key in (pygame.K_LEFT, pygame.K_RIGHT):
            self.paused = self._values = self._stays = True
            self._wind(1 if key == pygame.K_RIGHT else -1)

    def _wind(self, moves: int) -> None:
        """Put the first scene of the next move, or of the one before, at the front of `_ahead`."""
        number, step = self._past[-1].moment
        wanted = number, max(step + moves, 0)
        while self._past and self._past[-1].moment >= wanted:
            self._ahead.appendleft(self._past.pop())
        if not self._past and self._ahead[0].moment > wanted:  # play some earlier moves again
            first = max(step - 100, 0)
            earlier = itertools.islice(self._replay(number, first), step - first)
            self._ahead.extendleft(reversed([scene for move in earlier for scene in move]))
        while self._ahead and self._ahead[0].moment < wanted:
            self._past.append(self._ahead.popleft())
        self._seconds_left = 0


class Terminal(contextlib.ExitStack):
    """Coloured text. Into a file or a pipe, it prints only how each game ended."""

    open = True

    def __init__(self, speed: float) -> None:
        super().__init__()
        self._speed, self._seconds = speed, 0.0
        if isinstance(sys.stdout, io.TextIOWrapper):
            self.callback(sys.stdout.reconfigure, encoding=sys.stdout.encoding)
            sys.stdout.reconfigure(encoding="utf-8")
        if sys.stdout.isatty():
            os.system("")  # this makes the console of Windows obey escape codes
            print("\x1b[2J", end="")  # clear the screen

    def show(self, scenes: list[Scene]) -> None:
        for scene in scenes:
            self._seconds += scene.seconds / self._speed
            if sys.stdout.isatty() and self._seconds > 1 / FPS:
                # Go to the top left corner, and clear the rest of each line.
                print("\x1b[H" + "".join(f"{line}\x1b[K\n" for line in _lines(scene)), flush=True)
                time.sleep(self._seconds)
                self._seconds = 0
            elif scene.banner:
                print("\n".join(_lines(scene)))


def _lines(scene: Scene) -> list[str]:
    stats = "  ".join(f"{name} {panel.shown(value)}" for name, value in scene.stats.items())
    return [*scene.text().split("\n"), stats, scene.banner.replace("\n", ": ")]


class Film:
    """What `film` returns: a demo that has yet to be shown. A notebook shows it as a GIF."""

    def __init__(self, demo: Callable[[Agent, Any], None], agent: Agent, options: Any) -> None:
        self._demo, self.agent, self.options = demo, agent, options
        if options.gif:
            self.save(options.gif)

    def __repr__(self) -> str:
        return f"<film of {self.agent.config.agent}: save('FILE.gif') or play()>"

    def play(self) -> None:
        self._demo(self.agent, replace(self.options, gif=None))

    def save(self, path: str | os.PathLike) -> Path:
        options = flags.override(self.options, gif=path, ansi=False)
        self._demo(self.agent, options)
        return options.gif

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            data = base64.b64encode(self.save(Path(folder, "film.gif")).read_bytes()).decode()
        return f'<img src="data:image/gif;base64,{data}" alt="A game of {self.agent.catalog.game}">'
