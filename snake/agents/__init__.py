"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from typing import Any

from common.agents import Agent, Catalog
from snake.agents import baselines, dqn, ppo
from snake.game import GAME
from snake.settings import AgentRules, function_rules

FILES = {name: file for file in (ppo, dqn, baselines) for name in file.PRESETS}
CATALOG = Catalog(
    "snake",
    FILES,
    settings=AgentRules,
    function_rules=function_rules,
    record=GAME,
    size_of=lambda game: {"board": f"{game['columns']}x{game['rows']}"},
)
PRESETS = CATALOG.presets


def load(agent: Any = None, **settings: Any) -> Agent:
    """An agent by its name or its file, or with neither the one that demo.py plays.

    The keywords are the game's settings, as in `load("ppo", board="20x20")`.
    """
    return CATALOG.load(agent, **settings)
