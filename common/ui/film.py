"""The flags of `demo.py`, and the film that they describe."""

import base64
import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from common import UserError, flags
from common.backend.console import say
from common.evaluation.agent import Agent
from common.evaluation.roster import PlayOptions
from common.ui import gif, terminal, viewer
from common.ui.playback import Moment, Scene

GIF_SECONDS, LONGEST_GIF = 20, 600


@dataclass(frozen=True)
class DemoOptions(PlayOptions):
    game: Annotated[int | None, flags.whole(0, 10**9)] = None
    """Play this game of evaluate.py, counted from 0."""
    start: Annotated[int | None, flags.whole(-(10**14), 10**14)] = None
    """Begin at this step. A negative one counts from the game's end."""
    episodes: Annotated[int | None, flags.whole(1, 1_000_000)] = None
    """How many games to play. Default: 10, or 1 with --game or --start."""
    max_steps: Annotated[int | None, flags.whole(0, 10**14)] = None
    """The cap on each game. 0 is none. With --game or --start, the default is evaluate.py's."""
    gif: flags.File = None
    """Write a GIF, with no window."""
    gif_seconds: Annotated[float | None, flags.real(0.1, LONGEST_GIF)] = None
    """The GIF stops at this length. Default: 20, or the game's end after a negative --start."""
    ansi: bool = False
    """Play in the terminal, with no window."""
    speed: Annotated[float, flags.real(viewer.SLOWEST, viewer.FASTEST)] = 1
    """How many times faster than usual to play."""
    values: bool = False
    """Show the agent's values, as the V key does."""

    def __post_init__(self) -> None:
        if self.gif and self.ansi:
            raise UserError("--gif and --ansi are two ways to watch. Choose one.")
        if self.max_steps and (self.start or 0) > self.max_steps:
            raise UserError(
                f"--start {self.start} is past the cap of {self.max_steps:,} steps. "
                "Raise --max-steps, or give 0 for none."
            )

    @property
    def is_replay(self) -> bool:
        return self.game is not None or self.start is not None

    def completed(self, short_cap: int, evaluators_cap: int) -> Self:
        """With the defaults that depend on other flags filled in."""
        cap = evaluators_cap if self.is_replay else short_cap
        return replace(
            self,
            episodes=self.episodes or (1 if self.is_replay else 10),
            max_steps=cap if self.max_steps is None else self.max_steps,
            gif_seconds=self.gif_seconds or (LONGEST_GIF if (self.start or 0) < 0 else GIF_SECONDS),
        )


@dataclass(frozen=True)
class Film:
    """An agent's games. A notebook shows it as a GIF."""

    agent: Agent
    watch: Callable[..., Iterator[Scene]]
    """The game's `watch.scenes`."""
    options: Any

    def __repr__(self) -> str:
        return f"<film of {self.agent.config.agent}: save('FILE.gif') or play()>"

    def scenes(self, moment: Moment | None = None) -> Iterator[Scene]:
        """The film from its beginning, or from another moment of one of its games."""
        options = self.options
        first, start = options.game or 0, options.start or 0
        game, step = moment or (first, start)
        watch = functools.partial(self.watch, self.agent.player, options.seed)
        yield from watch(1, options.max_steps, game, step)
        yield from watch(first + options.episodes - game - 1, options.max_steps, game + 1, start)

    def save(self, path: str | os.PathLike) -> Path:
        """Write it as a GIF."""
        path = flags.read_path(os.fspath(path))
        if path.suffix.lower() != ".gif":
            raise UserError(f"a film is a GIF, so {path} should end in .gif.")
        gif.write_gif(path, *self._shots())
        return path

    def play(self) -> None:
        """Show it as `demo.py` does: in a window, unless `ansi` or `gif` was given."""
        options = self.options
        if options.gif:
            say(f"Wrote {options.gif}")
        elif options.ansi:
            terminal.print_scenes(self.scenes(), options.speed)
        else:
            stay = options.start is not None
            viewer.show(self.agent.roster.game, self.scenes, options.speed, options.values, stay)

    def _repr_html_(self) -> str:
        data = base64.b64encode(b"".join(gif.encode(*self._shots()))).decode()
        return f'<img src="data:image/gif;base64,{data}" alt="A game of {self.agent.roster.game}">'

    def _shots(self) -> tuple[str, Iterator[Scene], float, float, bool]:
        options, title = self.options, self.agent.roster.game
        return title, self.scenes(), options.gif_seconds, options.speed, options.values


def shoot(agent: Agent, watch: Callable[..., Iterator[Scene]], options: DemoOptions) -> Film:
    """The film that completed `options` ask for. With `gif` it is also saved."""
    film = Film(agent, watch, options)
    if options.gif:
        film.save(options.gif)
    return film
