"""With --debug everything is plain Python, and plays the same games."""

import json
import os
import subprocess
import sys

import pytest

from tests.scripts import ROOT, evaluate, finish, start

PLAYERS = {
    "tetris": "dqn survival ppo ppo-raw ddqn dt10",
    "snake": "ppo ppo-plain ppo-raw grid lstm lanes",
    "flappy": "qtable pg",
}
FLAGS = "--episodes 1 --max-steps 40"
PROGRAM = f"""
import json, threading, warnings
from tests.scripts import TINY_DQN, TINY_PPO, evaluate, train
from common import ppo
warnings.simplefilter("error", RuntimeWarning)
players = [(game, name) for game, names in {PLAYERS}.items() for name in names.split()]
results = [evaluate(game, f"--agent {{n}} {FLAGS} --debug")["episodes"] for game, n in players]

losses, clipped_loss = [], ppo.clipped_loss
def noting(*arguments):
    losses.append((clipped_loss(*arguments).numpy(), threading.current_thread().name))
    return clipped_loss(*arguments)
ppo.clipped_loss = noting
train("snake", f"{{TINY_PPO}} --steps 300 --debug")
assert {{thread for _, thread in losses}} == {{"MainThread"}}
train("tetris", f"{{TINY_DQN}} --steps 40 --debug")
train("tetris", f"--agent ddqn {{TINY_DQN}} --steps 40 --debug")
train("flappy", "--agent qtable-classic --episodes 5 --memory 100 --debug")
print(json.dumps(results))
"""


def test_each_kind_of_agent_plays_and_trains_uncompiled():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT)}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment)
    assert json.loads(output) == [
        evaluate(game, f"--agent {name} {FLAGS}")["episodes"]
        for game, names in PLAYERS.items()
        for name in names.split()
    ]


@pytest.mark.parametrize("script", ["evaluate.py --episodes 1", "demo.py --ansi --episodes 1"])
def test_a_breakpoint_in_the_rules_stops_in_the_first_real_game(script):
    from tests.test_edits import copy_project, edit

    copy = copy_project("flappy")
    edit(
        copy / "flappy/game.py", "    game.steps += 1\n", "    breakpoint()\n    game.steps += 1\n"
    )
    name, *flags = f"{script} --agent qtable-classic --max-steps 1 --debug".split()
    process = start("", copy / "flappy" / name, *flags, stdin=subprocess.PIPE)
    process.stdin.write("p ('the bird is at', int(game.y))\ncontinue\ncontinue\n")
    assert "('the bird is at', 244)" in finish(process)
