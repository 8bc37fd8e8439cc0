"""Seconds and added megabytes of each job at one size, and at ten times it or else the limit."""

import contextlib
import importlib
import json
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from common import run as run_module
from common.modelfile import PRETRAINED
from common.settings import trainable
from tests.scripts import GAMES, QUICK, fork, newest_run, succeed

# About half a second of training, once it has started.
STEPS = {
    "tetris": {"dqn": 40_000, "dqn-classic": 4_000, "ddqn": 12_000, "ddqn-classic": 32},
    "snake": {"ppo": 131_072, "grid": 2_000, "lstm": 10_000, "rnn": 10_000, "rescnn": 2_000},
    "flappy": {"pg": 12_288, "pg-classic": 5_000, "qtable": 10**6, "qtable-classic": 10**7},
}
STEPS["tetris"] |= {"ppo": 32_768, "survival": 4_000, "ppo-plain": 32_768, "ddqn-plain": 24_000}
STEPS["tetris"] |= {"ppo-raw": 32_768, "ddqn-raw": 24_000}
STEPS["snake"] |= {
    "lstm-classic": 300,
    "rnn-classic": 300,
    "rescnn-classic": 60,
    "ppo-plain": 262_144,
    "ppo-raw": 65_536,
}
# The usual board and one with ten times the cells, or Tetris's tallest.
BOARDS = {"tetris": ("--height", 20, 40, 2), "snake": ("--board", "12x12", "38x38", 10)}
LONGER = ("training steps", "resuming", "steps evaluated", "GIF seconds")
SLACK = 100  # megabytes, for a replay memory that is still filling


def job(line):
    """Time a command that has TensorFlow loaded. Training is timed from its first iteration."""
    going, times = run_module.Run.going, []

    def timed(run):
        times.append(time.perf_counter())
        return going(run)

    run_module.Run.going = timed
    loaded = psutil.Process().memory_info().rss
    started = time.perf_counter()
    output = succeed(line)
    seconds = time.perf_counter() - started
    if len(times) > 3:
        seconds = times[-1] - times[0]
    elif "--json" in line:
        seconds = json.loads(output)["seconds"]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024 - loaded / 2**20
    Path("result").write_text(json.dumps([seconds, megabytes]))


def measure(line):
    process = fork(job, line)
    process.join()
    assert process.exitcode == 0, line
    return json.loads(Path("result").read_text())


def compare(name, small, large, work=10):
    """Print two measurements, and mark them if the cost grew more than it may.

    Time may grow with the work. So may memory, unless the job is only longer.
    """
    (seconds, megabytes), (more_seconds, more_megabytes) = small, large
    longer = any(kind in name for kind in LONGER)
    allowed = megabytes + SLACK if longer else work * megabytes
    verdict = "  TIME GROWS" * (more_seconds > 1.3 * work * seconds)
    verdict += "  MEMORY GROWS" * (more_megabytes > allowed)
    cells = (f"{a:7.{d}f} {b:7.{d}f}" for a, b, d in zip(small, large, (2, 0), strict=True))
    print(f"{name:45} {work:4.0f}x {' '.join(cells)}{verdict}", flush=True)


def one_agent(game, agent, preset):
    def row(what, *measurements):
        compare(f"{game} {agent}: {what}", *measurements)

    def trained(flags):
        return measure(f"{game}/main.py --agent {agent} {QUICK} --episodes 0 {warm} {flags}")

    def resumed():
        return measure(f"{game}/main.py --resume {newest_run(game)}")

    steps = STEPS[game][agent]
    warm = "--warm-up 16" if hasattr(preset, "warm_up") else ""
    usual, usual_resume = trained(f"--steps {steps}"), resumed()
    row("training steps", usual, trained(f"--steps {10 * steps}"))
    row("resuming after them", usual_resume, resumed())
    shipped = PRETRAINED / f"{game}-{agent}.h5"
    model = f"--agent {agent}" if shipped.exists() else f"--model {newest_run(game)}/best_model.h5"
    if hasattr(preset, "games"):
        games = min(10 * preset.games, 4096, 2**17 // getattr(preset, "rollout", 1))
        work = games / preset.games
        row("games at once", usual, trained(f"--games {games} --steps {steps * work:.0f}"), work)
    if game in BOARDS:
        flag, small, large, work = BOARDS[game]
        usual = usual if getattr(preset, flag[2:]) == small else None
        usual = usual or trained(f"{flag} {small} --steps {steps}")
        row("board cells", usual, trained(f"{flag} {large} --steps {steps}"), work)

    def evaluated(games, cap):
        return measure(f"{game}/evaluate.py {model} --json --episodes {games} --max-steps {cap}")

    usual = evaluated(20, 100)
    row("games evaluated", usual, evaluated(200, 100))
    row("steps evaluated", usual, evaluated(20, 1000))
    gifs = (f"{game}/demo.py {model} --gif a.gif --gif-seconds {length}" for length in (1, 10))
    row("GIF seconds", *map(measure, gifs))


def plotted(rows):
    table = np.column_stack([np.arange(rows), np.random.default_rng(0).exponential(50, rows)])
    np.savetxt("log.csv", table, "%d", ",", header="step,score", comments="")
    return measure("common/plot.py log.csv --window 50 --log")


def report(options):
    print(f"{'job':45} {'work':>5} {'seconds':>15} {'megabytes':>15}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for game in GAMES:
            for agent, preset in trainable(
                importlib.import_module(f"{game}.agents").CATALOG
            ).items():
                if options.only in f"{game} {agent}:":
                    one_agent(game, agent, preset)
        if options.only in "plot: CSV rows":
            compare("plot: CSV rows", plotted(100_000), plotted(1_000_000))
