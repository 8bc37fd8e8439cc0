"""A run that is stopped, killed or out of space resumes to the same model as an unbroken run.

pytest tests/test_resuming.py --thorough -n 2    # twenty kills of every agent
"""

import csv
import itertools
import os
import random
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from common import checkpoint
from common import run as run_module
from tests.scripts import (
    DATA,
    QUICK,
    TINY_DQN,
    TINY_PPO,
    assert_same_run,
    call,
    evaluate,
    finish,
    fork,
    log_of,
    newest_run,
    start,
    succeed,
    train,
    wait_until,
    weights,
)

# One agent for each training loop, and then the rest.
KINDS = {
    "tetris-dqn": TINY_DQN,
    "tetris-survival": "--games 4 --batch-size 8 --height 6 --steps 400",
    "tetris-ddqn": TINY_DQN,
    "tetris-ppo": TINY_PPO,
    "snake-ppo": f"{TINY_PPO} --board 4x4 --more-boards 6x6 --drill 0.5 --drill-after 0",
    "snake-grid": f"{TINY_DQN} --board 5x4 --batch-norm",
    "flappy-pg": f"{TINY_PPO} --steps 4000",
    "flappy-pg-classic": "--games 2 --episodes 40 --hidden 8",
    "flappy-qtable": "--grid 4 --gap 230 --search-after 2e4 --steps 3e5",
}
OTHERS = {
    "tetris-dqn-classic": "--episodes 20 --warm-up 16 --games-per-row 3",
    "tetris-ddqn-classic": f"{TINY_DQN} --filters 4 4 4",
    "tetris-ddqn-plain": f"{TINY_DQN} --n-step 2",
    "tetris-ppo-plain": TINY_PPO,
    "snake-ppo-plain": f"{TINY_PPO} --first-board 4x4",
    "tetris-ppo-raw": f"{TINY_PPO} --more-heights 8",
    "tetris-ddqn-raw": f"{TINY_DQN} --n-step 2",
    "snake-ppo-raw": TINY_PPO,
    "snake-lstm": TINY_DQN,
    "snake-rnn": TINY_DQN,
    "snake-rescnn": f"{TINY_DQN} --steps 200",
    "snake-lstm-classic": "--steps 100 --max-steps 10",
    "snake-rnn-classic": "--steps 100 --board 6x6",
    "snake-rescnn-classic": "--steps 60 --max-steps 10",
    "flappy-qtable-classic": "--episodes 50 --epsilon 0.1 --memory 1000",
}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")


@pytest.fixture(params=KINDS | OTHERS)
def agent(request):
    """A game, and the flags of a tiny run."""
    if request.param in OTHERS and not request.config.option.thorough:
        pytest.skip("needs --thorough")
    game, _, name = request.param.partition("-")
    return game, f"--agent {name} {(KINDS | OTHERS)[request.param]}"


def launch(game, flags, steps, fault, *arguments):
    """Start or resume a run that saves at every chance, and meets a fault after so many steps."""
    going, passes = run_module.Run.going, itertools.count()

    def going_wrong(run):
        result = going(run)
        if run.steps >= steps and not next(passes):
            fault(*arguments)
        return result

    run_module.Run.going, run_module.CHECKPOINT_SECONDS = going_wrong, 0
    runs = list(Path().glob("models/*/*"))
    line = f"--resume {runs[0]}" if runs else f"{QUICK} {flags}"
    status, out, err = call(f"{game}/main.py {line}")
    Path("output").write_text(out + err)
    sys.exit(status)


def suffer(*arguments):
    process = fork(launch, *arguments)
    process.join()
    return process.exitcode


def kill_in(seconds):
    os.system(f"(sleep {seconds:.4f}; kill -9 {os.getpid()}) &")


def kill_in_save(number):
    """Die with a file half written."""
    saves = itertools.count()

    def sync(file):
        if next(saves) == number:
            os.ftruncate(file, os.fstat(file).st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    os.fsync = sync


def kill_unsaved(rows):
    """Die with rows in the log that came after the last checkpoint."""
    write, written = run_module.Log.add, itertools.count()

    def writing(*arguments):
        write(*arguments)
        arguments[0].flush()
        if next(written) == rows:
            os.kill(os.getpid(), signal.SIGKILL)

    run_module.Log.add, run_module.CHECKPOINT_SECONDS = writing, 1e9


def fill_disk(size, saving):
    """From now on, the system refuses to write a file past this size."""
    import resource

    run_module.CHECKPOINT_SECONDS = 0 if saving else 1e9
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@posix_only
def test_kills_and_a_full_disk_lose_nothing(agent, request):
    game, flags = agent
    whole = train(game, flags, out="whole")
    rng, thorough = random.Random(flags), request.config.option.thorough
    for saving in (True, False)[not thorough :]:  # it fills under a checkpoint, then under a model
        assert suffer(game, flags, 0, fill_disk, rng.randrange(3000, 6000), saving) == 1
        output = Path("output").read_text()
        assert "cannot write" in output and f"--resume {newest_run(game)}" in output
    kills, wanted = 0, 20 if thorough else 2
    length = checkpoint.read_header(whole, game)["steps"]
    while kills < wanted:
        fault = [
            (kill_unsaved, rng.randrange(2)),
            (kill_in_save, rng.randrange(3)),
            (kill_in, rng.uniform(0, 0.02)),
            (kill_in, rng.uniform(0, 0.02)),
        ][kills % 4]
        status = suffer(game, flags, length * rng.uniform(0, 0.8) * (kills + 1) / wanted, *fault)
        if status == 0:  # the run ended first, so start another
            assert_same_run(whole, newest_run(game))
            shutil.rmtree("models")
        else:
            assert status == -signal.SIGKILL
            kills += 1
    succeed(f"{game}/main.py --resume", newest_run(game))
    assert_same_run(whole, newest_run(game))
    assert not list(newest_run(game).glob(".*.tmp*"))


@posix_only
def test_ctrl_c_sigterm_and_kill_9_at_a_terminal():
    flags = "--steps 8e5 --seed 3"
    arguments = f"{QUICK} {flags}"
    seen = 0
    for number in (signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        process = start(f"tetris/main.py {arguments}")

        def lines():
            return sum(path.read_text().count("\n") for path in Path().glob("log/*/*/progress.csv"))

        wait_until(lambda seen=seen: lines() > seen + 5)
        process.send_signal(number)
        output = finish(process, -number if number == signal.SIGKILL else 128 + number)
        run, seen = newest_run("tetris"), lines()
        arguments = f"--resume {run}"
        assert (arguments in output) == (number != signal.SIGKILL)
        assert (run / "best_model.h5").exists()
    succeed(f"tetris/main.py {arguments}")
    assert_same_run(run, train("tetris", flags, out="whole"))


@pytest.mark.parametrize(
    "saved", sorted(DATA.glob("v*/*")), ids=lambda path: "-".join(path.parts[-2:])
)
def test_files_from_each_released_format_open_whole(saved):
    """Never make these files again: a change that cannot read them needs a migration."""
    game, _, agent = saved.name.partition("-")
    run = shutil.copytree(saved, Path("models", game, agent))
    if (saved / "log").exists():
        shutil.copytree(saved / "log", log_of(run))
    played = evaluate(game, "--episodes 2 --max-steps 20 --model", run / "best_model.h5")
    assert played["agent"] == agent and all(each["steps"] for each in played["episodes"])

    succeed(f"{game}/main.py --resume", run)  # the run is over, so this only opens and saves it
    with np.load(saved / checkpoint.FILE) as old, np.load(run / checkpoint.FILE) as new:
        before, after = dict(old), dict(new)
    assert np.array_equal(weights(saved / "best_model.h5"), weights(run / "best_model.h5"))
    if "learner.0" in before:  # version 1 kept these three as one, behind the loss
        learner = [before.pop(name) for name in list(before) if name.startswith("learner.")][1:]
        parts = [after[n] for n in after if n.split(".")[0] in ("model", "target", "optimizer")]
        assert {array.tobytes() for array in learner} <= {array.tobytes() for array in parts}
        assert np.array_equal(learner[0], after["model.0"])
    if saved.match("v1/tetris-dqn"):  # and a column of dummy actions
        assert not before.pop("memory.2").any()
        before |= {f"memory.{i - 1}": before.pop(f"memory.{i}") for i in (3, 4, 5)}
    for name in set(before) - {"header"}:
        for field in before[name].dtype.names or [...]:
            assert np.array_equal(before[name][field], after[name][field]), name
    config = checkpoint.read_header(run, game)["config"]
    assert config.items() >= checkpoint.read_header(saved, game)["config"].items()
    assert saved.match("v2/*") or config.get("top_out", "overflow") == "overflow"

    steps = 2 * checkpoint.read_header(run, game)["steps"]
    assert "Finished" in succeed(f"{game}/main.py --steps {steps} --episodes 0 --resume", run)
    assert checkpoint.read_header(run, game)["steps"] >= steps
    for path in saved.glob("log/*.csv"):  # the old rows stay, and may have gained columns
        old = list(csv.DictReader(path.read_text().splitlines()))
        new = list(csv.DictReader((log_of(run) / path.name).read_text().splitlines()))
        assert len(new) > len(old) and all(
            a.items() <= b.items() for a, b in zip(old, new, strict=False)
        )
    assert not list(log_of(run).glob("*edited*"))
