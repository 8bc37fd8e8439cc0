import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flappy import game as rules
from flappy import render
from flappy.agents import pg

seeds = st.integers(0, 2**32)


def play(games, *actions):
    for action in actions:
        rules.step(games, np.full(len(games), action))


def hover(games, frames):
    """Step, with the bird put in the middle of the gap each time."""
    for _ in range(frames):
        games["y"], games["velocity"] = rules.numbers(games)[:, 3] + 30, -1
        play(games, 0)


def test_flight():
    games = rules.new_games(1, 0)
    play(games, 0, 0, 1, 0)
    assert (games["y"], games["velocity"], games["tilt"]) == (244 - 8 - 7 - 9 - 8, -8, 17)
    play(games, *[0] * 20)
    assert games["velocity"] == 10 and games["pipe_x"][0, 0] == 488 - 4 * 24


@pytest.mark.parametrize("y, velocity", [(-47, -9), (-48, 1)])
def test_no_flap_far_above_the_screen(y, velocity):
    games = rules.new_games(1, 0)
    games["y"], games["velocity"] = y, 0
    play(games, 1)
    assert games["velocity"] == velocity


@pytest.mark.parametrize("y, dies", [(379, False), (380, True)])
def test_the_ground(y, dies):
    games = rules.new_games(1, 0)
    games["y"], games["velocity"] = y, -1
    play(games, 0)
    assert games["over"] == dies


def test_nobody_flies_over():
    games = rules.new_games(1, 0)
    play(games, *[1] * 200)
    assert (games["over"], games["hit_upper"], games["score"]) == (True, True, 0)


def test_hits_are_exactly_the_overlaps_of_the_two_shapes():
    spans = "12-23 8-25 6-27 2-29 0-29 0-29 0-31 0-33 0-31 0-31 2-29 10-19"  # two rows each
    bird = np.zeros((24, 34), bool)
    for pair, span in enumerate(spans.split()):
        first, last = map(int, span.split("-"))
        bird[2 * pair : 2 * pair + 2, first : last + 1] = True
    places = [(x, y) for x in range(6, 96) for y in range(90, 290)]
    games = rules.new_games(len(places), 0)
    games["pipe_x"][:, 0], games["y"] = np.transpose(places) + [[4], [0]]
    games["gap_top"][:, 0], games["velocity"] = 150, -1
    play(games, 0)
    pipe = np.zeros((400, 252), bool)  # its left edge is column 100
    pipe[:, 102:150] = pipe[126:274, 100:152] = True
    pipe[150:250] = False
    expected = [(pipe[y : y + 24, 157 - x : 191 - x] & bird).any() for x, y in places]
    assert games["over"].tolist() == expected


def test_a_point_comes_at_frame_110_and_then_every_37_on_average():
    games = rules.new_games(1, 0)
    hover(games, 109)
    assert games["score"] == 0
    hover(games, 1)
    assert games["score"] == 1
    hover(games, 3701)
    assert (games["score"], games["over"]) == (101, False)


@pytest.mark.parametrize("gap, lowest", [(100, 221), (150, 171)])
def test_gap_tops_cover_their_range(gap, lowest):
    tops = rules.new_games(3000, 0, gap=gap)["gap_top"][:, :2]
    assert set(tops.ravel()) == set(range(80, lowest + 1))


@given(seeds)
def test_a_batch_equals_its_games_played_singly(seed):
    batch = rules.new_games(4, seed)
    hover(batch, 200)
    for first, game in enumerate(batch):
        single = rules.new_games(1, seed, first)
        hover(single, 200)
        assert single[0] == game


@pytest.mark.parametrize("scenery, random_colours", [(False, False), (True, True)])
def test_agents_frames_are_what_the_window_shows(scenery, random_colours):
    config = pg.Config(scenery=scenery, random_colours=random_colours)
    games = rules.new_games(8, 0)
    hover(games, 111)
    play(games, 1, 0, 0)
    small, averaged = (
        config.camera(camera).shoot(games)[..., 0] for camera in (render.SMALL, pg.CAMERA)
    )
    for i, game in enumerate(games):
        window = pygame.surfarray.array3d(render.draw(game, config.camera(render.WINDOW)))
        grey = window.swapaxes(0, 1)[:400] @ [0.299, 0.587, 0.114]
        assert np.abs(grey[::4, ::4] - small[i]).max() < 2.5
        blocks = grey[:, 44:260].reshape(100, 4, 18, 12).mean((1, 3))
        error = np.abs(blocks - averaged[i])  # blocks in which two sprites meet are a little off
        assert error.mean() < 1 and np.quantile(error, 0.98) < 3
    assert (len(np.unique(small[:, 0, 0])) > 1) == random_colours


def test_the_earlier_frame_is_the_frame_that_was_shown_earlier():
    games = rules.new_games(2, 0)
    for _ in range(160):
        hover(games, 1)
        before = render.WINDOW.shoot(games)
        after = games.copy()
        play(after, 1)
        both = np.concatenate([render.WINDOW.shoot(after), before], -1)
        assert np.array_equal(render.WINDOW.shoot(after, 0, 1), both)
