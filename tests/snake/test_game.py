import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snake import game as rules
from snake import render
from snake.agents import baselines, dqn, flood, hints, ppo, views
from snake.game import DOWN, LEFT, RIGHT, UP
from tests.scripts import evaluate, succeed

seeds = st.integers(0, 2**32)
sides = st.integers(4, 64)


def play(games, *actions, eating=False):
    """Move, with the food either in the way or in the top left corner."""
    game = games[0]
    for action in actions:
        ahead = (game["y"] + rules.DY[action]) * game["columns"] + game["x"] + rules.DX[action]
        game["food"] = ahead if eating else 0
        rules.step(games, np.array([action]))
    game["food"] = 0
    return games


def test_it_starts_in_the_centre_and_grows_by_eating():
    games = rules.new_games(1, 0, board="32x24")
    assert render.body(games[0]) == [(16, 12)]
    play(play(games, RIGHT, eating=True), UP)
    assert render.body(games[0]) == [(17, 11), (17, 12)] and games["score"] == 1


@pytest.mark.parametrize("action, moves", [(LEFT, 4), (RIGHT, 3), (UP, 3), (DOWN, 2)])
def test_walls_kill(action, moves):
    games = play(rules.new_games(1, 0, board="6x4"), *[action] * 9)
    assert (games["over"], games["steps"]) == (True, moves)


@pytest.mark.parametrize("length, dies", [(4, False), (5, True)])
def test_the_body_kills_but_the_leaving_tail_does_not(length, dies):
    games = play(rules.new_games(1, 0), *[RIGHT] * (length - 1), eating=True)
    assert play(games, UP, LEFT, DOWN)["over"] == dies


def test_it_starves_after_twice_the_cells():
    games = play(rules.new_games(1, 0, board="4x4"), *[RIGHT, LEFT] * 99)
    assert (games["over"], games["won"], games["steps"]) == (True, False, 32)


def test_food_is_uniform_on_the_free_cells():
    counts = np.bincount(rules.new_games(3000, 0, board="4x4")["food"])
    assert counts[10] == 0 and np.abs(np.delete(counts, 10) - 200).max() < 50


@given(seeds, sides, st.integers(2, 32))
def test_a_snake_never_overlaps_itself_or_its_food(seed, columns, half_rows):
    board = (columns, 2 * half_rows)
    games, tour = rules.new_games(1, seed, board=board), baselines.cycle(*board)
    game = games[0]
    for step in range(6000):  # past the end of the trail's ring
        rules.step(games, tour[games["y"], games["x"]])
        if step % 97 == 0:
            body = render.body(game)
            assert (
                len(set(body))
                == game["score"] + 1
                == np.bitwise_count(game["body"].view("u8")).sum()
            )
            assert [rules.moves_until_free(game, *cell) for cell in body] == [
                *range(len(body), 0, -1)
            ]
            assert game["won"] or divmod(game["food"], columns)[::-1] not in body
    assert game["won"] == game["over"]


@given(seeds)
def test_a_batch_equals_its_games_played_singly(seed):
    actions = np.random.default_rng(seed).integers(4, size=(30, 4))
    batch = rules.new_games(4, seed, board="5x6")
    singles = [rules.new_games(1, seed, first, "5x6") for first in range(4)]
    for row in actions:
        rules.step(batch, row)
        for i, single in enumerate(singles):
            rules.step(single, row[i : i + 1])
    assert all(single[0] == game for single, game in zip(singles, batch, strict=True))


@given(seeds, sides, sides)
def test_the_flood_fill_equals_a_plain_one(seed, columns, rows):
    free = np.random.default_rng(seed).random((rows, columns)) < 0.7
    free[2, -1] = True
    reached, waiting = set(), [(columns - 1, 2)]
    while waiting:
        x, y = cell = waiting.pop()
        if 0 <= x < columns and 0 <= y < rows and free[y, x] and cell not in reached:
            reached.add(cell)
            waiting += [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
    region = np.zeros(64, np.int64)
    bits = (free << np.arange(columns)).sum(1)
    assert flood.fill(
        rules.new_games(1, 0, board=(columns, rows))[0], bits, columns - 1, 2, region
    ) == len(reached)
    assert all(region[y] >> x & 1 for x, y in reached)


def test_cycle_always_wins_in_about_5200_moves():
    games = evaluate("snake", "--agent cycle")["episodes"]
    assert all(game["won"] and game["score"] == 143 for game in games)
    assert np.mean([game["steps"] for game in games]) == pytest.approx(5189, rel=0.02)


def test_the_lanes_hint_wins_with_no_network():
    games = evaluate("snake", "--agent lanes --episodes 200")["episodes"]
    assert all(game["won"] for game in games)
    assert np.mean([game["steps"] for game in games]) == pytest.approx(2600, rel=0.05)


def test_the_demo_shows_a_win_as_a_win_on_a_board_with_odd_rows():
    assert "BOARD FILLED" in succeed("snake/demo.py --agent cycle --board 4x5 --ansi --episodes 1")


def test_the_six_numbers_are_pixels_and_go_back_in_time():
    games = rules.new_games(1, 0)
    food = [20 * int(n) for n in divmod(games["food"][0], 12)[::-1]]
    rules.step(games, np.array([UP]))
    start = [120, 120, *food, 0, 0]
    assert dqn.six_numbers(games, 3)[0].tolist() == [start, start, [120, 100, *food, 0, -20]]


def test_grid_sees_the_whole_board_around_the_head():
    state = dqn.whole_board(play(rules.new_games(1, 0, board="6x4"), RIGHT, eating=True))[0]
    assert state.shape == (7, 11, 3) and (state[..., dqn.BLOCKED] == 0).sum() == 23
    assert state[3, 4:6, dqn.STAYS].tolist() == [31, 63]
    assert np.argwhere(state[..., dqn.FOOD]).tolist() == [[3 - 2, 5 - 4]]


def test_ppo_sees_which_move_leads_into_a_pocket():
    """It has crossed the board from wall to wall, and faces the top wall at (1, 0)."""
    games = play(rules.new_games(1, 0, board="6x4"), DOWN, LEFT, LEFT, UP, UP, UP, eating=True)
    left, straight, right = (
        ppo.observe(ppo.TUNED, games)[0, views.HINTS :][hints.FILLS : hints.LANES]
        .reshape(3, -1)
        .tolist()
    )
    assert left == pytest.approx([1, 4 / 18, 0, 0, 1]) and right == pytest.approx(
        [1, 14 / 18, 0, 1, 0]
    )
    assert not any(straight)


def test_ppo_sees_the_same_whichever_way_the_board_is_turned():
    one, other = (rules.new_games(1, 0, board="8x8") for _ in range(2))
    play(one, RIGHT, UP, UP, eating=True)
    play(play(other, LEFT, UP), LEFT, DOWN, DOWN, eating=True)["food"] = 63  # half a turn
    assert np.array_equal(ppo.observe(ppo.TUNED, one), ppo.observe(ppo.TUNED, other))
