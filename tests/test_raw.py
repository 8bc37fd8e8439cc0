"""The raw agents' inputs are a function of the screen alone."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from common.backend import keras
from snake import game as snake
from snake.agents import pictures
from snake.agents import ppo as snake_ppo
from tests.scripts import evaluate
from tests.test_gymnasium import ENVS
from tests.test_python import load
from tetris import game as tetris
from tetris.agents import ddqn, ppo


def played(name, steps, **settings):
    """Each live game of some random play, with what Gymnasium shows of it."""
    envs = gymnasium.make_vec(name, 16, **settings)
    envs.reset(seed=0), envs.action_space.seed(0)
    for _ in range(steps):
        shown, *_ = envs.step(envs.action_space.sample())
        for i in np.flatnonzero(~envs.games["over"]):
            yield envs.games[i : i + 1], shown, i


def test_tetris_ppo_raw_can_be_worked_out_from_the_screen():
    for game, shown, i in played("tetris.env:TetrisKeys-v0", 60):
        board, piece = (
            shown[name][i][::-1].T for name in ("board", "piece")
        )  # [x, row from the floor]
        x, y = np.argwhere(piece).min(0)
        picture = np.roll(np.pad(board, [(0, 3), (1, 0)], constant_values=1), 5 - x, axis=0)
        cells = np.pad(piece, (0, 4))[x : x + 4, y : y + 4]
        one_hots = np.eye(20)[y], np.eye(7)[shown["queue"][i, 0]], np.eye(8)[shown["hold"][i], :7]
        expected = np.concatenate([picture.ravel(), cells.ravel(), *one_hots])
        assert np.array_equal(ppo.observe(ppo.RAW, game)[0], expected)


def test_ddqn_raw_has_the_sources_planes_and_kinds_of_layer():
    games = tetris.new_games(4, 0)
    assert np.array_equal(ddqn.observe(ddqn.RAW, games), ddqn.observe(ddqn.CLASSIC, games))
    model = ddqn.build_network(replace(ddqn.RAW, dueling=False))  # which splits the last in two
    layers = [type(layer).__name__ for layer in model.layers if layer.weights]
    assert layers == ["Conv2D", "Conv1D", "Conv1D"] + ["Dense"] * 3 and ddqn.RAW.double


def test_the_heads_of_attention_move_with_the_piece_whatever_its_height():
    model = ddqn.build_network(ddqn.RAW)
    heads, _ = next(layer.input for layer in model.layers if isinstance(layer, keras.layers.Dot))
    games = tetris.new_games(1, 0).repeat(2)
    games["x"], games["y"] = (3, 5), (12, 4)
    here, there = keras.Model(model.input, heads)(ddqn.observe(ddqn.RAW, games)).numpy()
    assert here.any() and there[2:] == pytest.approx(here[:-2], abs=1e-5)


def turned_planes(shown, heading):
    """Wall, body, how long it stays, food and head, with a rim and the head facing down."""
    head, body, food = np.moveaxis(shown, -1, 0)
    order = np.round(body * np.count_nonzero(body))  # 1 at the tail
    stays = np.maximum(pictures.FULL * order // order.max(), order > 0)
    inside = [pictures.FULL * (order > 1), stays, 255 * food, 255 * head]
    wall = np.pad(0 * head, 1, constant_values=pictures.FULL)
    planes = np.array([wall, *(np.pad(plane, 1) for plane in inside)])
    if heading in (snake.UP, snake.LEFT):  # as its eyes show
        planes = planes[:, ::-1, ::-1]
    return planes.swapaxes(1, 2) if heading in (snake.LEFT, snake.RIGHT) else planes[..., ::-1]


@pytest.mark.parametrize("board", ["4x5", "20x20"])
def test_snake_ppo_raw_can_be_worked_out_from_the_screen(board):
    for game, shown, i in played("snake.env:Snake-v0", 60, board=board):
        planes = turned_planes(shown[i], game["heading"])
        row, column = np.argwhere(planes[4])[0]
        whole = np.zeros((5, 22, 22))
        whole[:, : planes.shape[1], : planes.shape[2]] = planes
        wall, body, stays, food, _ = whole
        wrapped = np.roll([wall + body, stays, food], (11 - row, 11 - column), axis=(1, 2))
        config = replace(snake_ppo.RAW, picture=22)
        assert np.array_equal(snake_ppo.observe(config, game)[0], wrapped.ravel())

        wall = np.pad(planes[0], 3, constant_values=pictures.FULL)
        body, stays, food = np.pad(planes[1:4], [(0, 0), (3, 3), (3, 3)])
        close_up = np.array([wall + body, stays, food])[:, row : row + 7, column : column + 7]
        both = np.concatenate([close_up.ravel(), whole[[0, 2, 3, 4]].swapaxes(0, 1).ravel()])
        assert np.array_equal(snake_ppo.observe(replace(config, close_up=7), game)[0], both)


def test_the_shipped_snake_fills_boards_of_several_sizes():
    for board in "7x7", "12x12":
        games = evaluate("snake", f"--agent ppo-raw --board {board} --episodes 20")["episodes"]
        assert sum(game["won"] for game in games) >= 17


@pytest.mark.parametrize(
    "game, agent, env",
    [
        ("tetris", "dqn", 0),
        ("tetris", "ppo", 1),
        ("snake", "ppo", 2),
        ("flappy", "qtable", 3),
        ("flappy", "pg", 3),
    ],
)
def test_observe_gives_the_models_inputs(game, agent, env):
    agent, env = load(game, agent), gymnasium.make(ENVS[env][0])
    env.reset(seed=0)
    outputs, values = np.asarray(agent.model(agent.observe(env))), agent.values(env)
    if outputs.shape[1] == 1:  # a value for each afterstate, in hundreds of points
        assert 100 * outputs[:, 0] + 1 == pytest.approx(values[np.isfinite(values)], rel=1e-5)
    elif agent.config.agent == "qtable":
        assert np.array_equal(outputs[0], values)
    else:
        chances = np.exp(outputs[0, :-1]) / np.exp(outputs[0, :-1]).sum()
        assert np.sort(chances) == pytest.approx(np.sort(values)[-len(chances) :], abs=1e-5)
