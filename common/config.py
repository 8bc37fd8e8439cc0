"""The settings that all training has, and types for settings. They are plain data.

Each type reads a value as people type it, and checks its range. `flags.py` makes use of that.
"""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np


@dataclass(frozen=True, eq=False)
class Reader:
    """Annotates a setting. `read` takes its text, and raises ValueError if that is bad."""

    metavar: str
    read: Callable[[Any], Any]
    options: dict[str, Any] = field(default_factory=dict)
    """More arguments for argparse. With LIST, `read` takes a list of words."""


LIST = {"nargs": "+"}
flag = Reader


def read_number(text: str, low: float, high: float, whole: bool) -> Any:
    """Read 1000000, 1e6 or 1_000_000, and 1,000,000 where only a whole number can be meant."""
    grouped = whole and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", text)
    try:
        number = float(text.replace(",", "") if grouped else text)
    except ValueError:
        number = math.nan
    if whole and re.fullmatch(r"-?\d+\.\d{3}", text):
        raise ValueError(f"'{text}' could be a decimal or thousands: write it without the point")
    if not low <= number <= high or (whole and not number.is_integer()):
        kind = "a whole number" if whole else "a number, with a point for decimals,"
        raise ValueError(f"expected {kind} from {low:,} to {high:,}, not '{text}'")
    return int(number) if whole else number


def whole(low: int, high: int) -> Reader:
    return Reader("N", lambda text: read_number(text, low, high, whole=True))


def real(low: float, high: float) -> Reader:
    return Reader("X", lambda text: read_number(text, low, high, whole=False))


def read_choice(text: str, choices: Iterable[str]) -> str:
    """The choice that `text` names, in any case and with `_` or `-`."""
    for name in [text] if text in choices else choices:
        if name.lower().replace("_", "-") == text.strip().lower().replace("_", "-"):
            return name
    raise ValueError(f"'{text}' is not one of {', '.join(choices)}")


def choice(*choices: str) -> Reader:
    return Reader("|".join(choices), lambda text: read_choice(text, choices))


def several(metavar: str, read: Callable[[str], Any], most: int) -> Reader:
    """A list, with spaces or commas between the items."""

    def read_all(words: list[str]) -> tuple[Any, ...]:
        items = " ".join(words).replace(",", " ").split()
        if not 1 <= len(items) <= most:
            raise ValueError(f"expected from 1 to {most} values, not {len(items)}")
        return tuple(map(read, items))

    return Reader(metavar, read_all, LIST)


def read_path(text: str) -> Path:
    return Path(text).expanduser()


SEED = whole(0, 2**32 - 1)
Seed = Annotated[int, SEED]
Steps = Annotated[int, whole(1, 10**14)]
Limit = Annotated[int, whole(0, 10**14)]  # 0 is no limit
OptionalLimit = Annotated[int | None, whole(0, 10**14)]
Episodes = Annotated[int, whole(1, 1_000_000)]
OptionalEpisodes = Annotated[int | None, whole(1, 1_000_000)]
Count = Annotated[int, whole(1, 4096)]
Updates = Annotated[int, whole(1, 64)]
BatchSize = Annotated[int, whole(1, 16_384)]
Capacity = Annotated[int, whole(1, 2_000_000)]
Widths = Annotated[tuple[int, ...], several("N", whole(1, 2048).read, 8)]
Fraction = Annotated[float, real(0, 1)]
Positive = Annotated[float, real(1e-9, 10**6)]
Reward = Annotated[float, real(-(10**6), 10**6)]
Folder = Annotated[Path, flag("DIR", read_path)]
File = Annotated[Path | None, flag("FILE", read_path)]
RunFolder = Annotated[Path | None, flag("RUN", read_path)]
Name = Annotated[str | None, flag("NAME", str)]


@dataclass(frozen=True)
class Style:
    """How a learning curve is drawn."""

    x: str = "step"
    """The column for the x axis: step, episode or seconds."""
    y: str = "score"
    """The column for the y axis, such as score, lines, duration or loss."""
    log: bool = False
    """Use a logarithmic y axis."""
    window: Annotated[int, whole(1, 1_000_000)] = 1
    """Draw the mean of each this many rows. A single run also shows its rows as dots."""
    median: bool = False
    """Draw the median instead."""


@dataclass(frozen=True)
class RunConfig:
    """An agent's `Config` is this over its game's `Rules`, which has `new_games`."""

    PLAYS_WITH: ClassVar[tuple[str, ...]] = ()  # the fields that are saved in a model's name
    COUNTS: ClassVar[tuple[str, ...]] = ()  # what a game counts, beside its score and steps
    CURVE: ClassVar[Style] = Style()  # how curve.png is drawn

    agent: Annotated[str, flag("NAME", str)] = ""
    """The agent to train. With --help, lists that agent's flags."""
    seed: Seed = 0
    """The same seed on the same machine gives the same model."""
    steps: Steps = 10**14
    """Stop after this many game steps in all."""
    episodes: Limit = 0
    """Stop after this many games, if that comes first. 0 is no limit."""
    target_score: Annotated[float | None, real(-(10**14), 10**14)] = None
    """Stop at the first evaluation whose mean score reaches this."""
    out: Folder = Path()
    """The folder in which to make models/ and log/."""
    resume: RunFolder = None
    """Go on with a run: its folder under models/."""
    init: Annotated[str | None, flag("MODEL", str)] = None
    """Start a new run from the weights of a model file or a shipped agent."""
    render: bool = False
    """Watch it learn, in a window."""
    debug: bool = False
    """Run as plain Python on one thread, so that print and breakpoint() work anywhere."""
    gpu: bool = False
    """Learn on a GPU. Only a large network gains by it."""
    evaluations: Annotated[int, whole(1, 1000)] = 10
    """How many times to score the model at even intervals. More come early in the run."""
    eval_games: Count = 32
    """Games in each evaluation."""
    eval_steps: Steps = 10_000
    """The cap on each of those games."""
    gifs: Annotated[int, whole(0, 100)] = 3
    """How many of the evaluations also write a short GIF."""
    games_per_row: Limit = 0
    """Games in each row of progress.csv and TensorBoard. 0 makes 200 rows in the run."""

    def fine_tuning(self) -> dict[str, Any]:
        """Gentler defaults for --init, so that the first updates do not undo what was learned."""
        return {}

    def variants(self) -> list[dict[str, Any]]:
        """How each kind of game that it trains on differs from its own. {} is its own."""
        return [{}]

    def sample_games(self: Any, rng: np.random.RandomState) -> np.ndarray:
        """Varied positions, in which an edit to the rules or the inputs would show.

        Saved fingerprints depend on these, so a game must keep them as they are.
        """
        return self.new_games(128, 0)

    def measure(self, games: np.ndarray) -> dict[str, float | None]:
        """A measure of an evaluation that its cap does not flatten. With no death it is a floor."""
        return {"score_per_death": games["score"].sum() / max(games["over"].sum(), 1)}


def mixed_games(config: Any, variants: list[dict[str, Any]], count: int, seed: int) -> np.ndarray:
    """New games, in which the variants take turns."""
    games = config.new_games(count, seed)
    for first, variant in enumerate(variants):
        turns = slice(first, None, len(variants))
        games[turns] = replace(config, **variant).new_games(count, seed)[turns]
    return games
