import json

import numpy as np
import pytest

from common import modelfile
from common.backend import keras
from flappy import game as rules
from flappy.agents import pg_classic, qtable, search, table
from tests.scripts import call, evaluate, rows, succeed, train


@pytest.mark.parametrize("hit_upper, flap_reward", [(False, 1), (True, -15)])
def test_the_reversed_sweep(hit_upper, flap_reward):
    """It glides in state 0, flaps and scores in state 1, and glides to its death in state 2."""
    q = np.array([[0, 0], [0, 0], [0, -20]], np.float32)
    game = rules.new_games(1, 0)[0]
    game["steps"], game["hit_upper"] = 3, hit_upper
    moves = np.array(
        [table.pack_move(*move) for move in [(0, 0, 0), (1, 1, 1), (2, 0, 0)]], np.int32
    )
    qtable.sweep(q, game, moves, 0.7, np.array([0.9]), (1.0, -10.0, -15.0))
    flap = 0.7 * (flap_reward + 0.9 * -7)
    assert q.ravel() == pytest.approx([0, 0, 0, flap, -7, -20])


def test_the_sweep_uses_each_distances_own_discount():
    q = np.array([[0, 0], [0, -20]], np.float32)
    game = rules.new_games(1, 0)[0]
    game["steps"] = 2
    qtable.sweep(q, game, np.array([0, 4], np.int32), 1.0, np.array([0.5, 0.9]), (1.0, -10.0, 0.0))
    assert q[0, 0] == -5


def test_the_classic_state_is_on_its_grid_and_switches_pipe_on_scoring():
    games = rules.new_games(1, 0)
    games["pipe_x"][0, :2], games["gap_top"][0, :2], games["y"] = (48, 192), (100, 200), 151

    def state(agent):
        config = qtable.PRESETS[agent]
        x, v, y = np.unravel_index(qtable.observe(config, games)[0], table.shape(config.grid)[:3])
        return x * config.grid + table.MIN_DX, v - 9, y * config.grid + table.MIN_DY

    assert state("qtable") == (-9, -9, -49)
    assert state("qtable-classic") == (132, -9, -152)


def dies_on(q, sight, gap_tops):
    """Play the table against given pipes, and say whether it dies before it has passed them."""
    games = rules.new_games(1, 0)
    game, tops = games[0], iter([*gap_tops, 150, 150, 150])
    game["gap_top"][:2] = next(tops), next(tops)
    while not game["over"] and game["score"] <= len(gap_tops):
        rules.step(games, q[table.states_of(games, sight)].argmax(1))
        if game["pipe_x"][2] == rules.NEW_PIPE_X:
            game["gap_top"][2] = next(tops)
    return game["over"] and game["score"] >= len(gap_tops) - 2


@pytest.mark.parametrize(
    "flags", ["qtable --steps 1e7", "qtable-classic --episodes 12000 --grid 10 --memory 1e5"]
)
def test_play_alone_learns_and_verify_names_pipes_that_really_kill(flags):
    path = (
        train("flappy", f"--agent {flags} --eval-steps 3000 --games-per-row 500") / "best_model.h5"
    )
    assert evaluate("flappy", "--model", path)["summary"]["mean"] > 5
    status, out, _ = call("flappy/evaluate.py --verify --json --model", path)
    config = modelfile.read_identity(path).apply(qtable.PRESETS[flags.split()[0]])
    assert status == 1
    assert dies_on(
        modelfile.load(path).values.reshape(-1, 2), config.sight, json.loads(out)["fatal_gap_tops"]
    )


def test_training_ends_with_no_reachable_death():
    path = train("flappy", "--agent qtable --gap 200 --search-after 1e5") / "best_model.h5"
    assert "No death is reachable" in succeed("flappy/evaluate.py --verify --model", path)
    assert evaluate("flappy", "--max-steps 1e6 --model", path)["summary"]["capped"] == 20


def test_the_shipped_table_cannot_die_and_the_search_notices_one_spoiled_state():
    assert "No death is reachable" in succeed("flappy/evaluate.py --agent qtable --verify")
    q = modelfile.load(modelfile.PRETRAINED / "flappy-qtable.h5").values.reshape(-1, 2)
    sight, games = qtable.TUNED.sight, rules.new_games(1, 0)

    def other_action_kills():
        trial = games.copy()
        rules.step(trial, 1 - q[table.states_of(games, sight)].argmax(1))
        return trial["over"]

    while games["score"] < 3 or not other_action_kills():
        table.play_best(q, sight, games, 1)
    state = table.state_of(games[0], sight)
    q[state, 1 - table.best_action(q, state)] = 1
    assert dies_on(q, sight, search.verify(q, sight, 100)[1])


def test_discounted_returns():
    returns = pg_classic.discounted_returns(np.array([[0, -1], [1, 0], [-1, 0]]), 0.5)
    assert returns.tolist() == [[0.25, -1], [0.5, 0], [-1, 0]]


def test_the_reinforce_update():
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, "sigmoid", use_bias=False)])
    model.set_weights([np.log([[3], [1]])])  # flaps with probabilities 3/4 and 1/2
    batch = np.eye(2, dtype="f4"), np.array([0, 1], np.int32), np.array([2, -1], "f4")
    optimizer = keras.optimizers.SGD(1.0)
    optimizer.build(model.trainable_variables)
    loss = pg_classic.update(model, optimizer, *batch)
    assert float(loss) == pytest.approx((2 * np.log(4) - np.log(2)) / 2)
    # Each logit moves by return * (flapped - probability), over the two frames.
    assert model.get_weights()[0][:, 0] == pytest.approx([np.log(3) - 0.75, -0.25])


def test_pg_classic_learns_to_pass_pipes_and_keeps_its_best_median():
    small = "--gap 240 --hidden 32 --games 8 --learning-rate 3e-4 --max-frames 200"
    run = train("flappy", f"--agent pg-classic {small} --episodes 640")
    scores = np.array([float(row["score"]) for row in rows(run)]).reshape(-1, 8)
    assert scores[:10].mean() < 0.5 and scores[-10:].mean() > 1.5
    with np.load(run / "checkpoint.npz") as saved:
        assert saved["best_median"] == np.median(scores, axis=1).max()


def test_the_classic_network_is_7200_300_300_300_1():
    model = pg_classic.build_network(pg_classic.PRESETS["pg-classic"])
    assert model.count_params() == 7201 * 300 + 2 * 301 * 300 + 301


def test_pg_learns_a_wide_gap():
    path = (
        train("flappy", "--gap 200 --steps 3e5 --filters 8 --hidden 32 --eval-steps 500")
        / "best_model.h5"
    )
    assert evaluate("flappy", "--max-steps 500 --model", path)["summary"]["mean"] > 5


def test_the_shipped_pg_plays_well():
    result = evaluate("flappy", "--episodes 8 --max-steps 2000")
    assert result["agent"] == "pg" and result["summary"]["capped"] == 8
