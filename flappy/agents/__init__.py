"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from typing import Any

from common.evaluation.agent import Agent
from common.evaluation.roster import Roster
from flappy.agents import baselines, function, pg, pg_classic, qtable
from flappy.game import GAME
from flappy.settings import AgentRules

FILES = {name: file for file in (pg, pg_classic, qtable, baselines) for name in file.PRESETS}
ROSTER = Roster(
    "flappy",
    FILES,
    function,
    settings=AgentRules,
    record=GAME,
    size_of=lambda game: {},
)
PRESETS = ROSTER.presets


def load(agent: Any = None, **settings: Any) -> Agent:
    """An agent by its name or its file, or with neither the one that demo.py plays.

    The keywords are the game's settings, as in `load("pg", gap=80)`.
    """
    return ROSTER.load(agent, **settings)
