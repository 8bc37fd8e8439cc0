import shutil
import socket
import subprocess
import sys
import urllib.request
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from common import modelfile
from common.backend import keras
from common.console import copy_command
from tests.scripts import (
    DATA,
    evaluate,
    finish,
    log_of,
    newest_run,
    rows,
    start,
    succeed,
    train,
    wait_until,
)
from tetris.agents import dqn, features
from tetris.game import new_games, outcomes, place


def test_a_run_writes_all_its_files_and_its_model_plays_once_copied():
    output = finish(
        start("tetris/main.py --steps 2e4 --evaluations 5 --eval-steps 50 --gifs 1 --out", "é é")
    )
    run = newest_run("tetris", "é é")
    assert copy_command(run / "best_model.h5", "best_model.h5") in output and "steps/s" in output
    assert 1 <= len(list(run.glob("score-*.h5"))) <= 4
    assert {"config.json", "curve.png", "progress.csv"} <= {
        path.name for path in log_of(run).iterdir()
    }
    assert Image.open(log_of(run) / "step-20480.gif").n_frames == 150
    assert (run / "final_model.h5").exists()

    shutil.copy(run / "best_model.h5", ".")
    assert "Playing dqn from best_model.h5" in finish(start("tetris/evaluate.py --max-steps 50"))


def test_dqn_learns_to_clear_lines():
    run = train("tetris", "--steps 3e5 --height 8 --discount 0.95 --eval-steps 500")
    assert (
        evaluate("tetris", "--max-steps 500 --model", run / "best_model.h5")["summary"]["mean"]
        > 200
    )


def test_the_shipped_model_plays_well():
    result = evaluate("tetris", "--episodes 16 --max-steps 5000")
    assert result["agent"] == "dqn" and result["summary"]["mean"] > 35_000


def test_classic_follows_its_schedule_and_tensorboard_serves_its_tags():
    run = train("tetris", "--agent dqn-classic --episodes 200")
    table = rows(run)
    assert [int(row["episode"]) for row in table] == [50, 100, 150, 200]
    assert [float(row["epsilon"]) for row in table] == pytest.approx([2 / 3, 1 / 3, 0, 0], abs=0.01)
    assert [bool(row["loss"]) for row in table] == [int(row["step"]) >= 2000 for row in table]

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"-m tensorboard.main --logdir=log --host 127.0.0.1 --port {port} --load_fast false"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def served(tag):
        query = f"run=tetris/{run.name}&tag={tag}&format=csv"
        try:
            with opener.open(
                f"http://127.0.0.1:{port}/data/plugin/scalars/scalars?{query}"
            ) as reply:
                values = [float(line.split(b",")[2]) for line in reply.readlines()[1:]]
        except OSError:
            return None
        return len(values) == 4 and values

    with subprocess.Popen([sys.executable, *command.split()], stderr=subprocess.DEVNULL) as server:
        try:
            for tag, column in [("avg_score", "score"), ("max_score",) * 2, ("min_score",) * 2]:
                expected = [float(row[column]) for row in table]
                assert wait_until(lambda tag=tag: served(tag)) == pytest.approx(expected)
        finally:
            server.kill()


def test_a_keras_2_model_of_the_source_project_plays():
    """Its weights are set so that it computes -(4 * holes + bumpiness + total height)."""
    path = DATA / "keras2.h5"
    assert modelfile.load(path)(np.array([[1.0, 2, 3, 4]])).numpy().item() == -15
    result = evaluate("tetris", "--agent dqn-classic --episodes 4 --max-steps 200 --model", path)
    assert result["summary"]["median"] > 500


def test_a_model_saved_again_by_keras_plays_the_same():
    keras.saving.load_model(modelfile.PRETRAINED / "tetris-dqn.h5", compile=False).save("mine.h5")
    flags = "--episodes 3 --max-steps 300"
    assert (
        evaluate("tetris", f"{flags} --model mine.h5")["episodes"]
        == evaluate("tetris", flags)["episodes"]
    )


def test_a_model_keeps_its_game_settings_unless_told_otherwise():
    model = train("tetris", "--steps 200 --height 4") / "best_model.h5"
    assert evaluate("tetris", "--model", model)["summary"]["median"] < 10
    assert evaluate("tetris", "--height 30 --model", model)["summary"]["median"] > 10


def test_the_plot_script_draws_a_curve_for_each_run():
    def colours_drawn():
        succeed("common/plot.py --x episode --y lines --out both.png")
        drawn = {colour for _, colour in Image.open("both.png").convert("RGB").getcolors(10**6)}
        return [colour in drawn for colour in [(31, 119, 180), (255, 127, 14), (44, 160, 44)]]

    for seed, expected in enumerate([[True, False, False], [True, True, False]]):
        train("tetris", f"--steps 9000 --warm-up 1e4 --seed {seed}")
        assert colours_drawn() == expected


def remembered(flags):
    """A run's states, rewards, discounts and next states, and the games that it ended."""
    run = train("tetris", f"--games 1 --steps 2000 --warm-up 5000 --games-per-row 1 {flags}")
    with np.load(run / "checkpoint.npz") as saved:
        return [saved[f"memory.{i}"] for i in range(1, 5)], rows(run)


@pytest.mark.parametrize("top_out", ["overflow", "blocked"])
def test_each_afterstate_is_followed_by_the_next_and_the_last_by_nothing(top_out):
    memory, games = remembered(f"--top-out {top_out} --no-greedy-targets --height 6")
    states, rewards, discounts, next_states = memory
    ends = discounts == 0
    assert ends.sum() == len(games) > 50 and not rewards[ends].any()
    assert (states[1:][~ends[:-1]] == next_states[:-1][~ends[:-1]]).all()
    assert not states[1:][ends[:-1]].any()
    earned = np.diff(100 * rewards.cumsum(dtype=float)[ends], prepend=0)
    assert earned == pytest.approx([float(game["score"]) for game in games], abs=1e-3)


def test_the_update_against_values_worked_by_hand():
    """With zero weights, every afterstate has the value in the last bias."""
    config = replace(dqn.TUNED, tau=0.5)
    model, target = dqn.build_network(config), dqn.build_network(config)
    for network, value in ((model, 3.0), (target, 2.0)):
        network.set_weights([*map(np.zeros_like, network.get_weights()[:-1]), np.array([value])])
    optimizer, zeros = keras.optimizers.Adam(0.1), np.zeros((2, 4), "f4")
    optimizer.build(model.trainable_variables)
    batch = zeros, [1.0, 0.0], [0.5, 0.0], zeros
    losses = [float(dqn.update(config, model, target, optimizer, *batch)) for _ in range(2)]
    # The model says 3 and the target 2. Adam's first step takes the one to 2.9, and so the other
    # to 2.45.
    first, second = ((1 + 1 - 3) ** 2 + 3**2) / 2, ((1 + 2.45 / 2 - 2.9) ** 2 + 2.9**2) / 2
    assert losses == pytest.approx([first, second], rel=1e-4)


def test_a_feature_in_numpy_sees_the_boards_that_the_kernels_do():
    games = new_games(8, 0)
    for placement in (0, 13, 5, 21, 7):
        place(games, np.full(8, placement))
    afterstates = outcomes(games)
    cells = features.cells(afterstates)
    heights = (cells * np.arange(1, 21)[:, None]).max(1)
    inputs = dqn.observe(afterstates)
    assert (heights.sum(1) == inputs[:, dqn.TOTAL_HEIGHT]).all()
    assert (heights.sum(1) - cells.sum((1, 2)) == inputs[:, dqn.HOLES]).all()
