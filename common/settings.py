"""What a run starts from: its config, the weights of --init, and a check that its sizes fit."""

import contextlib
import dataclasses
import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from common import UserError, checkpoint, flags
from common.agents import Agent, Catalog, known_agent
from common.backend import DEBUG, keras
from common.config import RunConfig
from common.console import warn

OF_THIS_LAUNCH = ("out", "resume", "render", "debug", "gpu")
LIMITS = ("steps", "episodes")
WHEN_DEBUGGING = {"eval_games": 2, "eval_steps": 100, "gifs": 0}  # plain Python is slow


def to_json(config: RunConfig) -> dict[str, Any]:
    """The values that decide what a run learns."""
    return {k: v for k, v in dataclasses.asdict(config).items() if k not in OF_THIS_LAUNCH}


def trainable(catalog: Catalog) -> dict[str, Any]:
    return {name: each for name, each in catalog.presets.items() if isinstance(each, RunConfig)}


def read_flags(catalog: Catalog, description: str | None, argv: Any = None) -> dict[str, Any]:
    """A command line as keywords. Which flags there are depends on the agent that it chooses."""
    chosen, _ = flags.split(RunConfig(), None, argv, strict=False)
    defaults, _ = _defaults(catalog, *map(chosen.get, ("agent", "resume", "init")))
    return flags.keywords(
        defaults, f"{description}\nAgents: {', '.join(trainable(catalog))}.", argv
    )


def make_config(catalog: Catalog, /, agent: Any = None, **keywords: Any) -> tuple[Any, Any]:
    """The agent's preset with these values in place of its own, and any agent to start from."""
    defaults, initial = _defaults(catalog, agent, keywords.get("resume"), keywords.get("init"))
    if isinstance(keywords.get("init"), Agent):
        keywords["init"] = keywords["init"].path or "weights that are in no file"
    config = flags.override(defaults, **keywords)
    if config.resume:
        return _resumed(catalog.game, defaults, config), None
    if initial:  # the other settings say what its inputs and outputs mean
        for name in set(config.PLAYS_WITH) - {*catalog.setting_names, *config.fine_tuning()}:
            if getattr(config, name) != getattr(initial.config, name):
                raise UserError(f"the weights of --init do not fit {flags.spelled(name)}. Drop it.")
    return config, initial


def _defaults(catalog: Catalog, agent: Any, resume: Any, init: Any) -> tuple[Any, Agent | None]:
    presets = trainable(catalog)
    agent = agent and known_agent(str(agent), presets)
    if resume:
        saved = checkpoint.read_header(flags.read_path(str(resume).strip()), catalog.game)["config"]
        if agent not in (None, saved["agent"]):
            raise UserError(f"this is a run of {saved['agent']}. Drop --agent, or start a new run.")
        kind = type(presets[known_agent(saved["agent"], presets)])
        if unknown := saved.keys() - {field.name for field in dataclasses.fields(kind)}:
            raise UserError(f"this run has {flags.spelled(min(unknown))}. Resume it with its code.")
        # A setting that is newer than the run takes its field's default, not the preset's value.
        return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()}), None

    config, initial = presets[agent or next(iter(presets))], None
    if init is not None:
        initial = catalog.find(init, catalog.options())
        if not isinstance(initial.config, RunConfig):
            raise UserError(f"{initial.config.agent} has no weights. Give --init a trained model.")
        if agent not in (None, initial.config.agent):
            raise UserError(f"the weights of --init do not fit {agent}. Drop --agent.")
        config = initial.config
        layers = {k: v for k, v in _layer_flags(initial.model).items() if hasattr(config, k)}
        config = replace(config, **layers | config.fine_tuning())
    return replace(config, **WHEN_DEBUGGING) if DEBUG else config, initial


def _layer_flags(model: Any) -> dict[str, Any]:
    """A model's file does not say which flags made its layers."""
    widths: dict[str, Any] = {"hidden": (), "filters": ()}
    layers = getattr(model, "layers", ())
    kinds = [type(layer).__name__ for layer in layers]
    only_2d = "AveragePooling2D" in kinds and "Conv1D" not in kinds  # --pooling with no --attention
    for layer in layers:
        if isinstance(layer, keras.layers.Dense) and layer.activation is keras.activations.relu:
            widths["hidden"] += (layer.units,)
        elif isinstance(layer, keras.layers.Conv2D if only_2d else keras.layers.Conv1D):
            widths["filters"] += (layer.filters,)
        elif isinstance(layer, keras.layers.RNN):
            widths["units"] = layer.cell.units
    parts = {
        "gains": "Multiply" in kinds,
        "attention": "Dot" in kinds,
        "dueling": kinds[-1:] == ["Add"],
    }
    return {name: value for name, value in widths.items() if value} | parts


def copy_weights(source: Agent, parts: list[Any]) -> None:
    """For --init: give each network among the parts the weights, if they mean the same there."""
    if source.warning:
        warn(f"warning: {source.source}: {source.warning}")
    for model in (part for part in parts if hasattr(part, "get_weights")):
        if _layout(model) != _layout(source.model):
            raise UserError(
                f"the weights of --init do not fit these settings. They are for "
                f"{_layout(source.model)}, and this run has {_layout(model)}. Keep the sizes that "
                "it was trained with, which are in its run's config.json."
            )
        model.set_weights(source.model.get_weights())


def _layout(model: Any) -> str:
    words = ["x".join(map(str, array.shape)) for array in model.get_weights() if array.ndim > 1]
    for layer in getattr(model, "layers", ()):
        kind = getattr(layer, "activation", type(layer)).__name__.lower()
        words += [kind] if kind in ("rescaling", "relu", "tanh", "sigmoid") else []
    return f"({', '.join(words)})"


def _resumed(game: str, before: Any, config: Any) -> Any:
    for name, value in to_json(config).items():
        if value != getattr(before, name) and name not in (*LIMITS, "target_score"):
            raise UserError(
                f"this run has {flags.spelled(name)} {getattr(before, name)}, and --resume can "
                "change only --steps, --episodes and --target-score. Drop it, or start a new run."
            )
    if config.out != Path() and config.out.resolve() not in config.resume.resolve().parents:
        raise UserError("a resumed run stays in its own folder. Drop --out.")

    # To move one limit is to ask for more, so the other is lifted if it has been reached.
    done = checkpoint.read_header(config.resume, game)
    moved = [name for name in LIMITS if getattr(config, name) != getattr(before, name)]
    reached = [name for name in LIMITS if 0 < getattr(config, name) <= done[name]]
    for name in set(moved) & set(reached):
        raise UserError(
            f"this run has {done[name]:,} {name} already, and {flags.spelled(name)} counts from "
            "its start. Give a larger number."
        )
    has_an_end = any(getattr(config, name) != getattr(RunConfig, name) for name in moved)
    return replace(config, **{name: getattr(RunConfig, name) for name in reached if has_an_end})


def check_memory(config: Any, model: Any, parts: Iterable[Any]) -> None:
    """Refuse sizes that are legal one by one, but together would not fit in memory."""
    import psutil

    needs = {"--memory and --games": sum(getattr(part, "nbytes", 0) for part in parts)}
    if hasattr(model, "layers"):  # numbers take 4 bytes
        sizes = [math.prod(x.shape[1:]) for x in [*model.inputs, *(y.output for y in model.layers)]]
        batch, games = getattr(config, "batch_size", 0), getattr(config, "games", 0)
        # An update keeps each layer's output for each row, and then has a gradient for it.
        needs["--batch-size and --games"] = (8 * batch + 2 * (games + config.eval_games)) * sum(
            sizes
        )
        # An iteration's states are held as they are played, shuffled, and learned from.
        states = batch * getattr(config, "updates", 0) + games * getattr(config, "rollout", 0)
        needs["--batch-size, --updates and --rollout"] = 8 * states * sizes[0]
        # The weights, their gradient, Adam's two averages, a target network, and copies to save.
        needs["the network"] = 40 * model.count_params()
    memory = psutil.virtual_memory().total
    with contextlib.suppress(OSError, ValueError):  # a container's limit, if there is one
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if sum(needs.values()) > memory:
        raise UserError(
            f"these sizes need about {sum(needs.values()) / 1e9:,.1f} GB of memory, and there are "
            f"{memory / 1e9:,.1f} GB. Most is for {max(needs, key=needs.__getitem__)}: use less."
        )
