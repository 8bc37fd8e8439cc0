"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from typing import Any

from common.evaluation.agent import Agent
from common.evaluation.roster import Roster
from snake.agents import baselines, dqn, function, ppo
from snake.game import GAME
from snake.settings import OtherRules

FILES = {name: file for file in (ppo, dqn, baselines) for name in file.PRESETS}
ROSTER = Roster(
    "snake",
    FILES,
    function,
    settings=OtherRules,
    record=GAME,
    size_of=lambda game: {"board": f"{game['columns']}x{game['rows']}"},
)
PRESETS = ROSTER.presets


def load(agent: Any = None, **settings: Any) -> Agent:
    """An agent by its name or its file, or with neither the one that demo.py plays.

    The keywords are the game's settings, as in `load("ppo", board="20x20")`.
    """
    return ROSTER.load(agent, **settings)
