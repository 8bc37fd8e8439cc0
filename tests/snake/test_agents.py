import numpy as np
import pytest

from snake.agents import dqn, load, ppo
from tests.scripts import evaluate, rows, train

SHORT_PLAIN_RUN = "--steps 1e6 --rollout 32 --food-reward 1 --food-fade 0 --more-boards 4x4"


def test_the_residual_cnn_has_the_sources_weight_count():
    model = dqn.build_network(dqn.PRESETS["rescnn-classic"])
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == 1_090_756


@pytest.mark.parametrize(
    "flags, foods",
    [
        ("--agent lstm --steps 8e4", 3),
        ("--agent rnn --steps 8e4", 3),
        ("--agent rescnn --steps 5e4 --batch-size 64 --games 128", 1),
        ("--agent grid --steps 4e4", 4),
        ("--agent ppo --steps 1e6", 12),
        (f"--agent ppo-plain {SHORT_PLAIN_RUN}", 10),
    ],
)
def test_it_learns_a_small_board(flags, foods):
    """A random player eats 0.3."""
    path = train("snake", f"{flags} --board 4x4 --evaluations 1") / "best_model.h5"
    assert evaluate("snake", "--model", path)["summary"]["mean"] > foods


def test_a_model_that_is_older_than_a_setting_keeps_its_inputs():
    model = ppo.build_network(ppo.TUNED)
    model.name = "snake.ppo.v2.board-12x12.sees_lanes-True"
    model.save("old.h5")
    config = load("old.h5").config
    assert (config.sees_hints, config.sees_lanes, config.bays) == (True, True, False)


def test_a_classic_run_logs_each_game_and_caps_it():
    table = rows(train("snake", "--agent lstm-classic --steps 30 --max-steps 5"))
    assert [(row["episode"], row["duration"]) for row in table] == [
        (str(n), "5") for n in range(1, 7)
    ]
    assert float(table[-1]["epsilon"]) == pytest.approx(0.995**29)


@pytest.mark.parametrize("board", ["12x12", "10x16", "9x12"])
def test_the_shipped_ppo_fills_the_board(board):
    games = evaluate("snake", f"--board {board}")["episodes"]
    assert sum(game["won"] for game in games) >= 96


def test_the_shipped_ppo_fills_a_board_with_two_odd_sides():
    summary = evaluate("snake", "--board 11x11")["summary"]
    assert summary["mean"] > 0.98 * 120 and summary["endings"]["won"] >= 85


@pytest.mark.parametrize("agent, foods", [("lstm", 9), ("rnn", 9), ("rescnn", 9), ("grid", 25)])
def test_the_shipped_dqn_agents_eat(agent, foods):
    assert evaluate("snake", f"--agent {agent} --episodes 50")["summary"]["mean"] > foods
