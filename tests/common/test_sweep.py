import contextlib
import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.scripts import evaluate, finish, refusal, start, succeed, wait_until

SWEEP = (
    "common/sweep/__main__.py flappy --agent qtable-classic --episodes 1500 "
    "--games-per-row 100 --memory 1e4 --evaluations 1 --eval-steps 500 --test-games 20 --seeds 2"
)


def results():
    with open("sweeps/flappy-qtable-classic/results.csv") as file:
        return list(csv.DictReader(file))


def test_a_failed_trial_loses_no_other_and_a_rerun_does_only_what_is_missing(monkeypatch):
    run = subprocess.run

    def flaky(command, **options):
        doomed = "--grid 20 --seed 1" in " ".join(command)
        return run([*command, "--no-such-flag"] if doomed else command, **options)

    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", flaky)
        assert "1 trials failed" in refusal(f"{SWEEP} --grid grid=10,20")
    assert [row["seeds"] for row in results()] == ["2", "1"]
    assert "4 trials, 1 to run" in succeed(f"{SWEEP} --grid grid=10,2e1")

    folder = Path("sweeps/flappy-qtable-classic")
    models = [folder / name / "best_model.h5" for name in results()[0]["trials"].split()]
    means = [evaluate("flappy", "--model", model)["summary"]["mean"] for model in models]
    assert float(results()[0]["mean"]) == pytest.approx(np.mean(means))
    assert (folder / "results.png").exists()


@pytest.mark.parametrize(
    "flags, cause", [("--grid discount=0.5,2", "from 0 to 1"), ("--grid discount", "name=a,b")]
)
def test_a_bad_grid_is_refused_before_any_trial(flags, cause):
    assert cause in refusal(f"{SWEEP} {flags}")
    assert not os.listdir()


@pytest.mark.skipif(os.name == "nt", reason="ends a worker with a POSIX signal")
def test_a_cluster_finishes_the_sweep_when_a_worker_is_lost(tmp_path):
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
    assert len(list(Path("sweeps").rglob("best_model.h5"))) == 4
