"""A function is a guest in the caller's process."""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pygame
import pytest

from common.network import side_by_side
from snake.demo import film
from snake.evaluate import evaluate
from tests.scripts import ROOT, TINY_DQN, newest_run, train, weights

PROGRAM = """
import os, random, sys
import numpy as np, pygame, scipy.special, matplotlib.figure
if sys.argv[1] == "first":
    import keras
    keras.config.set_dtype_policy("mixed_float16")

def state():
    return str([random.getstate(), np.random.get_state(), sorted(os.environ.items())])

before = state()
from tetris.agents import load
from tetris.main import train
load("ppo")
sizes = dict(games=4, warm_up=16, batch_size=8, memory=100, updates=2, steps=400)
train(evaluations=2, eval_games=2, eval_steps=20, gifs=1, **sizes)
assert state() == before

import keras, tensorflow as tf
assert tf.random.normal([1]) != tf.random.normal([1])
theirs = {"first": "mixed_float16", "last": "float32"}[sys.argv[1]]
assert keras.config.dtype_policy().name == theirs
"""


@pytest.mark.parametrize("when_it_imports_keras", ["first", "last"])
def test_generators_environment_and_keras_settings_stay_the_callers(when_it_imports_keras):
    ours = ("TF_", "NPROC", "KERAS", "PYGAME", "TPU_", "TF2_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
    command = [sys.executable, "-c", PROGRAM, when_it_imports_keras]
    subprocess.run(command, env=environment | {"PYTHONPATH": str(ROOT)}, check=True)
    theirs = weights(newest_run("tetris") / "final_model.h5")
    assert np.array_equal(theirs, weights(train("tetris", TINY_DQN, "script") / "final_model.h5"))


def test_a_film_closes_its_window_and_gives_back_the_callers(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.quit()
    short = film("random", episodes=1, speed=64)
    short.play()
    assert not pygame.display.get_init()
    pygame.display.set_mode((50, 40))
    short.play()
    assert pygame.display.get_surface().get_size() == (50, 40)
    pygame.display.quit()


def test_functions_in_two_threads_keep_their_seeds():
    def episodes(_=None):
        return evaluate(lambda *_: random.randrange(4), board="30x30", episodes=200).episodes

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(episodes, range(2))) == [episodes()] * 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_work_side_by_side():
    import signal

    side_by_side(int, int)
    if not (child := os.fork()):
        signal.alarm(30)
        os._exit(sum(side_by_side(lambda: 1, lambda: 2)))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
