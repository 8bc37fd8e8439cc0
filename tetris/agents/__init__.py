"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from typing import Any

from common.evaluation.agent import Agent
from common.evaluation.roster import Roster
from tetris.agents import baselines, ddqn, dqn, function, ppo, survival
from tetris.game import GAME
from tetris.settings import AgentRules

FILES = {name: file for file in (dqn, ddqn, ppo, survival, baselines) for name in file.PRESETS}
ROSTER = Roster(
    "tetris",
    FILES,
    function,
    settings=AgentRules,
    record=GAME,
    size_of=lambda game: {"height": int(game["height"])},
    unnamed="dqn-classic",
)
PRESETS = ROSTER.presets


def load(agent: Any = None, **settings: Any) -> Agent:
    """An agent by its name or its file, or with neither the one that demo.py plays.

    The keywords are the game's settings, as in `load("dqn", height=10)`.
    """
    return ROSTER.load(agent, **settings)
