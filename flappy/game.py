"""The rules of Flappy Bird, once, for training, search, Gymnasium and play by hand.

A game is one record of a NumPy array, so one kernel call steps a whole batch. Positions are whole
pixels, of top left corners, with y downwards. A step is one frame.
"""

import os
from typing import Any

import numpy as np
from numba import njit

WIDTH, HEIGHT, GROUND, FPS = 288, 512, 404, 30
GLIDE, FLAP = 0, 1

BIRD_X, BIRD_WIDTH, BIRD_HEIGHT, START_Y = 57, 34, 24, 244
FLAP_VELOCITY, MAX_VELOCITY, FLAP_CEILING = -9, 10, -48
FLAP_TILT, TILT_STEP, MIN_TILT = 20, 3, -90  # degrees. Only the drawing tilts, not the hit shape
# The first and last column that each row of the bird covers.
BIRD_ROWS = np.repeat(
    [(12, 23), (8, 25), (6, 27), (2, 29), (0, 29), (0, 31), (0, 33), (0, 31), (2, 29), (10, 19)],
    [2, 2, 2, 2, 4, 2, 2, 4, 2, 2],
    axis=0,
)

PIPE_WIDTH, LIP_HEIGHT, BODY_INSET, SPEED = 52, 24, 2, 4
FIRST_PIPES, NEW_PIPE_X, SCORE_X = (488, 632), 298, 48
MIN_GAP, MAX_GAP = 50, 240
HIGHEST_GAP_TOP, LOWEST_GAP_BOTTOM = 80, 321
FAR_AWAY = 2**40  # the x of a pipe that is not there yet

_FIELDS = [
    ("y", np.int64),
    ("velocity", np.int64),
    ("tilt", np.int64),
    ("last_y", np.int64),  # a frame ago, so that the frame before can be drawn again
    ("last_tilt", np.int64),
    ("pipe_x", np.int64, 3),  # from left to right
    ("gap_top", np.int64, 3),
    ("gap", np.int64),
    ("look", np.int64),  # a random number that picks the colours, where they are random
    ("random", np.uint64),
    ("score", np.int64),
    ("steps", np.int64),
    ("hit_upper", np.bool_),
    ("over", np.bool_),
]
GAME = np.dtype((np.record, np.dtype(_FIELDS, align=True)))
Game = Any  # one record of GAME

# numba keeps compiled code beside this file or else under the home folder, if it may write there.
CACHE = any(os.access(os.path.expanduser(p), os.W_OK) for p in (os.path.dirname(__file__), "~"))


def new_games(count: int, seed: int, first: int = 0, gap: int = 100) -> np.ndarray:
    """Games number `first` onwards of a seed. Each has a random stream of its own."""
    if gap not in range(MIN_GAP, MAX_GAP + 1):
        raise ValueError(f"gap must be from {MIN_GAP} to {MAX_GAP}, not {gap!r}")
    games = np.zeros(count, GAME)
    games["gap"] = gap
    games["random"] = np.random.PCG64(seed).advance(first).random_raw(count)
    restart(games, np.ones(count, np.bool_))
    return games


@njit(cache=CACHE, nogil=True)
def restart(games: np.ndarray, which: np.ndarray) -> None:
    """Start the chosen games afresh. Their random streams go on."""
    for i in np.flatnonzero(which):
        game = games[i]
        game.y = game.last_y = START_Y
        game.velocity = FLAP_VELOCITY
        game.tilt = game.last_tilt = FLAP_TILT
        game.score = game.steps = 0
        game.hit_upper = game.over = False
        game.look = _draw(game, 2**16)
        _put_pipe(game, 0, FIRST_PIPES[0])
        _put_pipe(game, 1, FIRST_PIPES[1])
        game.pipe_x[2] = FAR_AWAY


@njit(cache=CACHE, forceinline=True)
def _draw(game: Game, count: int) -> np.int64:
    """A random whole number below `count`."""
    game.random = game.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (np.int64(game.random >> np.uint64(32)) * count) >> 32


@njit(cache=CACHE, forceinline=True)
def gap_positions(gap: int) -> int:
    """How many heights a gap can have, from HIGHEST_GAP_TOP down."""
    return LOWEST_GAP_BOTTOM - gap - HIGHEST_GAP_TOP + 1


@njit(cache=CACHE, forceinline=True)
def _put_pipe(game: Game, slot: int, x: int) -> None:
    game.pipe_x[slot] = x
    game.gap_top[slot] = HIGHEST_GAP_TOP + _draw(game, gap_positions(game.gap))


@njit(cache=CACHE, forceinline=True)
def next_pipe(game: Game) -> int:
    """The slot of the first pipe whose right edge is past the bird's left."""
    return 0 if game.pipe_x[0] + PIPE_WIDTH > BIRD_X else 1


@njit(cache=CACHE, forceinline=True)
def _touches(game: Game, x: int, gap_top: int) -> bool:
    gap_bottom = gap_top + game.gap
    if x >= BIRD_X + BIRD_WIDTH or gap_top <= game.y <= gap_bottom - BIRD_HEIGHT:
        return False
    for row in range(BIRD_HEIGHT):
        depth = max(gap_top - 1 - (game.y + row), game.y + row - gap_bottom)  # into either pipe
        inset = 0 if depth < LIP_HEIGHT else BODY_INSET
        left, right = BIRD_X + BIRD_ROWS[row, 0], BIRD_X + BIRD_ROWS[row, 1]
        if depth >= 0 and right >= x + inset and left < x + PIPE_WIDTH - inset:
            return True
    return False


@njit(cache=CACHE, forceinline=True)
def advance(game: Game, action: int) -> None:
    """One frame of one game."""
    game.steps += 1
    game.last_y, game.last_tilt = game.y, game.tilt
    if action == FLAP and game.y > FLAP_CEILING:
        game.velocity, game.tilt = FLAP_VELOCITY, FLAP_TILT
    else:
        game.velocity = min(game.velocity + 1, MAX_VELOCITY)
        game.tilt = max(game.tilt - TILT_STEP, MIN_TILT)
    game.y += game.velocity

    for slot in range(3):
        game.pipe_x[slot] -= SPEED
    if 0 < game.pipe_x[0] <= SPEED:
        _put_pipe(game, 2, NEW_PIPE_X)
    elif game.pipe_x[0] < -PIPE_WIDTH:
        for slot in range(2):
            game.pipe_x[slot], game.gap_top[slot] = game.pipe_x[slot + 1], game.gap_top[slot + 1]
        game.pipe_x[2] = FAR_AWAY

    slot = next_pipe(game)
    x, gap_top = game.pipe_x[slot], game.gap_top[slot]
    if _touches(game, x, gap_top):
        game.over, game.hit_upper = True, game.y < gap_top
    elif game.y + BIRD_HEIGHT >= GROUND:
        game.over = True
    elif SCORE_X - SPEED < x <= SCORE_X:
        game.score += 1


@njit(cache=CACHE, nogil=True)
def step(games: np.ndarray, actions: np.ndarray) -> None:
    """One frame of every game that is not over."""
    for i, game in enumerate(games):
        if not game.over:
            advance(game, actions[i])


@njit(cache=CACHE, nogil=True)
def numbers(games: np.ndarray) -> np.ndarray:
    """Each game's y and velocity, then x and gap top of the next pipe and of the one after."""
    result = np.empty((len(games), 6), np.float32)
    for i, game in enumerate(games):
        result[i, 0], result[i, 1] = game.y, game.velocity
        for pipe in range(2):
            slot = next_pipe(game) + pipe
            result[i, 2 + 2 * pipe], result[i, 3 + 2 * pipe] = game.pipe_x[slot], game.gap_top[slot]
    return result


def endings(games: np.ndarray) -> np.ndarray:
    """What each bird hit. A game that is not over was stopped at a cap."""
    grounded = games["y"] + BIRD_HEIGHT >= GROUND
    causes = {"cap": ~games["over"], "upper": games["hit_upper"], "ground": grounded}
    return np.select(list(causes.values()), list(causes), "lower")
