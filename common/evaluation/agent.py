"""What `load` and `train` return: an agent that can be asked about a Gymnasium environment."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from common import UserError
from common.evaluation.player import Player

if TYPE_CHECKING:
    from common.evaluation.roster import Roster


@dataclass(frozen=True, eq=False, repr=False)
class Agent:
    config: Any
    """Its preset, with the game settings that it plays under."""
    model: Any
    """A Keras model, a Q-table or a function. A baseline has None."""
    player: Player
    """Plays with the weights that the model had when the agent was loaded."""
    roster: Roster
    path: Path | str | None = None
    """The model's file, or FILE.py:FUNCTION."""
    folder: Path | None = None
    """The run's folder, for an agent that `train` returned."""
    _resized: dict[tuple, Player] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        source = f" from {self.path}" if self.path else ""
        return f"<{self.roster.game} agent {self.config.agent}{source}>"

    @property
    def settings(self) -> dict[str, Any]:
        """The game's settings, by the names of their flags."""
        config, names = self.config, self.roster.setting_names
        has = [name for name in names if name in config.PLAYS_WITH or getattr(config, name, False)]
        return {name: getattr(config, name) for name in has}

    def act(self, env: Any) -> Any:
        """The action that it takes. For a vector environment, an array of one for each game."""
        actions = self.values(env).argmax(-1)
        return actions if actions.ndim else int(actions)

    def values(self, env: Any) -> np.ndarray:
        """How much it likes each action. For a vector environment, a row for each game."""
        env = getattr(env, "unwrapped", env)
        games = self._games_of(env)
        values = self._player_for(games).values(games)
        actions = getattr(env, "single_action_space", env.action_space).n
        if values.shape[1] != actions:
            raise UserError(
                f"{self.config.agent} chooses among {values.shape[1]} actions, and {env} has "
                f"{actions}. Make the environment of the game that it plays."
            )
        return values if hasattr(env, "num_envs") else values[0]

    def _games_of(self, env: Any) -> np.ndarray:
        games = getattr(env, "games", None)
        if hasattr(env, "get_attr"):  # one of Gymnasium's own vectors, of separate environments
            games = np.array([each[0] for each in env.get_attr("games")])
        if not isinstance(games, np.ndarray) or games.dtype != self.roster.record:
            kind = type(env).__name__
            raise UserError(
                f"{self.config.agent} plays an environment from {self.roster.game}.env, not this "
                f"{kind}. Give it what gymnasium.make or make_vec returned."
            )
        return games

    def _player_for(self, games: np.ndarray) -> Player:
        """The player for the size of these games. A network that cannot see it is refused."""
        size = self.roster.size_of(games[0])
        key = tuple(size.values())
        if all(getattr(self.config, name) == value for name, value in size.items()):
            return self.player
        if key not in self._resized:
            self._resized[key] = self.roster.load(self, **size).player
        return self._resized[key]
