"""From keywords, or a command line, to the config of a run."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from common import UserError, flags
from common.config import RunConfig
from common.evaluation.roster import Roster, known_agent
from common.run import checkpoint, initial

_OF_THIS_LAUNCH = ("out", "resume", "render", "gpu")
_LIMITS = ("steps", "episodes")


def to_json(config: RunConfig) -> dict[str, Any]:
    """The values that decide what a run learns."""
    return {k: v for k, v in dataclasses.asdict(config).items() if k not in _OF_THIS_LAUNCH}


def typed_keywords(
    roster: Roster, description: str | None, argv: list[str] | None = None
) -> dict[str, Any]:
    """A command line as keywords. Which flags there are depends on the agent that it chooses."""
    chooser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name in ("agent", "resume", "init"):
        chooser.add_argument(f"--{name}")
    defaults = _defaults(roster, **vars(chooser.parse_known_args(argv)[0]))
    description = f"{description}\nAgents: {', '.join(trainable(roster))}."
    return flags.keywords(defaults, description, argv)


def make_config(roster: Roster, **keywords: Any) -> Any:
    """The agent's preset, or the resumed run's config, with these values in place of its own."""
    keywords = {name: value for name, value in keywords.items() if value is not None}
    agent = keywords.pop("agent", None)
    defaults = _defaults(roster, agent, keywords.get("resume"), keywords.get("init"))
    if not isinstance(keywords.get("init", ""), str):  # a path, or an agent
        keywords["init"] = getattr(keywords["init"], "path", keywords["init"])
    config = flags.override(defaults, **keywords)
    return _resumed(roster.game, defaults, config) if config.resume else config


def trainable(roster: Roster) -> dict[str, Any]:
    return {name: each for name, each in roster.presets.items() if isinstance(each, RunConfig)}


def _defaults(roster: Roster, agent: Any, resume: Any, init: Any) -> Any:
    presets = trainable(roster)
    agent = None if agent is None else known_agent(str(agent), presets)
    if resume is None and init is None:
        return presets[agent or next(iter(presets))]
    if resume is None:
        return initial.defaults(roster, presets[agent] if agent else None, init)

    saved = checkpoint.read_header(flags.read_path(str(resume)), roster.game)["config"]
    if agent not in (None, saved["agent"]):
        raise UserError(f"this is a run of {saved['agent']}. Drop --agent, or start a new run.")
    kind = type(presets[known_agent(saved["agent"], presets)])
    if unknown := saved.keys() - {field.name for field in dataclasses.fields(kind)}:
        raise UserError(
            f"this run has {flags.spelled(min(unknown))}, which this copy of {saved['agent']} "
            "lacks. Resume it with the code that started it."
        )
    # A setting that is newer than the run takes its field's default, not the preset's value.
    return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()})


def _resumed(game: str, before: Any, config: Any) -> Any:
    for name, value in to_json(config).items():
        if value != getattr(before, name) and name not in _LIMITS:
            raise UserError(
                f"this run has {flags.spelled(name)} {getattr(before, name)}, and --resume "
                "can change only --steps and --episodes. Drop the flag, or start a new run."
            )
    if config.out != Path() and config.out.resolve() not in config.resume.resolve().parents:
        raise UserError("a resumed run stays in its own folder. Drop --out.")

    # To move one limit is to ask for more, so the other is lifted if it has been reached.
    done = checkpoint.read_header(config.resume, game)
    moved = [name for name in _LIMITS if getattr(config, name) != getattr(before, name)]
    reached = [name for name in _LIMITS if 0 < getattr(config, name) <= done[name]]
    for name in set(moved) & set(reached):
        raise UserError(
            f"this run has {done[name]:,} {name} already, and {flags.spelled(name)} counts from "
            "its start. Give a larger number."
        )
    lifted = {name: getattr(RunConfig, name) for name in reached if moved}
    if lifted and not any(getattr(config, name) != getattr(RunConfig, name) for name in moved):
        return config  # it would then have no end at all
    return dataclasses.replace(config, **lifted)
