"""How a Q-table sees the game, how it plays, and how it stores its moves.

A model is `values[distance to the pipe, velocity, height over the lower pipe, action]`, with
distance and height rounded down to a grid. The kernels see it as `q[state, action]`, where the
states are numbered through. A `Sight` is the grid, and the x at which a pipe is left behind.
"""

import numpy as np

from common.kernels import inlined, kernel
from flappy import game as rules
from flappy.game import FLAP, GLIDE, Game

Sight = tuple[int, int]
CLEARED_X = rules.BIRD_X - rules.PIPE_WIDTH  # a pipe this far left is behind the bird

# Bounds on the pipe's x minus the bird's, and on the bird's y minus the lower pipe's top.
MIN_DX, MAX_DX = -60, 440
MIN_DY, MAX_DY = -420, 260
VELOCITIES = rules.MAX_VELOCITY - rules.FLAP_VELOCITY + 1


def shape(grid: int) -> tuple[int, int, int, int]:
    return (MAX_DX - MIN_DX) // grid + 1, VELOCITIES, (MAX_DY - MIN_DY) // grid + 1, 2


@inlined
def watched_pipe(game: Game, sight: Sight) -> int:
    return 0 if game.pipe_x[0] > sight[1] else 1


@inlined
def state_of(game: Game, sight: Sight) -> int:
    slot, grid = watched_pipe(game, sight), np.uint32(sight[0])  # 32-bit division is quicker
    distance = np.uint32(game.pipe_x[slot] - rules.BIRD_X - MIN_DX) // grid
    height = np.uint32(game.y - game.gap_top[slot] - game.gap - MIN_DY) // grid
    heights = np.uint32(MAX_DY - MIN_DY) // grid + 1
    return (distance * VELOCITIES + game.velocity - rules.FLAP_VELOCITY) * heights + height


@kernel
def states_of(games: np.ndarray, sight: Sight) -> np.ndarray:
    return np.array([state_of(game, sight) for game in games], np.int64)


@inlined
def best_action(q: np.ndarray, state: int) -> int:
    """A tie glides."""
    return FLAP if q[state, FLAP] > q[state, GLIDE] else GLIDE


@inlined
def best_value(q: np.ndarray, state: int) -> float:
    return max(q[state, GLIDE], q[state, FLAP])


@kernel
def play_best(q: np.ndarray, sight: Sight, games: np.ndarray, frames: int) -> None:
    """Play up to this many frames of each game."""
    for game in games:
        for _ in range(frames):
            if game.over:
                break
            rules.advance(game, best_action(q, state_of(game, sight)))


# A game can have millions of moves, so each is stored as one integer. Its lowest bit says whether
# it scored, the next bit is its action, and the rest is its state.


@inlined
def pack_move(state: int, action: int, scored: int) -> int:
    return (state << 2) | (action << 1) | scored


@inlined
def unpack_move(move: int) -> tuple[int, int, int]:
    return move >> 2, (move >> 1) & 1, move & 1
