"""The settings that all training has. They are plain data: `common.flags` fills them in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

from common.config import ranges


@dataclass(frozen=True)
class Style:
    """How a learning curve is drawn."""

    x: str = "step"
    """The column for the x axis: step, episode or seconds."""
    y: str = "score"
    """The column for the y axis, such as score, lines, duration or loss."""
    log: bool = False
    """Use a logarithmic y axis."""
    window: Annotated[int, ranges.whole(1, 1_000_000)] = 1
    """Draw the mean of each this many rows. A single run also shows its rows as dots."""
    median: bool = False
    """Draw the median instead."""


@dataclass(frozen=True)
class RunConfig:
    # The fields that a model needs in order to play. They are kept in the model's name.
    PLAYS_WITH: ClassVar[tuple[str, ...]] = ()
    COUNTS: ClassVar[tuple[str, ...]] = ()  # what a game counts, beside its score and steps
    CURVE: ClassVar[Style] = Style()  # how curve.png is drawn

    agent: Annotated[str, ranges.flag("NAME", str)] = ""
    """The agent to train. With --help, lists that agent's flags."""
    seed: ranges.Seed = 0
    """The same seed on the same machine gives the same model."""
    steps: ranges.Steps = 10**14
    """Stop after this many game steps in all."""
    episodes: ranges.Limit = 0
    """Stop after this many games, if that comes first. 0 is no limit."""
    out: ranges.Folder = Path()
    """The folder in which to make models/ and log/."""
    resume: Annotated[Path | None, ranges.flag("RUN", ranges.read_path)] = None
    """Go on with a run: its folder under models/."""
    init: Annotated[str | None, ranges.flag("MODEL", str)] = None
    """Start a new run from the weights of a model file or a shipped agent."""
    render: bool = False
    """Watch it learn, in a window."""
    gpu: bool = False
    """Learn on a GPU. Only a large network gains by it."""
    evaluations: Annotated[int, ranges.whole(1, 1000)] = 10
    """How many times in the run to score the model. The best becomes best_model.h5."""
    eval_games: ranges.Count = 32
    """Games in each evaluation."""
    eval_steps: ranges.Steps = 10_000
    """The cap on each of those games."""
    gifs: Annotated[int, ranges.whole(0, 100)] = 3
    """How many of the evaluations also write a short GIF."""
    games_per_row: ranges.Limit = 0
    """Games in each row of progress.csv and TensorBoard. 0 makes 200 rows in the run."""

    def fine_tuning(self) -> dict[str, Any]:
        """Gentler defaults for --init, so that the first updates do not undo what was learned."""
        return {}
