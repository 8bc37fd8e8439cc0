"""Steps a second, here and in other projects. Each is the median of three turns, taken in turn."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import tomllib

from tests.scripts import QUICK, ROOT, finish, log_of, newest_run, start

LEARNERS = ["stable-baselines3", "sbx-rl"]
# These ask for pygame and an old JAX, which have no build for Python 3.14. They run without them.
GAMES = ["tetris-gymnasium", "flappy-bird-gymnasium"]
FOR_THEIR_GAMES = ["chex", "opencv-python"]
# The peers train on our games and inputs, so they need all our libraries but the learner's.
NEEDED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
FOR_OUR_GAMES = [name for name in NEEDED if not name.startswith(("keras", "tensor"))]
TURNS = 3

KEYS, PLACEMENT = "tetris.env:TetrisKeys-v0", "tetris.env:TetrisPlacement-v0"
FLAPPY = "flappy.env:Flappy-v0"
# The work, its target ratio, and the calls in stepping.py that time our side and the peer's.
STEPPING = [
    ("Tetris placements by dt10", None, ["controller"], None),
    ("Tetris keys, make_vec", 300, ["many", KEYS], ["their_keys"]),
    ("Flappy numbers, make_vec", 100, ["many", FLAPPY], ["their_flappy"]),
    ("Flappy frames, make_vec", 200, ["many", FLAPPY, True], ["their_flappy", True]),
    ("Tetris placements, one game", 2, ["one", PLACEMENT], ["their_placements"]),
    ("Tetris keys, one game", 2, ["one", KEYS], ["their_keys"]),
    ("Flappy numbers, one game", 2, ["one", FLAPPY], ["their_flappy"]),
    ("Flappy frames, one game", 2, ["one", FLAPPY, True], ["their_flappy", True]),
    ("Snake, one game", None, ["one", "snake.env:Snake-v0"], None),
    ("Snake, make_vec", None, ["many", "snake.env:Snake-v0"], None),
]
ONE_BOARD = "--first-board 10x10 --more-boards 10x10"
# The work, its target ratio, a game, an agent and steps for both sides, and the flags that take
# from our side what the peer lacks: a curriculum, or Double DQN.
TRAINING = [
    ("training Snake ppo", 4.5, "snake", "ppo", 5_000_000, "--more-boards 12x12"),
    ("training Snake ppo, SBX", 2, "snake", "ppo", 5_000_000, "--more-boards 12x12"),
    ("training Flappy pg", 2.5, "flappy", "pg", 400_000, "--drill 0"),
    ("training Tetris ppo", 2.5, "tetris", "ppo", 1_000_000, "--mishaps 0"),
    ("training Snake lstm", 2.5, "snake", "lstm", 300_000, "--no-double"),
    ("training Snake grid", 2.5, "snake", "grid", 50_000, "--no-double"),
    ("training Snake ppo-raw", 2.5, "snake", "ppo-raw", 1_500_000, ONE_BOARD),
    ("training Tetris ppo-raw", 2.5, "tetris", "ppo-raw", 600_000, "--ceiling 0"),
    ("training Tetris ddqn-raw", 2.5, "tetris", "ddqn-raw", 200_000, "--no-double --n-step 1"),
]


def install(folder):
    """The peers' Python, in an environment that is made on first use."""
    python = folder.absolute() / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    for names in (*LEARNERS, *FOR_OUR_GAMES, *FOR_THEIR_GAMES), ("--no-deps", *GAMES):
        subprocess.run([python, "-m", "pip", "install", "-q", *names], check=True)
    listed = subprocess.check_output([python, "-m", "pip", "list", "--format=json"])
    named = [f"{p['name'].replace('_', '-')} {p['version']}" for p in json.loads(listed)]
    peers = *GAMES, *LEARNERS, "torch", "jax"
    print("Peers:", ", ".join(name for name in named if name.split()[0] in peers))
    return python


def timed(python, module, function, *arguments):
    """Call a function that returns steps a second, in a process of its own."""
    code = f"from tests.benchmarks.{module} import {function}; print({function}(*{arguments}))"
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy", "PYTHONWARNINGS": "ignore"}
    if python != sys.executable:  # its numba may be another version, so keep the caches apart
        environment["NUMBA_CACHE_DIR"] = str(python.parents[1] / "numba")
    return float(
        subprocess.check_output([python, "-c", code], cwd=ROOT, env=environment).split()[-1]
    )


def our_training(game, agent, flags, steps):
    """Steps a second of `main.py`, from its own log, once it has warmed up."""
    from common.tables import read_columns

    with tempfile.TemporaryDirectory() as out:
        line = f"{game}/main.py --agent {agent} {flags} {QUICK} --evaluations 1 --steps {steps}"
        finish(start(line, "--out", out))
        log = read_columns(log_of(newest_run(game, out)) / "progress.csv", "step", "seconds")
    steps, seconds = log[-1] - log[log[:, 0] >= steps / 5][0]
    return steps / seconds


def print_row(work, target, ours, theirs):
    turns = [(ours(), theirs()) for _ in range(TURNS)]
    here, there = (statistics.median(side) for side in zip(*turns, strict=True))
    ratio = f"{there:10,.0f} {here / there:9,.1f}x {target:6,}x" if target else ""
    verdict = "  MISSED" if target and here < target * there else ""
    print(f"{work:30} {here:12,.0f} {ratio}{verdict}", flush=True)


def report(options):
    python = install(options.peers)
    print(f"{'work':30} {'here':>12} {'peer':>10} {'ratio':>10} {'target':>7}")
    for work, target, ours, theirs in STEPPING:
        if options.only in work:
            print_row(
                work,
                target,
                lambda call=ours: timed(sys.executable, "stepping", *call),
                lambda call=theirs: timed(python, "stepping", *call) if call else 0,
            )
    for work, target, game, agent, steps, flags in TRAINING:
        if options.only in work:
            print_row(
                work,
                target,
                lambda call=(game, agent, flags, steps): our_training(*call),
                lambda call=(game, agent, steps, "SBX" in work): timed(
                    python, "sb3", "training", *call
                ),
            )
