"""Finding an agent: from a name, a model file, a run's folder or a function to an `Agent`."""

import dataclasses
import importlib.util
import os
import re
import sys
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import numpy as np

from common import ROOT, UserError, fingerprint, flags, modelfile
from common.config import RunConfig
from common.console import command, warn
from common.evaluation import Player

KEPT_FILE = "agent.py"  # in a run's folder: the copy of its agent's file
FUNCTION = re.compile(r"\.py(:[^\\/]*)?$", re.IGNORECASE)  # FILE.py:FUNCTION, or meant as one


@dataclass(frozen=True)
class Choice:
    agent: flags.Name = None
    """A shipped agent or a baseline. Default: best_model.h5, or else the shipped default."""
    model: flags.File = None
    """A model file to play."""
    run: flags.RunFolder = None
    """Play a run's best model by the run's own copy of the agent's file, which is run as code."""
    policy: Annotated[str | None, flags.flag("FILE.py:FUNCTION", str)] = None
    """Play a function of (observation, info), as Gymnasium gives them. The file is run as code."""
    seed: flags.Seed = 0
    """Game i depends only on the seed and i."""
    debug: bool = False
    """Run as plain Python on one thread, so that print and breakpoint() work anywhere."""


@dataclass(frozen=True, eq=False)
class Agent:
    """What `load` and `train` return. It always plays with the weights that `model` has now."""

    catalog: Catalog
    file: ModuleType
    """The file that has its `make_player`."""
    config: Any
    """Its preset, with the game settings that it plays under."""
    model: Any = None
    """A Keras model, a Q-table or a function. A baseline has None."""
    source: Path | str | None = None
    checksum: int = 0
    """Of the weights in `source`."""
    folder: Path | None = None
    """The run's folder, for an agent that `train` returned."""
    warning: str = ""
    """What has changed in the code since it was trained."""
    _last: dict[str, Any] = field(default_factory=dict, init=False)  # see `values`

    def __repr__(self) -> str:
        source = f" from {self.path}" if self.path else ""
        return f"<{self.catalog.game} agent {self.config.agent}{source}>"

    @property
    def path(self) -> Any:
        """The model's file, or FILE.py:FUNCTION. None once the weights differ from the file's."""
        return self.source if _checksum(self.model) == self.checksum else None

    @property
    def settings(self) -> dict[str, Any]:
        """The game's settings, by the names of their flags."""
        config, names = self.config, self.catalog.setting_names
        has = [name for name in names if name in config.PLAYS_WITH or getattr(config, name, False)]
        return {name: getattr(config, name) for name in has}

    @property
    def choice(self) -> dict[str, Any]:
        """The flags that choose it on a command line."""
        name = self.config.agent
        if self.player.ONE_BY_ONE:
            return {"policy": self.source}
        if self.file is not self.catalog.files.get(name):
            return {"run": self.folder}
        is_built_in = self.source in (None, self.catalog.shipped(name))
        return {"agent": name} | ({} if is_built_in else {"model": self.source})

    @property
    def player(self) -> Player:
        return self.file.make_player(self.config, self.model)

    def act(self, env: Any) -> Any:
        """The action that it takes. For a vector environment, an array of one for each game."""
        actions = self.values(env).argmax(-1)
        return actions if actions.ndim else int(actions)

    def values(self, env: Any) -> np.ndarray:
        """How much it likes each action. For a vector environment, a row for each game."""
        config, games = self._read(env)
        key = config, _checksum(self.model) if hasattr(self.model, "layers") else 0
        if self._last.get("key") != key:  # a new player takes far longer than a move
            self._last.update(key=key, player=self.file.make_player(config, self.model))
        values = self._last["player"].values(games)
        actions = getattr(env, "single_action_space", env.action_space).n
        if values.shape[1] != actions:
            raise UserError(
                f"{config.agent} chooses among {values.shape[1]} actions, and {env} has "
                f"{actions}. Make the environment of the game that it plays."
            )
        return values if hasattr(env, "num_envs") else values[0]

    def observe(self, env: Any) -> np.ndarray:
        """The batch of inputs that its model is given: `agent.model(agent.observe(env))`."""
        if not isinstance(self.config, RunConfig):
            raise UserError(f"{self.config.agent} has no model, and so no inputs.")
        (config, games), stand_in = self._read(env), fingerprint.StandIn(self.model)
        self.file.make_player(config, stand_in).values(games)
        return np.concatenate(stand_in.inputs)

    def _read(self, env: Any) -> tuple[Any, np.ndarray]:
        """Its config with the size of the environment's board, and the environment's games."""
        env = getattr(env, "unwrapped", env)
        games = getattr(env, "games", None)
        if hasattr(env, "get_attr"):  # one of Gymnasium's own vectors, of separate environments
            games = np.array([each[0] for each in env.get_attr("games")])
        if not isinstance(games, np.ndarray) or games.dtype != self.catalog.record:
            raise UserError(
                f"{self.config.agent} plays an environment from {self.catalog.game}.env, not this "
                f"{type(env).__name__}. Give it what gymnasium.make or make_vec returned."
            )
        return replace(self.config, **self.catalog.size_of(games[0])), games


def _checksum(model: Any) -> int:
    weights = model.get_weights() if hasattr(model, "get_weights") else []
    sums = tuple(zlib.crc32(np.ascontiguousarray(array).data) for array in weights)
    return hash(sums) if sums else 0


def known_agent(name: str, agents: Mapping[str, Any]) -> str:
    try:
        return flags.read_choice(name, agents)
    except ValueError as error:
        raise UserError(f"unknown agent: {error}") from None


@dataclass(frozen=True)
class Catalog:
    """A game's agents."""

    game: str
    files: Mapping[str, ModuleType]
    """Each agent's file, by the agent's name. The first is the default."""
    settings: type
    """A dataclass of the game settings that may differ from a model's own. All start as None."""
    function_rules: Callable[[Any], Any]
    """From those settings to the config of a plain function, which has `make_env`."""
    record: np.dtype
    """The type of one game."""
    size_of: Callable[[Any], dict[str, Any]]
    """The settings of one game that decide the size of what an agent sees."""
    unnamed: str | None = None
    """The agent that plays a network from another project, if no other is asked for."""

    @property
    def presets(self) -> dict[str, Any]:
        return {name: replace(file.PRESETS[name], agent=name) for name, file in self.files.items()}

    @property
    def setting_names(self) -> list[str]:
        return [field.name for field in dataclasses.fields(self.settings)]

    def shipped(self, name: str) -> Path:
        return modelfile.PRETRAINED / f"{self.game}-{name}.h5"

    def options(self, **keywords: Any) -> Any:
        """A `Choice` with the game's settings."""
        kind = dataclasses.make_dataclass("Options", [], bases=(self.settings, Choice), frozen=True)
        return flags.override(kind(), **keywords)

    def load(self, entry: Any, **keywords: Any) -> Agent:
        return self.pick(entry, self.options(**keywords))

    def pick(self, entry: Any, options: Any) -> Agent:
        """`find`, under the game settings that `options` has. It says what is amiss."""
        agent = self.find(entry, options)
        config, name = agent.config, agent.config.agent
        given = {n: v for n in self.setting_names if (v := getattr(options, n)) is not None}
        changed = {n: value for n, value in given.items() if getattr(config, n, None) != value}
        for setting, value in changed.items():
            if setting not in config.PLAYS_WITH:
                flag = flags.as_words({setting: value})[0]
                only = f", which plays only with {flags.spelled(setting)}" * (value is False)
                raise UserError(f"{flag} does not apply to {name}{only}. Drop it, or the agent.")
        agent.file.make_player(replace(config, **changed), agent.model)  # refuses a misfit
        if agent.warning:
            warn(f"warning: {agent.source}: {agent.warning}")
        self._note_new_settings(agent, changed)
        return replace(agent, config=replace(config, **changed))

    def _note_new_settings(self, agent: Agent, settings: dict[str, Any]) -> None:
        identity = modelfile.read_name(getattr(agent.model, "name", ""))
        if not identity:
            return
        known = {n: [value, *identity.also.get(n, ())] for n, value in identity.settings.items()}
        new = {
            n: value
            for n, value in settings.items()
            if str(value) not in known.get(n, [str(value)])
        }
        if new:
            init, words = agent.choice.get("model", identity.agent), flags.as_words(new)
            warn(
                f"note: this {identity.agent} was not trained with {' '.join(words)}. "
                f"To train it there: {command(self.game, 'main', '--init', init, *words)}"
            )

    def find(self, entry: Any, options: Any) -> Agent:
        """The agent that `entry`, or else the `Choice` in `options`, stands for.

        `entry` is an Agent, a name, a model file, a function, FILE.py:FUNCTION or None.
        """
        name, path, policy = options.agent, options.model, options.policy
        if isinstance(entry, str | os.PathLike):
            text, entry = os.fspath(entry), None
            is_path = Path(text).is_file() or any(mark in text for mark in "./\\")
            if FUNCTION.search(text) and not policy:
                policy = text
            elif is_path and text not in self.files and not path:
                path = flags.read_path(text)
            else:
                name = text
        if (entry is not None) + bool(policy) + bool(options.run) + bool(name or path) > 1:
            raise UserError("there is more than one player here. Choose one.")
        if isinstance(entry, Agent):
            if entry.catalog.game != self.game:
                raise UserError(f"{entry} does not play {self.game}. Use its own game's scripts.")
            return entry
        if entry is not None or policy:
            return self._function(entry, policy, options)
        if options.run:
            file = self._kept_file(options.run)
            agent = self._model(
                options.run / modelfile.BEST, None, dict.fromkeys(file.PRESETS, file)
            )
            return replace(agent, folder=options.run)
        return self._named(name and known_agent(name, self.files), path)

    def _function(self, function: Any, entry: str | None, options: Any) -> Agent:
        from common import policy

        function = policy.read_function(entry) if entry else function
        if not callable(function) or hasattr(function, "get_weights"):
            raise UserError(
                f"a {type(function).__name__} cannot play. Give an agent, its name, a model's "
                "file, or a function of (observation, info)."
            )
        name = getattr(function, "__name__", "")
        config = replace(
            self.function_rules(options), agent=name if name.isidentifier() else "function"
        )
        return Agent(self, policy, config, function, entry)

    def _named(self, name: str | None, path: Path | None) -> Agent:
        if name and not isinstance(self.presets[name], RunConfig):
            if path:
                raise UserError(f"{name} is a baseline and takes no file. Drop --agent or --model.")
            return Agent(self, self.files[name], self.presets[name])
        if name and not path and not self.shipped(name).exists():
            raise UserError(
                f"no {name} model is shipped. Train one with {self.game}/main.py --agent {name}, "
                "and give it with --model."
            )
        agent = self._model(
            path or (self.shipped(name) if name else self._default()), name, self.files
        )
        if not (name or path):
            warn(f"Playing {agent.config.agent} from {agent.source}")
        return agent

    def _default(self) -> Path:
        here, beside_scripts = Path(modelfile.BEST), ROOT / self.game / modelfile.BEST
        if here.exists():
            identity = modelfile.read_identity(here)
            if identity.game == self.game if identity else self.unnamed:
                return here
            warn(f"Passing over ./{here}, which is not a {self.game} model.")
        return beside_scripts if beside_scripts.exists() else self.shipped(next(iter(self.files)))

    def _model(self, path: Path, name: str | None, files: Mapping[str, ModuleType]) -> Agent:
        identity = modelfile.read_identity(path) or self._foreign(path, name or self.unnamed)
        if identity.game != self.game:
            raise UserError(f"{path} is a {identity.game} model. Use that game's scripts.")
        if name not in (None, identity.agent):
            raise UserError(f"{path} is a {identity.agent} model, not {name}. Drop --agent.")
        if identity.agent not in files:
            raise UserError(
                f"{path} is a {identity.agent} model, and this copy has no such agent. "
                f"Add its file to {self.game}/agents/, or give its run's folder with --run."
            )
        file = files[identity.agent]
        try:
            config = identity.apply(replace(file.PRESETS[identity.agent], agent=identity.agent))
        except UserError as error:
            raise UserError(f"{path} has a bad setting in its name: {error}.") from error
        model = modelfile.load(path)
        changes = fingerprint.changes(identity.check, file, config, model)
        warning = changes and f"{changes} changed since it was trained, so it may play differently."
        return Agent(self, file, config, model, path, _checksum(model), warning=warning)

    def _foreign(self, path: Path, name: str | None) -> modelfile.Identity:
        """Another project's network says nothing of the rules, so it gets the game's usual ones."""
        if name is None:
            raise UserError(
                f"{path} is not an Arcade Agents model. Use a file from main.py, or name with "
                "--agent the agent whose inputs and outputs it has."
            )
        preset = self.presets[name]
        own = {n: getattr(preset, n) for n in preset.PLAYS_WITH if n not in self.setting_names}
        return modelfile.Identity(self.game, name, own, {}, "")

    def _kept_file(self, folder: Path) -> ModuleType:
        path = folder / KEPT_FILE
        if not path.is_file():
            raise UserError(f"there is no {path}. Give a run's folder, or its {modelfile.BEST}.")
        name = f"{self.game}.agents.kept_{zlib.crc32(path.read_bytes())}"
        spec: Any = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = file = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(file)
        return file


def find_game(text: str) -> Catalog:
    """The game that `text` names, also as a shell completes a folder's name."""
    games = sorted(path.parents[1].name for path in ROOT.glob("*/agents/__init__.py"))
    games = [game for game in games if (ROOT / game / "evaluate.py").exists()]
    try:
        game = flags.read_choice(Path(text).name, games)
    except ValueError:
        problem = f"there is no game '{text}'" if text else "no game is named"
        raise UserError(f"{problem}. Give one of {', '.join(games)} first.") from None
    return importlib.import_module(f"{game}.agents").CATALOG
