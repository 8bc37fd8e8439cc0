"""What `ppo-raw` sees, and the layers that read it. Its inputs are cells of the screen, as bytes.

Each picture is turned so that the head faces down its rows. A rim of wall surrounds the board.
"""

from typing import Any

import numpy as np

from common.backend import keras
from common.kernels import inlined, kernel
from snake import game as rules
from snake.agents.views import cells_behind
from snake.game import DX, DY, TURNS, Game

FULL = 64  # the byte that stands for 1
BRIGHT = 255  # for the head and the food: one cell must stand out
WALL, STAYS, FOOD, HEAD = range(4)  # the planes
MEASURES = 6  # that the network learns to take of each plane, along each side


@inlined
def _look(game: Game, forward: int, sideways: int) -> tuple[bool, bool, int, int]:
    """The cell that lies so far ahead of the head, and so far to its right.

    Is it wall? Is it body, other than the tail? For how much of the snake's length does it stay
    body? Is it food? The last two are bytes.
    """
    ahead, right = game.heading, TURNS[game.heading, 2]
    dx, dy = forward * DX[ahead] + sideways * DX[right], forward * DY[ahead] + sideways * DY[right]
    x, y = rules.destination(game, game.x, game.y, dx, dy)
    if not rules.on_board(game, x, y):
        return True, False, 0, 0
    wait = rules.moves_until_free(game, x, y)
    stays = max(FULL * wait // game.length, 1) if wait else 0
    return False, wait > 1, stays, BRIGHT * (y * game.columns + x == game.food)


@inlined
def _extent(game: Game, towards: int) -> tuple[int, int]:
    """The range of distances from the head, in this direction, from rim to rim."""
    first = -cells_behind(game, towards) - 1
    return first, first + 2 + (game.columns if DX[towards] else game.rows)


@kernel
def two_pictures(games: np.ndarray, close_up: int, side: int) -> np.ndarray:
    """A close-up with the head in its middle, and then the whole board in a corner of a picture.

    The close-up is by [plane, row, column], and its first plane has the body as well as the walls.
    The whole is by [row, plane, column], and has a fourth plane for the head.
    """
    near = 3 * close_up**2
    states = np.zeros((len(games), near + 4 * side**2), np.uint8)
    for i, game in enumerate(games):
        picture = states[i, :near].reshape(3, close_up, close_up)
        for row in range(close_up):
            for column in range(close_up):
                wall, body, stays, food = _look(game, row - close_up // 2, column - close_up // 2)
                picture[WALL, row, column] = FULL * (wall or body)
                picture[STAYS, row, column], picture[FOOD, row, column] = stays, food

        picture = states[i, near:].reshape(side, 4, side)
        back, front = _extent(game, game.heading)
        left, right = _extent(game, TURNS[game.heading, 2])
        for row in range(front - back):
            for column in range(right - left):
                wall, _, stays, food = _look(game, back + row, left + column)
                picture[row, WALL, column] = FULL * wall
                picture[row, STAYS, column], picture[row, FOOD, column] = stays, food
        picture[-back, HEAD, -left] = BRIGHT
    return states


@kernel
def wrapped_picture(games: np.ndarray, side: int) -> np.ndarray:
    """One picture, with the close-up's planes, that is large enough for the whole board.

    The head is in the middle, and what leaves the picture on one side comes in on the other.
    """
    pictures = np.zeros((len(games), 3, side, side), np.uint8)
    for i, game in enumerate(games):
        back, front = _extent(game, game.heading)
        left, right = _extent(game, TURNS[game.heading, 2])
        for forward in range(back, front):
            for sideways in range(left, right):
                row, column = (side // 2 + forward) % side, (side // 2 + sideways) % side
                wall, body, stays, food = _look(game, forward, sideways)
                pictures[i, WALL, row, column] = FULL * (wall or body)
                pictures[i, STAYS, row, column], pictures[i, FOOD, row, column] = stays, food
    return pictures.reshape(len(games), -1)


def read_two_pictures(inputs: Any, close_up: int, side: int) -> Any:
    """The close-up in full, and a few numbers about the whole board.

    Each plane of the whole is summed along its rows and along its columns. A small Dense layer,
    which all eight lists of sums share, learns to measure them. Each list is also pooled with a
    stride of two, so that the network can tell odd rows from even ones on a board of any size.
    """
    layers, size, near = keras.layers, inputs.shape[1], 3 * close_up**2
    as_list = layers.Reshape((size, 1))(inputs)
    close = layers.Flatten()(layers.Cropping1D((0, size - near))(as_list))
    whole = layers.Rescaling(1.0)(layers.Cropping1D((near, 0))(as_list))  # to floats

    rows = layers.GlobalAveragePooling1D("channels_first")(layers.Reshape((side * 4, side))(whole))
    columns = layers.GlobalAveragePooling1D()(layers.Reshape((side, 4 * side))(whole))
    rows = layers.Reshape((side, 4))(rows)
    columns = layers.Permute((2, 1))(layers.Reshape((4, side))(columns))
    faint, bright = side / FULL / 16, side / BRIGHT  # a row holds much wall and body, but one head
    sums = layers.Rescaling([faint, faint, bright, bright] * 2)(
        layers.Concatenate()([rows, columns])
    )

    measures = layers.Flatten()(layers.Dense(MEASURES)(layers.Permute((2, 1))(sums)))
    pairs = layers.Reshape((-1, 2 * 8))(layers.ZeroPadding1D((0, side % 2))(sums))
    strided = layers.Rescaling(side / 2)(layers.GlobalAveragePooling1D()(pairs))
    return layers.Concatenate()([layers.Rescaling(1 / FULL)(close), measures, strided])
