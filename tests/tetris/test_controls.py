"""Wall kicks and lock delay, and that the agents' games have neither."""

import itertools
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tetris.test_game import I, O, T, drawing_of, game_with
from tetris import game as rules
from tetris import render
from tetris.controls import Controls, turn
from tetris.game import CLOCKWISE, DOWN, HARD_DROP, HOLD, LEFT, RIGHT

# The Super Rotation System in its other published form: a kick is one rotation's offset minus the
# next one's, less that of the first try.
OFFSETS = [
    [(0, 0)] * 5,
    [(0, 0), (1, 0), (1, -1), (0, 2), (1, 2)],
    [(0, 0)] * 5,
    [(0, 0), (-1, 0), (-1, -1), (0, 2), (-1, 2)],
]
I_OFFSETS = [
    [(0, 0), (-1, 0), (2, 0), (-1, 0), (2, 0)],
    [(-1, 0), (0, 0), (0, 0), (0, 1), (0, -2)],
    [(-1, 1), (1, 1), (-2, 1), (1, 0), (-2, 0)],
    [(0, 1), (0, 1), (0, 1), (0, -1), (0, 2)],
]


def posed(drawing, piece, rotation, x, y):
    games = game_with(drawing, piece)
    games["rotation"], games["x"], games["y"] = rotation, x, y
    return games


@pytest.mark.parametrize(
    "step, actions, recorded", [(rules.step_keys, 8, 2332118626), (rules.place, 40, 2175525751)]
)
def test_the_agents_games_are_those_of_version_0_1(step, actions, recorded):
    games, luck, crc = rules.new_games(64, 3), np.random.PCG64(0), 0
    for _ in range(2000):
        step(games, (luck.random_raw(64) % actions).astype(np.int64))
        for field in ("columns", "paint", "piece", "rotation", "x", "y", "held", "score", "over"):
            crc = zlib.crc32(games[field].tobytes(), crc)
        rules.restart(games, games["over"].copy())
    assert crc == recorded


def test_every_piece_turns_at_both_walls_and_on_the_floor():
    for piece, rotation, turns, y in itertools.product(range(7), range(4), (1, -1), (0, 8)):
        for x in (0, 10 - rules.SHAPES[piece, rotation]["width"]):
            game = posed("", piece, rotation, x, y)[0]
            assert turn(game, turns) and game["rotation"] == (rotation + turns) % 4


@pytest.mark.parametrize("piece", [piece for piece in range(7) if piece != O])
def test_a_turn_takes_the_first_kick_that_has_room(piece):
    offsets, luck = np.array(I_OFFSETS if piece == I else OFFSETS), np.random.default_rng(0)
    for rotation, turns, _ in itertools.product(range(4), (1, -1), range(60)):
        game = posed("", piece, rotation, 3, 8)[0]
        free = game.copy()
        rules.move(free, 0, 0, turns)
        full = {(x, y) for x, y in np.argwhere(luck.random((10, 16)) < 0.3).tolist()}
        full -= set(render.falling(game))
        for x, y in full:
            game["columns"][x] |= 1 << y
        kicks = offsets[rotation] - offsets[(rotation + turns) % 4]
        tries = [{(x + i, y + j) for x, y in render.falling(free)} for i, j in kicks - kicks[0]]
        fitting = [cells for cells in tries if not cells & full and min(cells)[0] >= 0]
        expected = fitting[0] if fitting else set(render.falling(game))
        assert turn(game, turns) == bool(fitting) and set(render.falling(game)) == expected


def test_a_t_spin_triple():
    games = posed("##........ #......... #.######## #..####### #.########", T, 0, 1, 3)
    controls = Controls(games[0], events := [])
    controls.press(CLOCKWISE)
    controls.press(HARD_DROP)
    assert drawing_of(games) == "##........ #........." and games["score"] == 91
    assert sorted(controls.full_rows) == [0, 1, 2] and events == ["turn", "clear"]


def test_a_piece_locks_half_a_second_after_it_lands():
    game = posed("", T, 0, 4, 1)[0]
    controls = Controls(game, [])
    controls.advance(1)
    assert game["y"] == 0
    controls.advance(0.49)
    controls.press(DOWN)  # neither locks it nor renews the delay
    assert game["pieces"] == 0
    controls.advance(0.02)
    assert game["pieces"] == 1


def wiggle(controls, game, most):
    """Shift to and fro every 0.4 s, and count the shifts until the piece locks."""
    for count in range(1, most + 1):
        controls.press((LEFT, RIGHT)[count % 2])
        controls.advance(0.4)
        if game["pieces"]:
            return count
    return None


def test_a_move_renews_the_delay_15_times_and_a_refused_one_never():
    game = posed("", T, 0, 4, 0)[0]
    assert wiggle(Controls(game, []), game, 99) == 16
    game = posed("", T, 0, 0, 0)[0]
    controls = Controls(game, [])
    for _ in range(2):
        controls.press(LEFT)
        controls.advance(0.3)
    assert game["pieces"] == 1


def test_a_lower_row_gives_15_more_renewals():
    game = posed("###.......", O, 0, 1, 1)[0]
    controls = Controls(game, [])
    assert wiggle(controls, game, 14) is None
    for key in (RIGHT, RIGHT, RIGHT, DOWN):
        controls.press(key)
    assert game["y"] == 0 and wiggle(controls, game, 99) == 16


@given(st.integers(0, 99), st.lists(st.integers(0, HOLD), min_size=100, max_size=200))
def test_no_keys_lose_a_cell_or_lift_one_off_the_board(seed, keys):
    game = rules.new_games(1, seed, height=6)[0]
    controls = Controls(game, [])
    for key in keys:
        controls.press(key)
        controls.advance(0.2)
        stack = render.stack(game)
        assert len(stack) == 4 * game["pieces"] - 10 * game["lines"]
        assert all(y < 6 for _, y in [*stack, *render.falling(game)])
