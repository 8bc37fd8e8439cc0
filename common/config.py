"""The settings that every training run has, and reading them from the command line."""

import argparse
import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

from common import checkpoint, flags
from common.errors import UserError
from common.plot import Style


@dataclass(frozen=True)
class RunConfig:
    # The fields that a model needs in order to play. They are kept in the model's name.
    PLAYS_WITH: ClassVar[tuple[str, ...]] = ()
    CURVE: ClassVar[Style] = Style()  # how curve.png is drawn
    PICKS_ITS_BEST: ClassVar[str] = ""  # by what, if the agent does not leave it to evaluation

    agent: Annotated[str, flags.flag("NAME", str)] = ""
    """The agent to train. With --help, lists that agent's flags."""
    seed: flags.Seed = 0
    """The same seed on the same machine gives the same model."""
    steps: flags.Steps = 10**14
    """Stop after this many game steps in all."""
    episodes: flags.Limit = 0
    """Stop after this many games, if that comes first. 0 is no limit."""
    out: flags.Folder = Path()
    """The folder in which to make models/ and log/."""
    resume: Annotated[Path | None, flags.flag("RUN", flags.read_path)] = None
    """Go on with a run: its folder under models/."""
    render: bool = False
    """Watch the latest evaluated model play while training goes on."""
    evaluations: Annotated[int, flags.whole(1, 1000)] = 10
    """How many times in the run to score the model. The best becomes best_model.h5."""
    eval_games: flags.Count = 32
    """Games in each evaluation."""
    eval_steps: flags.Steps = 10_000
    """The cap on each of those games."""
    gifs: Annotated[int, flags.whole(0, 100)] = 3
    """How many of the evaluations also write a short GIF."""
    games_per_row: flags.Limit = 0
    """Games in each row of progress.csv and TensorBoard. 0 makes 200 rows in the run."""


_OF_THIS_LAUNCH = ("out", "resume", "render")


def to_json(config: RunConfig) -> dict[str, Any]:
    """The values that decide what a run learns."""
    return {k: v for k, v in dataclasses.asdict(config).items() if k not in _OF_THIS_LAUNCH}


def known_agent(name: str, agents: Mapping[str, Any]) -> str:
    try:
        return flags.read_choice(name, agents)
    except ValueError as error:
        raise UserError(f"unknown agent: {error}") from None


def read_config(
    game: str, presets: Mapping[str, Any], description: str | None, argv: list[str] | None = None
) -> Any:
    """The chosen agent's preset, or the resumed run's config, with the command line's flags.

    The first preset is the default.
    """
    chooser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    chooser.add_argument("--agent")
    chooser.add_argument("--resume", type=flags.read_path)
    chosen, _ = chooser.parse_known_args(argv)
    description = f"{description}\nAgents: {', '.join(presets)}."
    agent = known_agent(chosen.agent, presets) if chosen.agent is not None else None
    if chosen.resume is None:
        preset = presets[agent or next(iter(presets))]
        return dataclasses.replace(flags.parse(preset, description, argv), agent=preset.agent)

    saved = checkpoint.read_header(chosen.resume, game)["config"]
    values = {k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()}
    before = dataclasses.replace(presets[known_agent(saved["agent"], presets)], **values)
    config = dataclasses.replace(
        flags.parse(before, description, argv), agent=agent or before.agent
    )
    for name, value in to_json(config).items():
        if value != getattr(before, name) and name not in ("steps", "episodes"):
            raise UserError(
                f"this run has --{name.replace('_', '-')} {getattr(before, name)}, and --resume "
                "can change only --steps and --episodes. Drop the flag, or start a new run."
            )
    if config.out != Path() and config.out.resolve() not in chosen.resume.resolve().parents:
        raise UserError("a resumed run stays in its own folder. Drop --out.")
    return config
