"""The evaluator's games one move at a time, to be watched."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from common.evaluation.games import has_ended, turns
from common.evaluation.player import Player


def moves(
    player: Player, seed: int, count: int, cap: int, first: int = 0, start: int = 0
) -> Iterator[tuple[int, Any, Any]]:
    """Before each move: the game's number, a copy of the game, and the agent's values.

    At the end of a game the values are None. Each game is shown from step `start`, which counts
    from its end if it is negative.
    """
    for number in range(first, first + count):
        games = _jump(player, seed, number, cap, start)
        while not has_ended(games, cap)[0]:
            values = player.values(games)
            yield number, games.copy()[0], values[0]
            player.step(games, values.argmax(1))
        yield number, games[0], None


def _jump(player: Player, seed: int, number: int, cap: int, step: int) -> np.ndarray:
    """A game played up to a step, as an array of one."""
    if step < 0:
        length = _played(player, seed, number, cap)["steps"].item()
        step = max(length + step, 0)
    if step == 0:
        return player.config.new_games(1, seed, number)
    return _played(player, seed, number, min(step, cap or step))


def _played(player: Player, seed: int, number: int, cap: int) -> np.ndarray:
    games = player.config.new_games(1, seed, number)
    for _ in turns(player, games, cap):
        pass
    return games
