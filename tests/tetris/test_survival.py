import numpy as np
import pytest

from common import modelfile
from common.network import forward_pass
from tests.scripts import evaluate, train, weights
from tetris import game as rules
from tetris.agents import survival


def mean_lines(flags, *more):
    return np.mean([game["lines"] for game in evaluate("tetris", flags, *more)["episodes"]])


def test_the_target_is_the_log_of_the_mean_chance():
    outputs = np.array([[np.inf, np.log(0.4), -99, -99, -99, -99, -99]])  # the first fits nowhere
    targets, risks = survival.back_up(survival.Config(discount=0.5), outputs)
    assert targets == pytest.approx([np.log(0.5 * 1.4 / 7)])
    assert risks[0, [0, 2]].tolist() == [0, -30]


def test_the_relief_takes_the_same_off_every_board():
    outputs = np.log([[0.1] * 7, [0.5] * 7])
    targets, _ = survival.back_up(survival.Config(discount=1, relief=0.2), outputs)
    assert np.exp(targets) == pytest.approx([0.08, 0.48])


def test_without_log_space_the_target_is_the_mean_chance():
    outputs = np.array([[np.inf, 0.4, -1, 0, 0, 0, 0]])
    targets, _ = survival.back_up(survival.Config(discount=0.5, log_space=False), outputs)
    assert targets == pytest.approx([0.5 * 1.4 / 7])


def test_inputs_of_a_worked_board():
    inputs = survival.observe(np.array([[0b101, 0b1, 0, 0, 0, 0, 0, 0, 0, 0b1111111]]))[0]
    heights = inputs[survival.HEIGHTS : survival.SLOPES].reshape(10, -1).argmax(1)
    slopes = inputs[survival.SLOPES : survival.HOLES].reshape(9, -1).argmax(1) - 4
    assert heights.tolist() == [3, 1, 0, 0, 0, 0, 0, 0, 0, 7]
    assert slopes.tolist() == [-2, -1, 0, 0, 0, 0, 0, 0, 4]
    assert np.flatnonzero(inputs[survival.HOLES : survival.SHAPES]).tolist() == [1]
    assert inputs[survival.SHAPES + 4 * 9 + 4] == 5  # flat, then flat


@pytest.mark.parametrize(
    "height, stack, floor", [(10, 9, 0), (20, 6, 0), (20, 9, 3), (20, 19, 10), (12, 11, 2)]
)
def test_the_view_slides_up_with_the_stack(height, stack, floor):
    games = rules.new_games(1, 0, height=height)
    games["columns"][0, 0] = 2**stack - 1
    results = rules.outcomes(games)
    boards = survival.in_view(games, results)
    assert (boards == results["columns"] >> floor).all() and boards.max() < 2**survival.VIEW


def test_the_shipped_model_acts_as_keras_would():
    model = modelfile.load(modelfile.PRETRAINED / "tetris-survival.h5")
    network, games = forward_pass(model), rules.new_games(20, 0, height=10)
    for _ in range(50):
        rules.place(games, survival.safety(network, games).argmax(1))
    inputs = survival.observe(survival.in_view(games, rules.outcomes(games)))
    assert network(inputs) == pytest.approx(model(inputs).numpy(), abs=1e-4)


def test_the_shipped_model_plays_any_height():
    assert evaluate("tetris", "--agent survival --max-steps 2000")["summary"]["capped"] == 20
    short = "--height 7 --randomizer uniform --episodes 200 --max-steps 0"
    assert mean_lines(f"--agent survival {short}") > 1.5 * mean_lines(f"--agent dt10 {short}")


def test_it_learns_a_short_board():
    """A random player clears no lines."""
    run = train("tetris", "--agent survival --height 6 --steps 5e4 --evaluations 1")
    assert mean_lines("--episodes 100 --model", run / "best_model.h5") > 20


def test_a_taller_board_changes_where_the_model_plays_and_not_what_it_learns():
    flags = "--agent survival --steps 640 --evaluations 1"
    short, tall = (
        train("tetris", f"{flags} {more}") / "final_model.h5"
        for more in ("", "--height 20 --randomizer bag")
    )
    assert np.array_equal(weights(short), weights(tall))
    assert modelfile.read_identity(tall).settings == {
        "height": "20",
        "randomizer": "bag",
        "top_out": "overflow",
    }
