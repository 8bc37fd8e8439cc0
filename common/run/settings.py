"""The settings that every training run has, and reading them from the command line."""

import argparse
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from common import UserError, flags
from common.config import RunConfig
from common.evaluation.roster import known_agent
from common.run import checkpoint

_OF_THIS_LAUNCH = ("out", "resume", "render")


def to_json(config: RunConfig) -> dict[str, Any]:
    """The values that decide what a run learns."""
    return {k: v for k, v in dataclasses.asdict(config).items() if k not in _OF_THIS_LAUNCH}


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
