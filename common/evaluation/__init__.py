"""Choosing an agent, playing whole games with it, and summing up their scores.

player.py     what an agent's file makes: values for each action, and a way to step
games.py      playing many games, on every core; moves.py plays one to be watched
roster.py     from a name, a file or a function to an `Agent`, which is in agent.py
function.py   a plain function as a player
result.py     `evaluate.py`'s flags and figures, which report.py puts in words
"""

from common.evaluation.games import play
from common.evaluation.player import Player, random_values
from common.evaluation.statistics import interval

__all__ = ["Player", "interval", "play", "random_values"]
