"""Which agent plays: from a name, a file or a function to an `Agent`."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import numpy as np

from common import UserError, flags, modelfile
from common.backend.console import warn
from common.config import RunConfig
from common.evaluation.agent import Agent
from common.evaluation.function import is_function, names_a_function, read_function


@dataclass(frozen=True)
class Choice:
    agent: flags.Name = None
    """A shipped agent or a baseline. Default: best_model.h5, or else the shipped default."""
    model: flags.File = None
    """A model file to play."""
    policy: Annotated[str | None, flags.flag("FILE.py:FUNCTION", str)] = None
    """Play a function of (observation, info), as Gymnasium gives them. The file is run as code."""


@dataclass(frozen=True)
class PlayOptions(Choice):
    seed: flags.Seed = 0
    """Game i depends only on the seed and i."""


def known_agent(name: str, agents: Mapping[str, Any]) -> str:
    try:
        return flags.read_choice(name, agents)
    except ValueError as error:
        raise UserError(f"unknown agent: {error}") from None


@dataclass(frozen=True)
class Roster:
    """A game's agents."""

    game: str
    files: Mapping[str, ModuleType]
    """Each agent's file, by the agent's name. The first is the default."""
    function: ModuleType
    """The file that plays a plain function. It has `preset(settings)` and `make_player`."""
    settings: type
    """A dataclass of the game settings that may differ from a model's own. All start as None."""
    record: np.dtype
    """The type of one game."""
    size_of: Callable[[Any], dict[str, Any]]
    """The settings of one game that decide the size of what an agent sees."""
    unnamed: str | None = None
    """The agent that plays a network from another project, if no other is asked for."""

    @property
    def presets(self) -> dict[str, Any]:
        return {
            name: dataclasses.replace(file.PRESETS[name], agent=name)
            for name, file in self.files.items()
        }

    @property
    def setting_names(self) -> list[str]:
        return [field.name for field in dataclasses.fields(self.settings)]

    def shipped(self, name: str) -> Path:
        return modelfile.PRETRAINED / f"{self.game}-{name}.h5"

    def load(self, entry: Any, **keywords: Any) -> Agent:
        """`pick`, with its flags as keywords."""
        kind = dataclasses.make_dataclass("Options", [], bases=(self.settings, Choice), frozen=True)
        return self.pick(entry, flags.override(kind(), **keywords))

    def pick(self, entry: Any, options: Any) -> Agent:
        """The agent that `entry`, or else the `Choice` in `options`, stands for.

        `entry` is an Agent, a name, a model file, a function, FILE.py:FUNCTION or None.
        A model keeps its game settings unless `options` has others.
        """
        given = {n: v for n in self.setting_names if (v := getattr(options, n)) is not None}
        config, model, path = self._find(entry, options, given)
        for name, value in given.items():
            if name not in config.PLAYS_WITH and getattr(config, name, None) != value:
                raise UserError(
                    f"{flags.spelled(name)} does not apply to {config.agent}. "
                    "Drop it, or choose another agent."
                )
        changes = {name: value for name, value in given.items() if name in config.PLAYS_WITH}
        config = dataclasses.replace(config, **changes)
        file = self.function if is_function(model) else self.files[config.agent]
        folder = entry.folder if isinstance(entry, Agent) else None
        return Agent(config, model, file.make_player(config, model), self, path, folder)

    def _find(self, entry: Any, choice: Choice, given: dict[str, Any]) -> tuple[Any, Any, Any]:
        """The config, the model, and where that came from."""
        if isinstance(entry, str | os.PathLike):
            entry, choice = None, self._as_flag(entry, choice)
        if (entry is not None) + bool(choice.policy) + bool(choice.agent or choice.model) > 1:
            raise UserError(
                "a function, an Agent or --policy takes the place of --agent and --model. "
                "Choose one."
            )
        if isinstance(entry, Agent):
            if entry.roster.game != self.game:
                raise UserError(f"{entry} does not play {self.game}. Use its own game's scripts.")
            return entry.config, entry.model, entry.path
        if choice.policy:
            entry = read_function(choice.policy)
        if entry is not None:
            return self._config_of_function(entry, given), entry, choice.policy
        name = None if choice.agent is None else known_agent(choice.agent, self.files)
        return self._named(name, choice.model)

    def _as_flag(self, entry: str | os.PathLike, choice: Choice) -> Choice:
        """Text goes to --policy, --model or --agent, whichever it looks like."""
        text = os.fspath(entry)
        if names_a_function(text) and not choice.policy:
            return dataclasses.replace(choice, policy=text)
        is_path = text != entry or Path(text).is_file() or any(mark in text for mark in "./\\")
        if is_path and entry not in self.files and not choice.model:
            return dataclasses.replace(choice, model=flags.read_path(text))
        return dataclasses.replace(choice, agent=text)

    def _config_of_function(self, function: Any, given: dict[str, Any]) -> Any:
        if not is_function(function):
            raise UserError(
                f"a {type(function).__name__} cannot play. Give an agent, its name, a model's "
                "file, or a function of (observation, info)."
            )
        name = getattr(function, "__name__", "")
        config = self.function.preset(given)
        return dataclasses.replace(config, agent=name if name.isidentifier() else "function")

    def _named(self, name: str | None, path: Path | None) -> tuple[Any, Any, Path | None]:
        if name and not isinstance(self.presets[name], RunConfig):
            if path:
                raise UserError(f"{name} is a baseline and takes no file. Drop --agent or --model.")
            return self.presets[name], None, None
        by_default = not (name or path)
        path = path or (self._find_shipped(name) if name else self._default())
        config = self._config_of(path, name)
        if by_default:
            warn(f"Playing {config.agent} from {path}")
        return config, modelfile.load(path), path

    def _find_shipped(self, name: str) -> Path:
        path = self.shipped(name)
        if not path.exists():
            raise UserError(
                f"no {name} model is shipped. Train one with {self.game}/main.py --agent {name}, "
                "and give it with --model."
            )
        return path

    def _default(self) -> Path:
        here, beside_scripts = Path(modelfile.BEST), modelfile.ROOT / self.game / modelfile.BEST
        if here.exists():
            identity = modelfile.read_identity(here)
            if identity.game == self.game if identity else self.unnamed:
                return here
            owner = f"a {identity.game} model" if identity else "from another project"
            warn(f"Passing over ./{here}, which is {owner}.")
        return (
            beside_scripts
            if beside_scripts.exists()
            else self._find_shipped(next(iter(self.files)))
        )

    def _config_of(self, path: Path, name: str | None) -> Any:
        identity = modelfile.read_identity(path)
        if identity is None:
            return self._config_of_unnamed(path, name or self.unnamed)
        if identity.game != self.game:
            raise UserError(
                f"{path} is a {identity.game} model. Use the scripts in {identity.game}/."
            )
        if identity.agent not in self.files:
            raise UserError(
                f"{path} is a {identity.agent} model, and this copy has no such agent. "
                f"Add its file to {self.game}/agents/, and list it in __init__.py there."
            )
        if name not in (None, identity.agent):
            raise UserError(f"{path} is a {identity.agent} model, not {name}. Drop --agent.")
        try:
            return identity.apply(self.presets[identity.agent])
        except (UserError, ValueError) as error:
            raise UserError(
                f"{path} has a bad setting in its name: {error}. Train it again."
            ) from error

    def _config_of_unnamed(self, path: Path, name: str | None) -> Any:
        """The agent's preset under the game's usual rules, since the file says nothing of them."""
        if name is None:
            raise UserError(
                f"{path} is not an Arcade Agents model. Use a file from main.py, or name with "
                "--agent the agent whose inputs and outputs it has."
            )
        preset = self.presets[name]
        rules = set(self.setting_names) & set(preset.PLAYS_WITH)
        return dataclasses.replace(preset, **{rule: getattr(type(preset), rule) for rule in rules})
