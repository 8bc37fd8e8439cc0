"""Stepping through a demo, and the window of --render."""

import itertools
import os
import random
from dataclasses import replace
from unittest import mock

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from common import UserError
from common.ui import monitor
from common.ui.scenes import Gif, endless
from common.ui.screens import Viewer
from tests.scripts import QUICK, TINY_DQN, assert_same_run, call, train
from tetris import demo, watch
from tetris.agents import load


@given(st.lists(st.sampled_from([-1, 1]), max_size=12), st.sampled_from([1, 4, -2]))
def test_stepping_reaches_any_move_and_stops_at_the_ends(presses, start):
    agent, moves, shown = load("random", height=6), {}, []
    for scenes in itertools.takewhile(
        lambda move: move[0].moment[0] == 2, endless(agent.player, watch.scenes, 0, 2)
    ):
        moves[scenes[0].moment[1]] = scenes[0].text()
    keys = [pygame.K_RIGHT if press > 0 else pygame.K_LEFT for press in presses]

    def pressed(viewer):
        shown.append(viewer._past[-1])
        viewer.open = bool(keys)
        return [keys.pop(0)] if keys else []

    with (
        mock.patch.dict(os.environ, SDL_VIDEODRIVER="dummy"),
        mock.patch.multiple(Viewer, pressed=pressed, draw=lambda *_: None, tick=lambda _: 0),
    ):
        demo.film(agent, game=2, start=start).play()
    step = start % max(moves)
    for press, scene in zip([0, *presses], shown, strict=True):
        step = min(max(step + press, 0), max(moves))
        assert (scene.moment, scene.text()) == ((2, step), moves[step])


def test_a_gif_that_is_cut_short_is_whole_and_one_that_fails_is_not_written(tmp_path):
    [scene, *_] = next(endless(load("dt10").player, watch.scenes, 0))
    with Gif(tmp_path / "a.gif", "a", 600) as gif:
        gif.show([replace(scene, seconds=0.1)])
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 3
    with pytest.raises(UserError), Gif(tmp_path / "b.gif", "b", 600):
        raise UserError
    assert os.listdir() == ["a.gif"]


@pytest.fixture
def frames(monkeypatch):
    """What the window of --render shows, which here draws whenever it may."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(monitor.Monitor, "is_due", lambda self: bool(self._window))
    shown = []
    monkeypatch.setattr(
        pygame.display,
        "flip",
        lambda: shown.append(pygame.surfarray.array3d(pygame.display.get_surface())),
    )
    return shown


@pytest.mark.parametrize("closed", [False, True])
def test_a_monitor_that_fails_or_is_closed_goes_quietly(frames, closed, monkeypatch):
    if closed:
        monkeypatch.setattr(pygame.event, "get", lambda: [pygame.event.Event(pygame.QUIT)])
    else:
        monkeypatch.setattr(monitor, "_tile", None)
    status, out, err = call(f"tetris/main.py {QUICK} {TINY_DQN} --render")
    assert not status and "Finished" in out and not pygame.display.get_init()
    assert len(frames) == closed and ("training goes on" in err) != closed


def test_watching_a_run_shows_games_and_a_growing_curve_and_changes_nothing(frames):
    flags, before = f"{TINY_DQN} --steps 80", (random.getstate(), np.random.get_state())
    assert_same_run(train("tetris", flags), train("tetris", f"{flags} --render"))
    first, last = frames[0][:800], frames[-1][:800]
    assert (first[:, :300] != last[:, :300]).any() and (first[:, 400:] != last[:, 400:]).any()
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)
