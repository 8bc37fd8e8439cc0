"""A run keeps the right model, and loses nothing to what goes on around it."""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import flappy.main
import snake.main
import tetris.main
from common import UserError, checkpoint, console, files, modelfile
from common import run as run_module
from common.best import BestModel, clearly_worse
from common.script import Stopped
from tests.scripts import (
    QUICK,
    ROOT,
    TINY_DQN,
    TINY_PPO,
    assert_same_run,
    call,
    finish,
    log_of,
    newest_run,
    refusal,
    rows,
    start,
    succeed,
    train,
    wait_until,
    weights,
)

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")
SHORT = {"evaluations": 1, "eval_games": 4, "eval_steps": 200, "gifs": 0}
TABLE = "flappy/main.py --agent qtable-classic --grid 10 --memory 1000 --gifs 0"  # no TensorFlow


def games(scores, capped=False):
    return {"score": list(scores), "capped": [capped] * len(scores)}


def test_only_a_clear_loss_counts_against_a_later_model():
    record = games([100, 300, 50, 200])
    assert not clearly_worse(games([150, 100, 90, 220]), record)
    assert clearly_worse(games([10, 100, 5, 60]), record)
    assert not clearly_worse(games([90, 91, 92], capped=True), games([99, 99, 99], capped=True))
    assert clearly_worse(games([9, 9, 9]), games([99, 99, 99], capped=True))


def test_a_few_games_cannot_excuse_a_large_loss():
    assert clearly_worse(games([228]), games([32_986]))
    assert clearly_worse(games([200, 250]), games([32_986, 300]))


def test_the_highest_scoring_model_is_never_deleted():
    best = BestModel(Path(), {})
    for step, scores in enumerate([[90, 130], [130, 88], [129, 88], [128, 88], [127, 88]]):
        played = np.rec.fromarrays([scores, [True] * 2], names="score,over")
        best.consider(modelfile.Table("table", np.array([step])), played, np.mean(scores), step)
        best.remove_old_snapshots()
    assert sorted(weights(path).item() for path in Path().glob("score-*")) == [0, 2, 3, 4]


def test_a_model_is_chosen_on_every_board_that_the_run_trains_on(monkeypatch):
    """Each later model plays its own board as well as the first did, and the others worse."""
    evaluations, boards = itertools.count(), set()

    def worse_elsewhere(player, games, cap, stopped):
        boards.update(games["columns"].tolist())
        games["over"], games["score"] = True, np.where(games["columns"] == 12, 143, 399)
        games["score"][games["columns"] == 20] *= next(evaluations) == 0
        return True

    monkeypatch.setattr(run_module, "play", worse_elsewhere)
    run = train("snake", f"--agent ppo-plain {TINY_PPO} --eval-games 32")
    assert boards == {6, 8, 12, 16, 20} and [path.name for path in run.glob("score-*")] == [
        "score-143-step-0.h5"
    ]


def test_a_stopped_run_scores_its_last_model_and_keeps_it_if_it_is_the_best(monkeypatch):
    flags = f"{TABLE} --episodes 4000 --evaluations 1 --games-per-row 100 --eval-steps 2000"
    succeed(f"{flags} --out whole")
    going = run_module.Run.going

    def stopping(run):
        if run.progress >= 0.95:
            signal.raise_signal(signal.SIGINT)
        return going(run)

    with monkeypatch.context() as patch:
        patch.setattr(run_module.Run, "going", stopping)
        assert call(flags)[0] == 130
    run = newest_run("flappy")
    assert rows(run, "evaluations.csv")[-1]["episode"] == "3800"
    assert np.array_equal(weights(run / "best_model.h5"), weights(run / "final_model.h5"))
    succeed("flappy/main.py --resume", run)
    assert_same_run(run, newest_run("flappy", "whole"))


def test_evaluations_and_gifs_go_from_beginner_to_expert_and_a_target_ends_the_run():
    output = succeed(f"{TABLE} --episodes 25600 --gifs 3 --eval-steps 9000 --target-score 190")
    run = newest_run("flappy")
    table = rows(run, "evaluations.csv")
    assert [int(row["episode"]) for row in table[:6]] == [0, 100, 200, 400, 800, 1600]
    assert [float(row["eval_score"]) >= 190 for row in table] == [False] * (len(table) - 1) + [True]
    last = {name: float(cell or 0) for name, cell in table[-1].items()}
    assert last["score_per_death"] == pytest.approx(
        32 * last["eval_score"] / (32 - last["eval_capped"])
    )
    filmed = sorted(int(path.stem[5:]) for path in log_of(run).glob("step-*.gif"))
    assert len(filmed) == 3 and (filmed[0], filmed[-1]) == (0, last["step"])
    assert "Finished" in output and "Resume" not in output
    succeed("flappy/main.py --target-score 999 --resume", run)  # which the cap rules out
    assert last["episode"] < int(rows(run, "evaluations.csv")[-1]["episode"]) == 25600


def test_the_log_has_the_mean_reward_and_a_policys_entropy():
    flags = f"{TINY_PPO} --frame-reward 0.25 --death-reward 0 --drill 0"
    table = rows(train("flappy", flags))
    chances = np.array([1, 11]) / 12  # of a flap and a glide, at first
    assert {row["reward"] for row in table} == {"0.25"}
    assert float(table[0]["entropy"]) == pytest.approx(-(chances * np.log(chances)).sum(), abs=0.15)
    for row in rows(train("flappy", "--agent qtable-classic --episodes 5 --memory 1000")):
        assert float(row["reward"]) == pytest.approx(-10 / float(row["duration"]))


def test_small_losses_do_not_add_up_to_a_bad_best_model():
    best, noise = BestModel(Path(), {}), np.array([-20, 20] * 8)
    for step, mean in enumerate([100, 95, 90, 85, 80, 75, 70]):
        played = np.rec.fromarrays([mean + noise * (-1) ** step, [True] * 16], names="score,over")
        best.consider(modelfile.Table("table", np.array([mean])), played, mean, step)
    assert weights(best.update_file()).tolist() == [85] == [best.state["score"]]


def test_when_every_game_is_capped_the_final_model_is_the_best():
    flags = "--agent survival --height 20 --randomizer bag --steps 6000 --evaluations 6"
    run = train("tetris", f"{flags} --eval-games 8 --eval-steps 15")
    assert {row["eval_capped"] for row in rows(run, "evaluations.csv")[-5:]} == {"8"}
    assert np.array_equal(weights(run / "best_model.h5"), weights(run / "final_model.h5"))


@pytest.mark.parametrize("deleted", ["best_model.h5", "*.h5"])
def test_a_deleted_best_model_is_written_again(deleted):
    run = train("tetris", TINY_DQN)
    expected = weights(run / ("final_model.h5" if "*" in deleted else "best_model.h5"))
    for path in run.glob(deleted):
        path.unlink()
    succeed("tetris/main.py --resume", run)
    assert np.array_equal(weights(run / "best_model.h5"), expected)


def test_a_new_limit_lifts_the_one_that_was_reached():
    succeed(f"{TABLE} --episodes 20")
    run = newest_run("flappy")
    assert "counts from its start" in refusal("flappy/main.py --steps 100 --resume", run)
    succeed("flappy/main.py --steps 1e4 --resume", run)
    assert checkpoint.read_header(run, "flappy")["steps"] == 10_000
    succeed("flappy/main.py --episodes 500 --resume", run)
    assert checkpoint.read_header(run, "flappy")["episodes"] == 500


def test_two_processes_cannot_train_in_one_run():
    succeed(f"{TABLE} --episodes 20")
    run = newest_run("flappy")
    before = rows(run)
    with run_module._lock(run):
        second = start("flappy/main.py --episodes 40 --resume", run)
        assert "another process" in finish(second, status=1)
    assert rows(run) == before


def test_files_that_another_program_holds_cost_no_training(monkeypatch):
    whole = train("tetris", TINY_DQN, out="whole")
    replace = Path.replace

    def as_on_windows(new, path):
        if Path(path).exists() and Path(path).suffix in (".h5", ".npz"):
            raise PermissionError(13, "Access is denied")
        return replace(new, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        patch.setattr(files, "WAITS", [0])
        status, out, err = call(f"tetris/main.py {QUICK} {TINY_DQN}")
    assert not status and "another program has it open" in err
    named = Path(out.split("Model:")[1].splitlines()[0].strip())
    assert np.array_equal(weights(named), weights(whole / "best_model.h5"))
    succeed("tetris/main.py --resume", newest_run("tetris"))
    assert_same_run(whole, newest_run("tetris"))


def test_logs_plots_and_films_that_fail_cost_no_model():
    Path("log").touch()  # so nothing can be written under it
    status, out, err = call(f"{TABLE} --episodes 20 --gifs 1")
    assert not status and "Finished" in out and "warning" in err
    assert (newest_run("flappy") / "best_model.h5").exists()


def test_a_stop_in_an_evaluation_saves_and_the_resumed_run_is_the_same(monkeypatch):
    whole, play = train("tetris", TINY_DQN, out="whole"), run_module.play

    calls = itertools.count()

    def endless(player, games, cap, stopped):
        if next(calls) == 3:
            signal.raise_signal(signal.SIGINT)
            games, cap = games.repeat(10**4), 0
        return play(player, games, cap, stopped)

    with monkeypatch.context() as patch:
        patch.setattr(run_module, "play", endless)
        status, out, _ = call(f"tetris/main.py {QUICK} {TINY_DQN}")
    assert status == 130 and "Stopped and saved after 32 steps" in out
    succeed("tetris/main.py --resume", newest_run("tetris"))
    assert_same_run(whole, newest_run("tetris"))


@posix_only
@pytest.mark.parametrize("output", ["pipe", "terminal"])
def test_a_run_saves_when_its_output_has_gone(output):
    """Ctrl-C also ends the `tee` that it writes to, and a closed terminal takes no more text."""
    reader, writer = os.pipe() if output == "pipe" else os.openpty()
    process = start(f"{TABLE} --steps 1e13 --episodes 0", stdout=writer, stderr=writer)
    try:
        wait_until(lambda: list(Path().glob("models/*/*/checkpoint.npz")))
        wait_until(lambda: list(Path().glob("log/*/*/progress.csv")))
        os.close(reader), os.close(writer)
        number = signal.SIGINT if output == "pipe" else signal.SIGHUP
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    finally:
        process.kill()
    run = newest_run("flappy")
    assert checkpoint.read_header(run, "flappy")["episodes"] == len(rows(run)) > 0
    assert (run / "best_model.h5").exists()


@posix_only
def test_ctrl_c_during_imports_leaves_no_traceback():
    command = [sys.executable, "-X", "importtime", ROOT / "tetris/main.py"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "numpy" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130 and not os.listdir()


def test_other_projects_keras_settings_and_a_narrow_console_change_nothing(monkeypatch):
    flags = f"--agent grid --board 5x4 {TINY_DQN} --steps 80"
    usual = train("snake", flags, out="usual")
    odd = {"floatx": "float16", "image_data_format": "channels_first", "backend": "torch"}
    Path("keras.json").write_text(json.dumps(odd))
    monkeypatch.setenv("KERAS_HOME", str(Path.cwd()))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    finish(start(f"snake/main.py {QUICK} {flags} --out 蛇", encoding="cp1252"))
    assert_same_run(usual, newest_run("snake", "蛇"))


@pytest.mark.parametrize(
    "word, typed",
    [
        (r"models\a-1", r"models\a-1"),
        ("R&D (2)", '"R&D (2)"'),
        ("a;b", '"a;b"'),
        ("$it's", "'$it''s'"),
    ],
)
def test_printed_commands_are_quoted_for_windows(word, typed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        result = console.quoted(word)
    assert result == typed


def test_train_from_python_is_the_script_also_off_the_main_thread():
    sizes = {"games": 4, "warm_up": 16, "batch_size": 8, "memory": 100, "updates": 2, "steps": 4e2}
    scoring = {"evaluations": 2, "eval_games": 2, "eval_steps": 20, "gifs": 0}
    agents = []
    thread = threading.Thread(
        target=lambda: agents.append(tetris.main.train("DQN", out="mine", **sizes, **scoring))
    )
    thread.start(), thread.join()
    assert_same_run(agents[0].folder, train("tetris", TINY_DQN))
    assert agents[0].path == agents[0].folder / "best_model.h5"
    for keywords in ({"steps": 1.5}, {"stepz": 1}, {"hidden": [0]}):
        with pytest.raises(UserError, match="--steps|--hidden"):
            tetris.main.train(**keywords)
    with pytest.raises(UserError) as error:
        tetris.main.train(height=41)
    assert refusal("tetris/main.py --height 41") == f"error: {error.value}"


def test_ctrl_c_in_python_saves_and_then_interrupts(monkeypatch):
    monkeypatch.setattr(run_module.Run, "show", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as stop:
        flappy.main.train("qtable-classic", grid=10, memory=1000)
    assert stop.type is Stopped and (newest_run("flappy") / "best_model.h5").exists()


@pytest.mark.parametrize(
    "game, init, settings",
    [
        (tetris, "dqn", {"height": 10}),
        (tetris, "survival", {"height": 8}),
        (tetris, "ddqn", {"randomizer": "uniform"}),
        (snake, "ppo", {"board": "6x6"}),
        (snake, "lstm", {"board": "8x8"}),
        (flappy, "pg", {"gap": 75}),
        (flappy, "qtable", {"gap": 90}),
    ],
)
def test_init_starts_from_the_weights_and_records_the_new_settings(game, init, settings):
    """One iteration is too few for a first update, so the weights are still the same."""
    agent = game.main.train(init=init, steps=1, **settings, **SHORT)
    shipped = modelfile.PRETRAINED / f"{game.__name__}-{init}.h5"
    assert agent.config.agent == init and agent.settings.items() >= settings.items()
    assert np.array_equal(weights(agent.folder / "final_model.h5"), weights(shipped))
    assert rows(agent.folder, "evaluations.csv")[0]["step"] == "0"
    assert json.loads((log_of(agent.folder) / "config.json").read_text())["init"] == init


def test_init_keeps_the_layers_of_its_file_when_the_preset_has_others():
    old = ROOT / "tests" / "data" / "v1" / "tetris-ddqn" / "best_model.h5"
    agent = tetris.main.train(init=old, steps=1, **SHORT)
    assert np.array_equal(weights(agent.folder / "final_model.h5"), weights(old))


@pytest.mark.parametrize("attention", [False, True])
def test_init_reads_the_layers_of_a_raw_model_from_its_file(attention):
    layers = {"attention": attention, "dueling": attention, "filters": (4, 6, 5)}
    first = tetris.main.train(agent="ddqn-raw", steps=1, **layers, **SHORT)
    second = tetris.main.train(init=first.path, steps=1, **SHORT)
    assert np.array_equal(weights(second.path), weights(first.path))


def test_a_run_from_init_resumes_without_its_file():
    first = tetris.main.train(steps=1, hidden=(8, 4), **SHORT)
    second = tetris.main.train(init=first, steps=4000, **SHORT)
    first.path.unlink()
    third = tetris.main.train(resume=str(second.folder), steps=8000)
    assert [layer.units for layer in third.model.layers[1:]] == [8, 4, 1]
