import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snake import game as rules
from snake.agents import hints, lanes, ppo
from snake.game import DX, DY


def lane_map(board):
    """Each cell's two directions, as arrows."""
    games = rules.new_games(1, 0, board=board)
    game, cells = games[0], np.empty((games[0]["rows"], games[0]["columns"]), object)
    for y, x in np.ndindex(cells.shape):
        game["x"], game["y"] = x, y
        cells[y, x] = "".join("<>^v"[d] for d in range(4) if lanes.allows(game, d))
    return [" ".join(row) for row in cells]


def test_lanes_alternate_and_an_odd_one_out_follows_its_neighbour():
    assert lane_map("4x4") == [">^ >v >^ >v", "<^ <v <^ <v"] * 2
    assert lane_map("5x5")[2:] == [">^ >v >^ >v >v", "<^ <v <^ <v <v", "<^ <v <^ <v <v"]


def slow_moves_to_food(games, first):
    """The same search, a cell at a time."""
    game = games.copy()[0]
    food = rules.position(game, game["food"])
    head = game["x"], game["y"]
    front, seen, moves = {(head[0] + DX[first], head[1] + DY[first])}, set(), 1
    while front and food not in front:
        seen, moves, ahead = seen | front, moves + 1, set()
        for game["x"], game["y"] in front:
            steps = (d for d in range(4) if lanes.allows(game, d))
            ahead |= {(game["x"] + DX[d], game["y"] + DY[d]) for d in steps}
        front = {
            cell
            for cell in ahead - seen
            if rules.on_board(game, *cell) and rules.moves_until_free(game, *cell) <= moves
        }
    return moves if front else 0


@given(st.sampled_from(["4x4", "7x5", "6x9", "64x5", "5x64"]), st.integers(0, 999))
def test_the_way_to_the_food_equals_a_plain_search(board, seed):
    games, rng = rules.new_games(1, seed, board=board), np.random.default_rng(seed)
    game = games[0]
    while not game["over"] and game["steps"] < 150:
        state = ppo.observe(ppo.TUNED, games)[0, ppo.HINTS :]
        free = state[hints.FILLS : hints.LANES : hints.PER_FILL]
        along, reaches, far, nearest = state[hints.LANES : hints.INPUTS].reshape(3, -1).T
        for move in np.flatnonzero(along * free):
            moves = slow_moves_to_food(games, rules.TURNS[game["heading"], move])
            assert reaches[move] == (moves > 0)
            assert far[move] == pytest.approx(moves / (moves + game["columns"] + game["rows"]))
        move = (2 * free + nearest + 1.2 * rng.random(3)).argmax()
        rules.step(games, rules.TURNS[games["heading"], move])
