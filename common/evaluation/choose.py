"""Which model plays: the flags that the demo and the evaluator share, and what they select."""

import dataclasses
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import UserError, flags, modelfile
from common.config import RunConfig


@dataclass(frozen=True)
class PlayOptions:
    agent: flags.Name = None
    """A shipped agent or a baseline. Default: best_model.h5, or else the shipped default."""
    model: flags.File = None
    """A model file to play."""
    seed: flags.Seed = 0
    """Game i depends only on the seed and i."""
    episodes: flags.Episodes = 10
    """How many games to play."""
    max_steps: flags.Limit = 0
    """The cap on each game. 0 is none."""


def known_agent(name: str, agents: Mapping[str, Any]) -> str:
    try:
        return flags.read_choice(name, agents)
    except ValueError as error:
        raise UserError(f"unknown agent: {error}") from None


def choose(game: str, presets: Mapping[str, Any], options: Any) -> tuple[Any, Path | None]:
    """The config to play with, and the model's file, which is None for a baseline.

    `options` has `agent` and `model`. The first preset is the default.
    A model keeps its game settings unless `options` has others.
    """
    agent = known_agent(options.agent, presets) if options.agent is not None else None
    path = options.model
    if agent and not isinstance(presets[agent], RunConfig):
        if path:
            raise UserError(f"{agent} is a baseline and takes no file. Drop --agent or --model.")
        config = presets[agent]
    else:
        path = path or (_shipped(game, agent) if agent else _default(game, next(iter(presets))))
        config = _config_of(path, game, agent, presets)
    print(f"Playing {config.agent}" + (f" from {path}" if path else ""), file=sys.stderr)
    given = {k: v for k, v in vars(options).items() if k in config.PLAYS_WITH and v is not None}
    return dataclasses.replace(config, **given), path


def _shipped(game: str, agent: str) -> Path:
    path = modelfile.PRETRAINED / f"{game}-{agent}.h5"
    if not path.exists():
        raise UserError(
            f"no {agent} model is shipped. Train one with {game}/main.py --agent {agent}, "
            "and give it with --model."
        )
    return path


def _default(game: str, agent: str) -> Path:
    here, beside_scripts = Path(modelfile.BEST), modelfile.ROOT / game / modelfile.BEST
    if here.exists():
        identity = modelfile.read_identity(here)
        if identity is None or identity.game == game:
            return here
        print(f"Passing over ./{here}, which is a {identity.game} model.", file=sys.stderr)
    return beside_scripts if beside_scripts.exists() else _shipped(game, agent)


def _config_of(path: Path, game: str, agent: str | None, presets: Mapping[str, Any]) -> Any:
    identity = modelfile.read_identity(path)
    if identity is None:
        readers = [name for name, preset in presets.items() if getattr(preset, "imports", False)]
        if agent in readers:
            return presets[agent]
        hint = "".join(f", or --agent {name} for its source project's model" for name in readers)
        raise UserError(f"{path} is not an Arcade Agents model. Use a file from main.py{hint}.")
    if identity.game != game:
        raise UserError(f"{path} is a {identity.game} model. Use the scripts in {identity.game}/.")
    if agent not in (None, identity.agent):
        raise UserError(f"{path} is a {identity.agent} model, not {agent}. Drop --agent.")
    try:
        return identity.apply(presets[known_agent(identity.agent, presets)])
    except (UserError, ValueError) as error:
        raise UserError(
            f"{path} has a bad setting in its name: {error}. Train it again."
        ) from error
