"""The real windows, under Xvfb, with real key presses."""

import re
import time

import numpy as np
import pytest

from snake import game as snake
from tests.scripts import QUICK, Desktop, finish, wait_until
from tetris import game as tetris
from tetris import render

pytestmark = pytest.mark.usefixtures("display")


def scores(output):
    return [int(score) for score in re.findall(r"Score (\d+)", output)]


def piece_edges(desktop, piece):
    """The leftmost and rightmost screen column in a piece's colour, within the well."""
    screen = desktop.screen()
    left = np.flatnonzero(screen.any(axis=(0, 2)))[0]
    columns = np.flatnonzero((screen[:, : left + 320] == render.COLOURS[piece]).all(2).any(0))
    return (columns[[0, -1]] - left - 18) // 30


def test_tetris_by_hand():
    game = tetris.new_games(1, 5)[0]
    piece, x = game["piece"], game["x"]
    with Desktop("tetris/runinteractive.py --seed 5") as desktop:
        desktop.press("Left a Right")
        wait_until(lambda: piece_edges(desktop, piece)[0] == x - 1)
        desktop.press("d", "keydown")  # a held key repeats
        wait_until(lambda: piece_edges(desktop, piece)[1] == 9)
        desktop.press("d", "keyup")
        desktop.press("p space")  # a pause takes no moves, and stops gravity
        wait_until(lambda: desktop.is_still(1.2))
        desktop.press("p Up z c space space r")
        time.sleep(0.3)
        desktop.press("space " * 30)
        wait_until(lambda: desktop.is_still(1.2))
        first, second = scores(desktop.quit())
    games = tetris.new_games(1, 5)
    for _ in range(30):
        tetris.press(games[0], tetris.HARD_DROP)
    assert (first, second) == (2, games["score"][0])


def test_snake_by_hand_queues_quick_turns():
    def eats(seed):
        games = snake.new_games(1, seed, board="4x4")
        return games["food"][0] == 1 * 4 + 0

    seed = next(filter(eats, range(100)))  # the head starts at (2, 2) and the food is at (0, 1)
    with Desktop(f"snake/runinteractive.py --board 4x4 --speed 2 --seed {seed}") as desktop:
        desktop.press("Left Right w a")  # the reverse key is ignored
        wait_until(lambda: desktop.is_still(1.2))
        assert scores(desktop.quit()) == [1]


def test_flappy_by_hand_waits_for_a_flap_and_is_silent_with_no_sound_device():
    with Desktop("flappy/runinteractive.py") as desktop:
        ready = desktop.screen()
        assert desktop.is_still()
        desktop.press("space")
        wait_until(lambda: not np.array_equal(desktop.screen(), ready))
        wait_until(desktop.is_still)  # it has crashed
        crashed = desktop.screen()
        desktop.press("m")
        wait_until(lambda: not np.array_equal(desktop.screen(), crashed))
        assert scores(desktop.quit()) == [0]


@pytest.mark.parametrize("game", ["tetris", "snake", "flappy"])
def test_the_demo_window_with_tensorflow_loaded(game):
    with Desktop(f"{game}/demo.py --speed 0.5") as desktop:
        assert not desktop.is_still()
        desktop.press("space")
        wait_until(desktop.is_still)
        for key in ("v", "Up"):  # the overlay, and the speed in the panel
            before = desktop.screen()
            desktop.press(key)
            wait_until(lambda before=before: not np.array_equal(desktop.screen(), before))
        assert "Playing" in desktop.quit()


def test_versus_shows_an_agent_that_plays_on_its_own():
    with Desktop("tetris/runinteractive.py --versus --seed 1") as desktop:
        before = desktop.screen()[:, 800:]
        assert before.any(axis=(0, 2)).sum() > 500
        wait_until(lambda: not np.array_equal(desktop.screen()[:, 800:], before))
        assert "Playing dqn" in desktop.quit()


def test_training_goes_on_when_its_window_is_closed():
    with Desktop(f"tetris/main.py --render --steps 4e5 {QUICK} --evaluations 40") as desktop:
        wait_until(lambda: not desktop.is_still())
        desktop.press("Escape")
        assert "Finished" in finish(desktop.process)
