"""The plain agents get no hints: they see the screen, and are paid for the game's own events."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from numba.extending import is_jitted

from snake import game as snake_rules
from snake.agents import load
from snake.agents import ppo as snake_ppo
from tests.scripts import TINY_DQN, TINY_PPO, evaluate, fork, train
from tests.tetris.test_game import I, O, game_with
from tetris.agents import ddqn, keyrewards, ppo
from tetris.game import HARD_DROP, LEFT

HINT_FILES = {
    "tetris": {"tetris.agents.tidiness", "tetris.agents.features"},
    "snake": {"snake.agents.hints", "snake.agents.flood", "snake.agents.lanes"},
}
PLAIN_FILES = {
    "tetris": {"tetris.game", "tetris.agents.keyview", "tetris.agents.keyrewards"},
    "snake": {"snake.game", "snake.agents.views"},
}


def named_by(kernel):
    """The kernels that this one names, with or without their module."""
    names = kernel.py_func.__code__.co_names
    found = [kernel.py_func.__globals__.get(name) for name in names]
    modules = [each for each in found if isinstance(each, ModuleType)]
    found += [vars(module).get(name) for module in modules for name in names]
    return set(filter(is_jitted, found))


def files_used(game):
    """The files of each kernel of the game that this process has run, and of all that they call."""
    modules = [module for name, module in sys.modules.items() if name.startswith(f"{game}.")]
    kernels = {each for module in modules for each in vars(module).values() if is_jitted(each)}
    used = {kernel for kernel in kernels if kernel.signatures}
    while more := set().union(*map(named_by, used)) - used:
        used |= more
    return sorted({kernel.__module__ for kernel in used if kernel in kernels} - {"common.kernels"})


def train_plain_and_then_hinted(game):
    train(game, f"--agent ppo-plain {TINY_PPO}")
    if game == "tetris":
        train(game, f"--agent ddqn-plain {TINY_DQN} --n-step 2")
    plain = files_used(game)
    train(game, f"--agent ppo {TINY_PPO}")
    Path("used.json").write_text(json.dumps([plain, files_used(game)]))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a fork server")
@pytest.mark.parametrize("game", HINT_FILES)
def test_training_and_playing_run_none_of_the_hint_code(game):
    fork(train_plain_and_then_hinted, game).join()
    plain, hinted = map(set, json.loads(Path("used.json").read_text()))
    assert plain == PLAIN_FILES[game]
    assert hinted - plain == HINT_FILES[game]


def pay(config, games, key, curriculum=0):
    reward = ppo.reward if isinstance(config, ppo.Config) else ddqn.reward
    return reward(
        config, keyrewards.press(config, games, np.full(len(games), key), curriculum)
    ).tolist()


@pytest.mark.parametrize("config", [ppo.PLAIN, ddqn.PLAIN, ppo.RAW, ddqn.RAW])
def test_tetris_pays_for_events_whatever_the_board(config):
    key, piece, line = config.step_reward, config.piece_reward, config.line_reward
    fits, makes_holes = "####..#### " * 2, "#####.####"
    assert pay(config, game_with(fits, O), LEFT) == pytest.approx([key])
    assert pay(config, game_with(fits, O), HARD_DROP) == pytest.approx([key + piece + 2 * line])
    for board in ("", makes_holes):
        assert pay(config, game_with(board, O), HARD_DROP) == pytest.approx([key + piece])


@pytest.mark.parametrize(
    "curriculum, over",
    [(0, [1, 1, 1, 1]), (0.2, [1, 1, 1, 1]), (0.6, [0, 1, 1, 1]), (1, [0, 0, 0, 1])],
)
def test_each_games_ceiling_rises_at_its_own_rate(curriculum, over):
    """The stack comes to 8 rows. The ceilings end at 12, 10, 8 and 6."""
    config = replace(ppo.PLAIN, ceiling=4, ceiling_rise=8)
    games = game_with("#########. " * 7, I).repeat(4)
    rewards = pay(config, games, HARD_DROP, curriculum)
    assert games["over"].tolist() == over
    assert rewards == pytest.approx([0.1 - (1 if ended else 0.002) for ended in over])


def test_the_real_game_has_no_ceiling():
    config = replace(ppo.PLAIN, ceiling=1)
    games = game_with("#########. " * 7, O)
    ppo.make_player(config, ppo.build_network(config)).step(games, np.array([HARD_DROP]))
    assert games["pieces"] == 1 and not games["over"]


@pytest.mark.parametrize("curriculum, food", [(0, 1), (0.3, 1), (0.45, 0.6), (0.6, 0.2), (1, 0.2)])
def test_snake_pays_for_events_and_the_food_fades(curriculum, food):
    config = replace(snake_ppo.PLAIN, food_reward=1, food_fade=0.8)
    games = snake_rules.new_games(1, 0, board="6x6")
    games["food"] = 3 * 6 + 5  # two cells ahead, at the wall
    rewards = [
        snake_ppo.step(config, games, snake_ppo.observe(config, games), np.array([1]), curriculum)
        for _ in range(3)
    ]
    assert np.ravel(rewards) == pytest.approx([0, food, config.death_reward])


def test_snake_sees_nothing_that_is_not_on_the_screen():
    games = snake_rules.new_games(1, 0).repeat(2)
    games["hunger"][1] = 100
    assert np.array_equal(*snake_ppo.observe(snake_ppo.PLAIN, games))
    assert not np.array_equal(*snake_ppo.observe(snake_ppo.TUNED, games))


def test_snake_can_be_paid_for_lanes_that_it_does_not_see():
    path = train("snake", f"--agent ppo --no-sees-hints {TINY_PPO}") / "best_model.h5"
    assert load(path).model.input_shape == (None, 120)


@pytest.mark.parametrize("agent, lines", [("ddqn-plain", 100), ("ppo-plain", 100)])
def test_the_shipped_tetris_models_clear_lines(agent, lines):
    games = evaluate("tetris", f"--agent {agent} --max-steps 3000")["episodes"]
    assert np.mean([game["lines"] for game in games]) > lines


def test_the_shipped_snake_fills_the_board():
    assert sum(game["won"] for game in evaluate("snake", "--agent ppo-plain")["episodes"]) >= 96
