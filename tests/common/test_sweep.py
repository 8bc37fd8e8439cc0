import contextlib
import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest

from common.sweep import Options, align, plan
from tests.scripts import DATA, call, evaluate, finish, refusal, start, succeed, wait_until

SWEEP = (
    "common/sweep.py flappy --agent qtable-classic --episodes 1500 "
    "--games-per-row 100 --memory 1e4 --evaluations 1 --eval-steps 500 --test-games 20 --seeds 2"
)
FOLDER = Path("sweeps/flappy-qtable-classic")


def results():
    with open(FOLDER / "results.csv") as file:
        return list(csv.DictReader(file))


def test_a_failed_trial_loses_no_other_and_a_rerun_does_only_what_is_missing(monkeypatch):
    popen = subprocess.Popen

    def flaky(command, **options):
        doomed = "--grid=20 --seed=1" in " ".join(command)
        return popen([*command, "--steps=none"] if doomed else command, **options)

    Path("flappy").mkdir()  # trials must run the code beside the sweep, and not this
    Path("flappy/__init__.py").write_text("raise SystemExit('another copy')")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", flaky)
        status, out, err = call(f"{SWEEP} --grid grid=10,20")
    assert status and "1 of the trials failed" in err and "not 'none'" in out
    assert [(row["seeds"], bool(row["high"])) for row in results()] == [("2", True), ("1", False)]
    assert "| none " in (FOLDER / "results.md").read_text().splitlines()[3]
    assert "4 trials, 1 to run" in succeed(f"{SWEEP} --grid grid=10,2e1")

    models = [FOLDER / name / "best_model.h5" for name in results()[0]["trials"].split()]
    means = [evaluate("flappy", "--model", model)["summary"]["mean"] for model in models]
    assert float(results()[0]["mean"]) == pytest.approx(np.mean(means))
    assert all(float(row["low"]) >= 0 for row in results())
    assert {path.stem for path in FOLDER.glob("*.png")} == {"results", "curves", "training"}


@pytest.mark.parametrize(
    "line, cause",
    [
        (f"{SWEEP} --grid discount=0.5,2", "from 0 to 1"),
        (f"{SWEEP} --grid discount", "name=a,b"),
        (f"{SWEEP} --grid grid=,", "name=a,b"),
        (f"{SWEEP} --grid seed=1,2", "--seeds"),
        ("common/sweep.py docs", "flappy, snake, tetris"),
        ("common/sweep.py", "no game is named"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_trial(line, cause):
    assert cause in refusal(line)
    assert not os.listdir()


def test_values_of_every_kind_reach_main():
    grid = ("hidden=8 8,16", "death_reward=-1", "double=true,false")
    trials = plan("tetris", Options(grid, seeds=1), ["--agent", "ddqn"])
    seen = [(t.config.hidden, t.config.death_reward, t.config.double) for t in trials]
    assert seen == [(hidden, -1, double) for hidden in ((8, 8), (16,)) for double in (True, False)]


def test_a_trial_starts_from_a_model_given_by_a_relative_path():
    model = shutil.copy(DATA / "v1" / "flappy-qtable-classic" / "best_model.h5", "my table.h5")
    line = f"{SWEEP} --seeds 1 --episodes 1 --discount 0 --grid"
    succeed(line, f"init={model}")
    [trained] = FOLDER.glob("*/best_model.h5")
    with h5py.File(model) as before, h5py.File(trained) as after:
        known = before["q"][...] != 0
        assert (before["q"][...] == after["q"][...])[known].mean() > 0.5
    assert "0 to run" in succeed(line, f"init={model}")
    shutil.copy(trained, model)
    assert "1 to run" in succeed(line, f"init={model}")


def test_seeds_with_different_rows_are_aligned_by_step():
    steps, scores = align([np.array([[10, 1], [20, 2], [30, 3]]), np.array([[10, 0], [30, 8]])])
    assert steps.tolist() == [10, 20, 30] and scores.tolist() == [[1, 2, 3], [0, 4, 8]]


def running_trials(process):
    children = psutil.Process(process.pid).children(recursive=True)
    with contextlib.suppress(psutil.Error):
        return [child for child in children if "flappy.main" in child.cmdline()]
    return []


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("name, to_all", [("SIGINT", True), ("SIGTERM", False), ("SIGHUP", False)])
def test_a_stopped_sweep_starts_no_trial_and_leaves_none(name, to_all):
    sweep = start(f"{SWEEP} --episodes 1e9 --seeds 5 --workers 1", start_new_session=True)
    wait_until(lambda: running_trials(sweep))
    number = getattr(signal, name)
    (os.killpg if to_all else os.kill)(sweep.pid, number)
    output = finish(sweep, 128 + number)
    assert "5 trials left" in output and "failed" not in output
    with pytest.raises(ProcessLookupError):
        os.killpg(sweep.pid, 0)


@pytest.mark.skipif(os.name == "nt", reason="ends a worker with a POSIX signal")
def test_a_cluster_outlasts_a_lost_worker_and_stops_with_the_sweep(tmp_path):
    distributed = pytest.importorskip("distributed")
    with contextlib.ExitStack() as stack:

        def dask(role, words):
            folder = tmp_path / f"machine{len(os.listdir())}"  # none shares the sweep's folder
            folder.mkdir()
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *words.split()]
            command += [
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = subprocess.Popen(
                command, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port 0 --scheduler-file ../scheduler.json")
        wait_until(
            lambda: Path("scheduler.json").exists() and Path("scheduler.json").stat().st_size
        )
        address = json.loads(Path("scheduler.json").read_text())["address"]
        workers = [dask("worker", f"{address} --nthreads 1 --no-nanny") for _ in range(2)]
        sweep = start(f"{SWEEP} --grid grid=10,20 --scheduler {address}")
        with distributed.Client(address) as client:
            wait_until(lambda: sum(map(bool, client.processing().values())) == 2)
        os.killpg(workers[0].pid, signal.SIGKILL)
        assert finish(sweep).count("done:") == 4

        sweep = start(f"{SWEEP} --episodes 1e9 --scheduler {address}")
        wait_until(lambda: running_trials(workers[1]))
        sweep.terminate()
        finish(sweep, 128 + signal.SIGTERM)
        wait_until(lambda: not running_trials(workers[1]))
    assert len(list(Path("sweeps").rglob("best_model.h5"))) == 4
