from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snake import game as rules
from snake.agents import hints, lanes, ppo, views
from snake.game import DX, DY


def lane_map(board, bays=False):
    """Each cell's two directions, as arrows."""
    games = rules.new_games(1, 0, board=board)
    game, cells = games[0], np.empty((games[0]["rows"], games[0]["columns"]), object)
    for y, x in np.ndindex(cells.shape):
        game["x"], game["y"] = x, y
        cells[y, x] = "".join("<>^v"[d] for d in range(4) if lanes.allows(game, d, bays))
    return [" ".join(row) for row in cells]


def test_lanes_alternate_and_an_odd_one_out_follows_its_neighbour():
    assert lane_map("4x4") == [">^ >v >^ >v", "<^ <v <^ <v"] * 2
    assert lane_map("5x5")[2:] == [">^ >v >^ >v >v", "<^ <v <^ <v <v", "<^ <v <^ <v <v"]


def test_bays_are_detours_of_two_cells_and_the_corner_joins_two_of_them():
    assert lane_map("4x4", bays=True) == lane_map("4x4")
    assert lane_map("5x5", bays=True) == [
        ">^ >v >^ >v >v",
        "<^ <v <^ <v <",
        ">^ >v >^ >v >v",
        "<^ <v <^ <v <v",
        "^ <v ^ <v <v",
    ]


@pytest.mark.parametrize("strict_above, cost", [(0, 1), (200, 1), (36, 4)])
def test_the_wrong_way_costs_more_on_a_large_board(strict_above, cost):
    """The head is in an even row and column, so right and up are lanes, and down is not."""
    config = replace(ppo.TUNED, wrong_way_reward=-48, sees_hints=False, strict_above=strict_above)
    rewards = hints.shaping(config, rules.new_games(3, 0, board="12x12"), None, np.arange(3))
    assert rewards == pytest.approx([0, 0, -cost])


def slow_moves_to_food(games, first, bays):
    """The same search, a cell at a time."""
    game = games.copy()[0]
    food = rules.position(game, game["food"])
    head = game["x"], game["y"]
    front, seen, moves = {(head[0] + DX[first], head[1] + DY[first])}, set(), 1
    while front and food not in front:
        seen, moves, ahead = seen | front, moves + 1, set()
        for game["x"], game["y"] in front:
            steps = (d for d in range(4) if lanes.allows(game, d, bays))
            ahead |= {(game["x"] + DX[d], game["y"] + DY[d]) for d in steps}
        front = {
            cell
            for cell in ahead - seen
            if rules.on_board(game, *cell) and rules.moves_until_free(game, *cell) <= moves
        }
    return moves if front else 0


@given(
    st.sampled_from(["4x4", "7x5", "6x9", "64x5", "5x64", "5x7"]),
    st.integers(0, 999),
    st.booleans(),
)
def test_the_way_to_the_food_equals_a_plain_search(board, seed, bays):
    games, rng = rules.new_games(1, seed, board=board), np.random.default_rng(seed)
    game = games[0]
    while not game["over"] and game["steps"] < 150:
        state = ppo.observe(replace(ppo.TUNED, bays=bays), games)[0, views.HINTS :]
        free = state[hints.FILLS : hints.LANES : hints.PER_FILL]
        along, reaches, far, nearest = state[hints.LANES : hints.INPUTS].reshape(3, -1).T
        for move in np.flatnonzero(along * free):
            moves = slow_moves_to_food(games, rules.TURNS[game["heading"], move], bays)
            assert reaches[move] == (moves > 0)
            assert far[move] == pytest.approx(moves / (moves + game["columns"] + game["rows"]))
        move = (2 * free + nearest + 1.2 * rng.random(3)).argmax()
        rules.step(games, rules.TURNS[games["heading"], move])
