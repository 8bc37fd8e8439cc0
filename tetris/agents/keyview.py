"""What the key-press agents see, other than the classic and raw ones, and the layers that read it.

They see the cells around the ghost, which is the place where the falling piece would land.
"""

from typing import Any

import numpy as np

from common.backend import keras
from common.kernels import kernel
from tetris.game import PIECES, WIDTH, ghost_row

# The view moves with the ghost, so that a good fit looks the same anywhere on the board. From where
# a piece appears, it takes in both walls. Walls and floor count as full.
COLUMNS, LEFT_OF_GHOST = 13, 5
ROWS, BELOW_GHOST = 10, 5

# Where each group of inputs starts.
CELLS = 0  # the view, column by column, each from the bottom
POSE = CELLS + COLUMNS * ROWS  # one-hot: the falling piece and its rotation
PIECE = POSE + 4 * PIECES  # one-hot: the falling piece
NEXT = PIECE + PIECES  # one-hot: the front of the queue
HELD = NEXT + PIECES  # one-hot: the piece in hold, if any
CAN_HOLD = HELD + PIECES
DROP = CAN_HOLD + 1  # is the piece more than 0, 2, 4, ... rows above its ghost?
INPUTS = DROP + 10


@kernel
def observe(games: np.ndarray) -> np.ndarray:
    """The network's inputs, which are all 0 or 1."""
    states = np.zeros((len(games), INPUTS), np.uint8)
    for i, game in enumerate(games):
        ghost = ghost_row(game)
        for column in range(COLUMNS):
            x = game.x - LEFT_OF_GHOST + column
            empty = (~game.columns[x] << BELOW_GHOST) >> ghost if 0 <= x < WIDTH else 0
            for row in range(ROWS):
                states[i, CELLS + column * ROWS + row] = (~empty >> row) & 1
        states[i, POSE + 4 * game.piece + game.rotation] = 1
        states[i, PIECE + game.piece] = states[i, NEXT + game.queue[0]] = 1
        if game.held >= 0:
            states[i, HELD + game.held] = 1
        states[i, CAN_HOLD] = game.can_hold
        for pair in range(INPUTS - DROP):
            states[i, DROP + pair] = game.y - ghost > 2 * pair
    return states


def split(inputs: Any) -> tuple[Any, Any]:
    """A network's inputs as the view, by [column, row], and the rest, which tell the pieces."""
    layers = keras.layers
    as_list = layers.Reshape((INPUTS, 1))(inputs)
    view = layers.Reshape((COLUMNS, ROWS))(layers.Cropping1D((0, INPUTS - POSE))(as_list))
    return view, layers.Flatten()(layers.Cropping1D((POSE, 0))(as_list))


def find_fits(x: Any, pieces: Any, filters: tuple[int, ...]) -> Any:
    """Convolutions that slide sideways, so what they learn of a fit in one place also finds that
    fit some columns away. The pieces set the first one's biases and the last one's gains, so that
    they look for what suits those pieces."""
    layers = keras.layers
    for number, width in enumerate(filters):
        x = layers.Conv1D(width, min(3, x.shape[1]))(x)
        if number == 0:
            biases = layers.Dense(width, use_bias=False)(pieces)
            x = layers.Add()([x, layers.Reshape((1, width))(biases)])
        x = layers.ReLU()(x)
    gains = layers.Dense(width, bias_initializer="ones")(pieces)
    x = layers.Multiply()([x, layers.Reshape((1, width))(gains)])
    return layers.Concatenate()([layers.Flatten()(x), pieces])
