"""The real windows, under Xvfb, with real key presses."""

import re
import subprocess
import time

import numpy as np
import pytest

from common.ui import panel
from common.ui.scores import BestScore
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
        desktop.press("space " * 5)  # the first of them only starts the game
        time.sleep(0.3)
        assert scores(desktop.quit()) == [2, 4]
    assert BestScore("tetris --height 20 --level 0 --randomizer bag").score == 4


def test_snake_by_hand_queues_quick_turns():
    def eats(seed):
        games = snake.new_games(1, seed, board="4x4")
        return games["food"][0] == 1 * 4 + 0

    seed = next(filter(eats, range(100)))  # the head starts at (2, 2) and the food is at (0, 1)
    with Desktop(f"snake/runinteractive.py --board 4x4 --speed 2 --seed {seed}") as desktop:
        desktop.press("Left Right w a")  # the reverse key is ignored
        wait_until(lambda: desktop.is_still(1.2))
        assert scores(desktop.quit()) == [1]


def has_banner(desktop):
    return (desktop.screen() == panel.ACCENT).all(2).sum() > 10_000


def test_flappy_by_hand_takes_the_mouse_and_space_plays_again():
    with Desktop("flappy/runinteractive.py") as desktop:  # with no sound device
        ready = desktop.screen()
        assert desktop.is_still()
        desktop.press("1", "click")
        wait_until(lambda: not np.array_equal(desktop.screen(), ready))
        wait_until(lambda: desktop.is_still(0.8))  # it has crashed
        desktop.press("space")
        wait_until(lambda: np.array_equal(desktop.screen(), ready))
        desktop.press("m")
        wait_until(lambda: not np.array_equal(desktop.screen(), ready))
        assert scores(desktop.quit()) == [0, 0]


def test_a_game_follows_its_windows_size_and_pauses_when_it_loses_the_focus():
    def xdotool(*words):
        return subprocess.check_output(["xdotool", *words], text=True)

    def width_of_banner():
        return (desktop.screen() == panel.ACCENT).all(2).sum(1).max()

    # This seed shows no O, which has the banner's colour.
    with Desktop("tetris/runinteractive.py --seed 1") as desktop:
        window = xdotool("getmouselocation").split("window:")[1].strip()
        assert width_of_banner() == panel.WIDTH
        xdotool("windowfocus", "--sync", window, "windowsize", window, "1000", "318")
        wait_until(lambda: width_of_banner() == panel.WIDTH // 2)
        xdotool("windowsize", window, "1000", "636")
        desktop.press("space")
        wait_until(lambda: width_of_banner() < panel.WIDTH and not has_banner(desktop))
        root = xdotool("search", "--maxdepth", "0", "--name", "").split()[0]
        xdotool("windowfocus", root)
        wait_until(lambda: has_banner(desktop))
        assert desktop.is_still(1.2)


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


def test_a_match_against_the_demos_agent_names_its_winner():
    with Desktop("tetris/runinteractive.py --versus --height 8 --seed 1") as desktop:
        desktop.press("space " * 7)
        time.sleep(1.5)
        output = desktop.quit()
    assert "Playing dqn" in output and "Rival wins" in output


def test_training_goes_on_when_its_window_is_closed():
    with Desktop(f"tetris/main.py --render --steps 4e5 {QUICK} --evaluations 40") as desktop:
        wait_until(lambda: not desktop.is_still())
        desktop.press("Escape")
        assert "Finished" in finish(desktop.process)
