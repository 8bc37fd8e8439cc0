"""Stepping through a demo, and the window of --render."""

import random

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from common.ui import monitor, viewer
from common.ui.gif import write_gif
from common.ui.playback import Projector
from tests.scripts import TINY_DQN, assert_same_run, train
from tetris import watch
from tetris.agents import load
from tetris.demo import film


@given(st.lists(st.sampled_from([-1, 1]), max_size=12), st.sampled_from([1, 4, -2]))
def test_stepping_reaches_any_move_and_stops_at_the_ends(presses, start):
    moves = {}
    for scene in film("random", height=6, game=2).scenes():
        moves.setdefault(scene.moment[1], scene.text())
    tape = viewer.Tape(film("random", height=6, game=2, start=start).scenes)
    step = Projector(tape).scene.moment[1]
    for press in presses:
        scene = Projector(tape.wind(press)).scene
        step = min(max(step + press, 0), max(moves))
        assert (scene.moment, scene.text()) == ((2, step), moves[step])


def test_a_stopped_gif_is_whole(tmp_path):
    stopped = iter([False, False, True]).__next__
    write_gif(tmp_path / "a.gif", "a", watch.scenes(load("dt10").player, 0), 600, stopped=stopped)
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 3


@pytest.fixture
def window(monkeypatch):
    """A monitor that draws whenever it is asked."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    for name in ("SHORTEST_WAIT", "LONGEST_WAIT", "POLICY_SECONDS"):
        monkeypatch.setattr(monitor, name, 0)
    window = monitor.Monitor("tetris", watch.scenes)
    yield window
    window.close()


def test_the_monitor_opens_at_once_and_draws_from_no_shared_generator(window):
    def screen():
        return pygame.surfarray.array3d(pygame.display.get_surface())

    player, empty = load("random").player, screen()
    before = random.getstate(), np.random.get_state()
    window.show(lambda: player, {"step": 1}, [])
    games = screen()
    window.show(lambda: player, {"step": 1}, [(0, 1.0), (5, np.nan), (9, 4.0)])
    assert (empty[:, :300] != games[:, :300]).any() and (games[:, 400:] != screen()[:, 400:]).any()
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


@pytest.mark.parametrize("closed", [False, True])
def test_a_monitor_that_fails_or_is_closed_goes_quietly(window, closed, capsys):
    player, asked = load("random").player, []
    if closed:
        pygame.event.post(pygame.event.Event(pygame.QUIT))
    for _ in range(3):
        window.show(lambda: asked.append(1) or (player if closed else None), {}, [])
    assert len(asked) == 1 and not pygame.display.get_init()
    assert ("training goes on" in capsys.readouterr().err) != closed


def test_watching_a_run_does_not_change_it(window):
    assert_same_run(train("tetris", TINY_DQN), train("tetris", f"{TINY_DQN} --render"))
