"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from typing import Any

from common.agents import Agent, Catalog
from tetris.agents import baselines, ddqn, dqn, ppo, survival
from tetris.game import GAME
from tetris.settings import AgentRules, function_rules

FILES = {name: file for file in (dqn, ddqn, ppo, survival, baselines) for name in file.PRESETS}
CATALOG = Catalog(
    "tetris",
    FILES,
    settings=AgentRules,
    function_rules=function_rules,
    record=GAME,
    size_of=lambda game: {"height": int(game["height"])},
    unnamed="dqn-classic",
)
PRESETS = CATALOG.presets


def load(agent: Any = None, **settings: Any) -> Agent:
    """An agent by its name or its file, or with neither the one that demo.py plays.

    The keywords are the game's settings, as in `load("dqn", height=10)`.
    """
    return CATALOG.load(agent, **settings)
