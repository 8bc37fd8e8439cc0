"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from typing import Any

from common.agents import Agent, Catalog
from flappy.agents import baselines, pg, pg_classic, qtable
from flappy.game import GAME
from flappy.settings import AgentRules, function_rules

FILES = {name: file for file in (pg, pg_classic, qtable, baselines) for name in file.PRESETS}
CATALOG = Catalog(
    "flappy",
    FILES,
    settings=AgentRules,
    function_rules=function_rules,
    record=GAME,
    size_of=lambda game: {},
)
PRESETS = CATALOG.presets


def load(agent: Any = None, **settings: Any) -> Agent:
    """An agent by its name or its file, or with neither the one that demo.py plays.

    The keywords are the game's settings, as in `load("pg", gap=80)`.
    """
    return CATALOG.load(agent, **settings)
