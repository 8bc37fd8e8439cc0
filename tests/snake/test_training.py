"""How the games of `ppo` differ in training: drills, patience and the first board."""

from dataclasses import replace

import numpy as np
import pytest

from snake import game as rules
from snake.agents import ppo
from snake.agents.drills import Drills
from tests.scripts import TINY_PPO, train


@pytest.mark.parametrize("after, drilled", [(3, True), (4, False)])
def test_a_late_crash_is_played_again_from_the_start_of_its_rollout(after, drilled):
    """All run right, into the wall: the drill in 3 steps, and the usual games in 4 and 6."""
    games = np.concatenate([rules.new_games(1, 0, board=(side, 4)) for side in (6, 8, 12)])
    drills = Drills(1, after, np.random.default_rng(0))
    drills.start(games)
    for _ in range(4):
        rules.step(games, np.full(3, rules.RIGHT))
    assert drills.collect(games)["columns"].tolist() == [8]

    rules.restart(games, games["over"].copy())
    drills.start(games)
    assert games["columns"].tolist() == [8 if drilled else 6, 8, 12]
    assert (games[0] == rules.new_games(1, 0, board="8x4")[0]) == drilled


def test_a_snake_that_starves_is_not_drilled():
    games, drills = rules.new_games(2, 0, board="6x6"), Drills(1, 0, np.random.default_rng(0))
    games["food"], games["hunger"] = 0, 71
    drills.start(games)
    rules.step(games, np.full(2, rules.RIGHT))
    assert len(drills.collect(games)) == 1 and len(drills.crashes) == 0


@pytest.mark.parametrize("patience, over", [(0, [0, 0]), (2, [0, 1])])
def test_patience_starves_a_short_snake_sooner(patience, over):
    """One segment on 6x6 may go 2 * (1 + 6 + 6) moves without food, where the game allows 71."""
    config = replace(ppo.PLAIN, patience=patience)
    games = rules.new_games(2, 0, board="6x6")
    games["food"], games["hunger"] = 0, (25, 26)
    rewards = ppo.step(config, games, ppo.observe(config, games), np.ones(2, int), 0)
    assert games["over"].tolist() == over
    assert rewards.tolist() == [config.death_reward * ended for ended in over]


def test_a_run_from_init_skips_the_first_board():
    def boards(run):
        with np.load(run / "checkpoint.npz") as saved:
            return set(saved["games"]["columns"])

    flags = f"--agent ppo-plain {TINY_PPO} --steps 1 --rollout 1 --batch-size 8"
    first = train("snake", flags)
    assert boards(first) == {6}
    assert boards(train("snake", f"{flags} --init {first / 'final_model.h5'}")) == {12}
