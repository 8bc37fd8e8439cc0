"""The rules of Snake, once, for training, Gymnasium and play by hand.

A game is one record of a NumPy array, so one kernel call steps a whole batch, of any mix of boards.
x goes right and y goes down, and a cell's number is y * columns + x.

The body is kept as one integer a row, in which bit x is set where the snake is. A move changes two
bits, however long the snake, and a flood fill can take a whole row at a time.
"""

import os
import re
from typing import Any

import numpy as np
from numba import njit

MIN_SIDE, MAX_SIDE = 4, 64
MAX_CELLS = MAX_SIDE * MAX_SIDE
LEFT, RIGHT, UP, DOWN = range(4)
DX, DY = np.array([-1, 1, 0, 0]), np.array([0, 0, -1, 1])
OPPOSITE = (RIGHT, LEFT, DOWN, UP)
# [heading, (turn left, straight, turn right)]: the direction that it comes to.
TURNS = np.array([(DOWN, LEFT, UP), (UP, RIGHT, DOWN), (LEFT, UP, RIGHT), (RIGHT, DOWN, LEFT)])
MOVES = 3
HISTORY = 16  # how many steps back the food's place is known

_FIELDS = [
    ("columns", np.int64),
    ("rows", np.int64),
    ("x", np.int64),  # of the head
    ("y", np.int64),
    ("heading", np.int64),
    ("length", np.int64),
    ("food", np.int64),
    ("hunger", np.int64),  # moves since the last food
    ("random", np.uint64),
    ("score", np.int64),
    ("steps", np.int64),
    ("moves", np.int64),  # steps, less the one that crashed
    ("won", np.bool_),
    ("over", np.bool_),
    ("hit_wall", np.bool_),
    ("body", np.int64, MAX_SIDE),
    # Rings, in which move m is at m modulo their length: the food's cell and the head's cell.
    ("foods", np.int16, HISTORY),
    ("trail", np.int16, MAX_CELLS),
    ("entered", np.int16, MAX_CELLS),  # for each cell of the body, its place in `trail`
]
GAME = np.dtype((np.record, np.dtype(_FIELDS, align=True)))
Game = Any  # one record of GAME

# numba keeps compiled code beside this file or else under the home folder, if it may write there.
CACHE = any(os.access(os.path.expanduser(p), os.W_OK) for p in (os.path.dirname(__file__), "~"))


def read_board(board: str | tuple[int, int]) -> tuple[int, int]:
    """The columns and rows of a board such as "32x24" or (32, 24)."""
    text = board if isinstance(board, str) else "x".join(map(str, np.atleast_1d(board)))
    match = re.fullmatch(r"\s*(\d+)\s*[xX×*,]\s*(\d+)\s*", text)
    if not match or not all(MIN_SIDE <= int(side) <= MAX_SIDE for side in match.groups()):
        raise ValueError(
            f"a board is columns x rows, each from {MIN_SIDE} to {MAX_SIDE}, such as 12x12, "
            f"not {board!r}"
        )
    return int(match[1]), int(match[2])


def new_games(count: int, seed: int, first: int = 0, board: Any = "12x12") -> np.ndarray:
    """Games number `first` onwards of a seed. Each has a random stream of its own."""
    games = np.zeros(count, GAME)
    games["columns"], games["rows"] = read_board(board)
    games["random"] = np.random.PCG64(seed).advance(first).random_raw(count)
    restart(games, np.ones(count, np.bool_))
    return games


@njit(cache=CACHE, nogil=True)
def restart(games: np.ndarray, which: np.ndarray) -> None:
    """Start the chosen games afresh. Their random streams go on."""
    for i in np.flatnonzero(which):
        game = games[i]
        for y in range(MAX_SIDE):
            game.body[y] = 0
        game.heading, game.length = RIGHT, 1
        game.score = game.steps = game.moves = game.hunger = 0
        game.won = game.over = game.hit_wall = False
        _put_head(game, game.columns // 2, game.rows // 2)
        _put_food(game)
        game.foods[0] = game.food


@njit(cache=CACHE, forceinline=True)
def _put_head(game: Game, x: int, y: int) -> None:
    cell, place = y * game.columns + x, game.moves % MAX_CELLS
    game.x, game.y = x, y
    game.body[y] |= 1 << x
    game.trail[place], game.entered[cell] = cell, place


@njit(cache=CACHE, forceinline=True)
def _put_food(game: Game) -> None:
    while True:
        game.random = game.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        game.food = (np.int64(game.random >> np.uint64(32)) * (game.columns * game.rows)) >> 32
        x, y = position(game, game.food)
        if not (game.body[y] >> x) & 1:
            return


@njit(cache=CACHE, forceinline=True)
def position(game: Game, cell: int) -> tuple[int, int]:
    y = int(np.int64(np.uint32(cell) // np.uint32(game.columns)))  # a 32-bit division is quicker
    return cell - y * game.columns, y


@njit(cache=CACHE, forceinline=True)
def segment(game: Game, back: int) -> int:
    """The cell where the head was `back` moves ago. The tail is at `length - 1`."""
    return game.trail[(game.moves - back) % MAX_CELLS]


@njit(cache=CACHE, forceinline=True)
def destination(game: Game, x: int, y: int, dx: int, dy: int) -> tuple[int, int]:
    """Where a move by (dx, dy) from (x, y) leads. The agents' inputs and hints ask this too."""
    return x + dx, y + dy


@njit(cache=CACHE, forceinline=True)
def on_board(game: Game, x: int, y: int) -> bool:
    return 0 <= x < game.columns and 0 <= y < game.rows


@njit(cache=CACHE, forceinline=True)
def moves_until_free(game: Game, x: int, y: int) -> int:
    """0 for an empty cell of the board, 1 for the tail, and the snake's length for its head."""
    age = (game.moves - game.entered[y * game.columns + x]) % MAX_CELLS
    return (game.length - age) * ((game.body[y] >> x) & 1)


@njit(cache=CACHE, forceinline=True)
def _advance(game: Game, action: int) -> None:
    x, y = destination(game, game.x, game.y, DX[action], DY[action])
    game.heading = action
    game.steps += 1
    game.hit_wall = not on_board(game, x, y)
    if game.hit_wall or moves_until_free(game, x, y) > 1:  # the tail moves away in time
        game.over = True
        return

    cells = game.columns * game.rows
    eats = y * game.columns + x == game.food
    if eats:
        game.length, game.score, game.hunger = game.length + 1, game.score + 1, 0
    else:
        tail_x, tail_y = position(game, segment(game, game.length - 1))
        game.body[tail_y] &= ~(1 << tail_x)
        game.hunger += 1
    game.moves += 1
    _put_head(game, x, y)
    game.won = game.length == cells
    game.over = game.won or game.hunger >= 2 * cells
    if eats and not game.won:
        _put_food(game)
    game.foods[game.moves % HISTORY] = game.food


@njit(cache=CACHE, nogil=True)
def step(games: np.ndarray, actions: np.ndarray) -> None:
    """One move in every game that is not over."""
    for i, game in enumerate(games):
        if not game.over:
            _advance(game, actions[i])


@njit(cache=CACHE, nogil=True)
def planes(games: np.ndarray) -> np.ndarray:
    """Games of one board size as [game, y, x, (head, body, food)].

    The body falls from 1 at the head to 1 / length at the tail.
    """
    boards = np.zeros((len(games), games[0].rows, games[0].columns, 3), np.float32)
    for i, game in enumerate(games):
        cells = boards[i].reshape(-1, 3)
        cells[segment(game, 0), 0] = 1
        for back in range(game.length):
            cells[segment(game, back), 1] = 1 - back / game.length
        cells[game.food, 2] = not game.won
    return boards


def by_direction(games: np.ndarray, by_turn: np.ndarray) -> np.ndarray:
    """Numbers for turning left, going straight and turning right, as [game, direction]."""
    numbers = np.zeros((len(games), 4), np.float32)
    numbers[np.arange(len(games))[:, None], TURNS[games["heading"]]] = by_turn
    return numbers


def endings(games: np.ndarray) -> np.ndarray:
    """Why each game ended. One that is not over was stopped at a cap."""
    causes = {
        "cap": ~games["over"],
        "won": games["won"],
        "hunger": games["moves"] == games["steps"],
        "wall": games["hit_wall"],
    }
    return np.select(list(causes.values()), list(causes), "body")
