"""The rules of Tetris, once, for the placement game, the key-press game and play by hand.

A game is one record of a NumPy array, so one kernel call steps a whole batch.

A board is ten integers, one a column. Bit r of a column is the cell r rows above the floor, so a
column's height is its bit length, and the full rows are the AND of all ten.
"""

import os
from typing import Any

import numpy as np
from numba import config, njit, types
from numba.extending import intrinsic

WIDTH = 10
MIN_HEIGHT, MAX_HEIGHT = 4, 40
RANDOMIZERS = ("bag", "uniform")
TOP_OUTS = ("overflow", "blocked")
PREVIEWS = 4
LINES_PER_LEVEL = 12
PLACEMENTS = 4 * WIDTH  # a placement is rotation * WIDTH + the piece's leftmost column
KEYS = 8
LEFT, RIGHT, DOWN, CLOCKWISE, COUNTERCLOCKWISE, HARD_DROP, HOLD, NOTHING = range(KEYS)
NO_PIECE = -1

# Each piece as it appears, top row first, in the square that it turns in.
DRAWINGS = {
    "I": ".... #### .... ....",
    "O": "## ##",
    "T": ".#. ### ...",
    "S": ".## ##. ...",
    "Z": "##. .## ...",
    "J": "#.. ### ...",
    "L": "..# ### ...",
}
PIECES = len(DRAWINGS)


def _record(*fields: tuple[Any, ...]) -> np.dtype:
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


SHAPE = _record(
    ("columns", np.int64, 4),  # the cells, as bits like a board's
    ("bottoms", np.int64, 4),  # the lowest cell of each column
    ("width", np.int64),
    ("height", np.int64),
    ("left", np.int64),  # where the cells lie in the square, from its left side and its top
    ("top", np.int64),
    ("distinct", np.bool_),  # False if an earlier rotation has the same cells
)

GAME = _record(
    ("columns", np.int64, WIDTH),
    ("paint", np.int64, (3, WIDTH)),  # three more boards: the bits of each cell's piece number
    ("height", np.int64),
    ("piece", np.int64),  # the falling piece, and the bottom left corner of its cells
    ("rotation", np.int64),
    ("x", np.int64),
    ("y", np.int64),
    ("queue", np.int64, PREVIEWS),
    ("held", np.int64),
    ("bag", np.int64),  # bit p is set once piece p has left the current bag
    ("random", np.uint64),
    ("score", np.int64),
    ("lines", np.int64),
    ("pieces", np.int64),
    ("steps", np.int64),
    ("uniform", np.bool_),
    ("blocked_ends", np.bool_),  # the placement game's harder rule: see `place`
    ("levels", np.bool_),
    ("can_hold", np.bool_),
    ("over", np.bool_),
)
Game = Any  # one record of GAME

OUTCOME = _record(
    ("columns", np.int64, WIDTH),  # the board after a placement, with its full rows cleared
    ("cleared", np.int64),  # those rows, as bits
    ("y", np.int64),  # the row that the piece landed on
    ("game", np.int32),
    ("placement", np.int32),
)


def _compute_shapes() -> np.ndarray:
    shapes = np.zeros((PIECES, 4), SHAPE)
    for piece, drawing in enumerate(DRAWINGS.values()):
        square = np.array([[cell == "#" for cell in row] for row in drawing.split()])
        for rotation, shape in enumerate(shapes[piece]):
            rows, columns = np.nonzero(np.rot90(square, -rotation))
            shape.left, shape.top = columns.min(), rows.min()
            shape.width, shape.height = np.ptp(columns) + 1, np.ptp(rows) + 1
            for x, y in zip(columns - columns.min(), rows.max() - rows, strict=True):
                shape.columns[x] |= 1 << y
                shape.bottoms[x] = y  # rows come top first, so the last one seen is the lowest
            shape.distinct = (
                shape.columns.tolist() not in shapes[piece, :rotation]["columns"].tolist()
            )
    return shapes


SHAPES = _compute_shapes()  # [piece, quarter turns clockwise]
SPAWN_LEFT = np.array([WIDTH // 2 - len(drawing.split()) // 2 for drawing in DRAWINGS.values()])
# [piece, placement]: is it inside the walls, and no repeat of an earlier rotation?
LEGAL = (
    SHAPES["distinct"][..., None] & (np.arange(WIDTH) + SHAPES["width"][..., None] <= WIDTH)
).reshape(PIECES, PLACEMENTS)

# numba keeps compiled code beside this file or else under the home folder, if it may write there.
CACHE = any(os.access(os.path.expanduser(p), os.W_OK) for p in (os.path.dirname(__file__), "~"))


def new_games(
    count: int,
    seed: int,
    first: int = 0,
    height: int = 20,
    randomizer: str = "bag",
    levels: bool = False,
    top_out: str = "overflow",
) -> np.ndarray:
    """Games number `first` onwards of a seed. Each has a random stream of its own."""
    if height not in range(MIN_HEIGHT, MAX_HEIGHT + 1):
        raise ValueError(f"height must be from {MIN_HEIGHT} to {MAX_HEIGHT}, not {height!r}")
    if randomizer not in RANDOMIZERS:
        raise ValueError(f"randomizer must be 'bag' or 'uniform', not {randomizer!r}")
    if top_out not in TOP_OUTS:
        raise ValueError(f"top_out must be 'overflow' or 'blocked', not {top_out!r}")
    games = np.zeros(count, GAME)
    games["blocked_ends"] = top_out == "blocked"
    games["height"], games["uniform"], games["levels"] = height, randomizer == "uniform", levels
    games["random"] = np.random.PCG64(seed).advance(first).random_raw(count)
    restart(games, np.ones(count, np.bool_))
    return games


@njit(cache=CACHE, nogil=True)
def restart(games: np.ndarray, which: np.ndarray) -> None:
    """Start the chosen games afresh. Their random streams go on."""
    for i in np.flatnonzero(which):
        game = games[i]
        for x in range(WIDTH):
            game.columns[x] = game.paint[0, x] = game.paint[1, x] = game.paint[2, x] = 0
        game.score = game.lines = game.pieces = game.steps = game.bag = 0
        game.held, game.can_hold, game.over = NO_PIECE, True, False
        for _ in range(PREVIEWS + 1):
            _spawn(game, _next_piece(game))


@njit(cache=CACHE, nogil=True)
def _next_piece(game: Game) -> int:
    """Take the front of the queue, and draw a piece for its back."""
    while True:
        game.random = game.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        drawn = (np.int64(game.random >> np.uint64(32)) * PIECES) >> 32
        if game.uniform or not (game.bag >> drawn) & 1:
            break
    game.bag = (game.bag | (1 << drawn)) % ((1 << PIECES) - 1)  # all seven out: a new bag
    front = game.queue[0]
    for i in range(PREVIEWS - 1):
        game.queue[i] = game.queue[i + 1]
    game.queue[PREVIEWS - 1] = drawn
    return front


@njit(cache=CACHE, nogil=True)
def _spawn(game: Game, piece: int) -> None:
    shape = SHAPES[piece, 0]
    game.piece, game.rotation = piece, 0
    game.x, game.y = SPAWN_LEFT[piece] + shape.left, game.height - shape.top - shape.height


@intrinsic
def _leading_zeros(_typing: Any, integer: Any) -> Any:
    """One instruction of the processor, for which numba has no function."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], context.get_constant(types.boolean, False))

    return integer(integer), emit


if config.DISABLE_JIT:  # the same in plain Python, for --debug
    _leading_zeros = lambda integer: 64 - int(integer).bit_length()  # noqa: E731


@njit(cache=CACHE, forceinline=True)
def column_height(column: int) -> int:
    return 64 - _leading_zeros(column)


@njit(cache=CACHE, forceinline=True)
def _remove_rows(columns: np.ndarray, rows: int) -> None:
    while rows:
        below = (1 << (column_height(rows) - 1)) - 1  # everything under the highest of them
        for x in range(WIDTH):
            columns[x] = (columns[x] & below) | ((columns[x] >> 1) & ~below)
        rows &= below


@njit(cache=CACHE, forceinline=True)
def _stamp(columns: np.ndarray, shape: Any, x: int, y: int) -> None:
    for i in range(4):  # a loop of fixed length is much quicker, and the extra columns are empty
        columns[min(x + i, WIDTH - 1)] |= shape.columns[i] << y


@njit(cache=CACHE, forceinline=True)
def _settle(columns: np.ndarray, shape: Any, x: int, y: int) -> int:
    """Add a piece to a board and clear the full rows. Returns those rows, as bits."""
    _stamp(columns, shape, x, y)
    full = columns[0]
    for i in range(1, WIDTH):
        full &= columns[i]
    _remove_rows(columns, full)
    return full


@njit(cache=CACHE, forceinline=True)
def points(lines: Any) -> Any:
    """What a piece scores when it clears this many lines."""
    return 1 + 10 * lines * lines


@njit(cache=CACHE, nogil=True)
def level(game: Game) -> int:
    return game.lines // LINES_PER_LEVEL if game.levels else 0


@njit(cache=CACHE, nogil=True)
def _lock(game: Game) -> None:
    """Fix the falling piece where it is, score it, and bring the next one."""
    shape = SHAPES[game.piece, game.rotation]
    full = _settle(game.columns, shape, game.x, game.y)
    for bit in range(3):
        if (game.piece >> bit) & 1:
            _stamp(game.paint[bit], shape, game.x, game.y)
        _remove_rows(game.paint[bit], full)
    lines = 0
    while full:
        full &= full - 1  # clears the lowest bit
        lines += 1
    game.score += (level(game) // 2 + 1) * points(lines)
    game.lines += lines
    game.pieces += 1
    game.can_hold = True
    _spawn(game, _next_piece(game))


# The placement game: choose a rotation and a column, and the piece drops from above the board.


@njit(cache=CACHE, forceinline=True)
def landing(columns: np.ndarray, piece: int, placement: int) -> tuple[int, int, int]:
    """The rotation, x and y at which a dropped piece rests. One past the wall is pushed inside."""
    rotation = placement // WIDTH
    shape = SHAPES[piece, rotation]
    x, y = min(placement % WIDTH, WIDTH - shape.width), 0
    for i in range(4):
        if i < shape.width:
            y = max(y, column_height(columns[x + i]) - shape.bottoms[i])
    return rotation, x, y


@njit(cache=CACHE, nogil=True)
def outcomes(games: np.ndarray) -> np.ndarray:
    """What each legal placement that does not end its game would do. The games stay as they are."""
    results = np.empty(len(games) * PLACEMENTS, OUTCOME)
    count = 0
    for i, game in enumerate(games):
        for placement in range(PLACEMENTS):
            if not LEGAL[game.piece, placement]:
                continue
            rotation, x, y = landing(game.columns, game.piece, placement)
            shape = SHAPES[game.piece, rotation]
            if y + shape.height > game.height:
                continue
            result = results[count]
            result.game, result.placement, result.y = i, placement, y
            for column in range(WIDTH):
                result.columns[column] = game.columns[column]
            result.cleared = _settle(result.columns, shape, x, y)
            count += 1
    return results[:count]


@njit(cache=CACHE, nogil=True)
def by_placement(count: int, results: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """A number for each outcome, laid out as [game, placement]. The rest is minus infinity."""
    table = np.full((count, PLACEMENTS), -np.inf)
    for i, result in enumerate(results):
        table[result.game, result.placement] = numbers[i]
    return table


@njit(cache=CACHE, nogil=True)
def place(games: np.ndarray, placements: np.ndarray) -> None:
    """Drop each game's piece. One that sticks out of the top ends its game before lines clear.

    Under the rule `blocked`, so does a next piece that would overlap the stack, if it were put in
    the middle with its top in the second row.
    """
    for i, game in enumerate(games):
        if game.over:
            continue
        game.steps += 1
        game.rotation, game.x, game.y = landing(game.columns, game.piece, placements[i])
        game.over = game.y + SHAPES[game.piece, game.rotation].height > game.height
        if not game.over:
            _lock(game)
            shape = SHAPES[game.piece, 0]
            x, y = WIDTH // 2 - shape.width // 2, game.height - 1 - shape.height
            game.over = game.blocked_ends and not _fits(game, 0, x, y)


def endings(games: np.ndarray) -> np.ndarray:
    """Why each game ended. One that is not over was stopped at a cap."""
    return np.where(games["over"], "top", "cap")


# The key-press game and the game by hand: steer a falling piece.


@njit(cache=CACHE, nogil=True)
def _fits(game: Game, rotation: int, x: int, y: int) -> bool:
    shape = SHAPES[game.piece, rotation]
    if x < 0 or x + shape.width > WIDTH or y < 0:
        return False
    overlap = 0
    for i in range(shape.width):
        overlap |= game.columns[x + i] & (shape.columns[i] << y)
    return overlap == 0


@njit(cache=CACHE, nogil=True)
def move(game: Game, right: int, up: int, turns: int) -> bool:
    """Shift the falling piece, or turn it in its square, if there is room. No wall kicks."""
    rotation = (game.rotation + turns) % 4
    old, new = SHAPES[game.piece, game.rotation], SHAPES[game.piece, rotation]
    x = game.x + right + new.left - old.left
    y = game.y + up + (old.top + old.height) - (new.top + new.height)
    if not _fits(game, rotation, x, y):
        return False
    game.rotation, game.x, game.y = rotation, x, y
    return True


@njit(cache=CACHE, nogil=True)
def ghost_row(game: Game) -> int:
    """The row on which the falling piece would land."""
    y = game.y
    while _fits(game, game.rotation, game.x, y - 1):
        y -= 1
    return y


@njit(cache=CACHE, nogil=True)
def fall(game: Game) -> None:
    """Gravity: the piece falls a row, or locks. The game ends if the next piece has no room."""
    if not game.over and not move(game, 0, -1, 0):
        _lock(game)
        game.over = not _fits(game, game.rotation, game.x, game.y)


@njit(cache=CACHE, nogil=True)
def press(game: Game, key: int) -> None:
    """Apply one key, without gravity."""
    if game.over:
        return
    if key in (LEFT, RIGHT):
        move(game, 1 if key == RIGHT else -1, 0, 0)
    elif key in (CLOCKWISE, COUNTERCLOCKWISE):
        move(game, 0, 0, 1 if key == CLOCKWISE else -1)
    elif key == DOWN:
        move(game, 0, -1, 0)
    elif key == HARD_DROP:
        game.y = ghost_row(game)
        fall(game)
    elif key == HOLD and game.can_hold:
        piece = _next_piece(game) if game.held == NO_PIECE else game.held
        game.held, game.can_hold = game.piece, False
        _spawn(game, piece)
        game.over = not _fits(game, game.rotation, game.x, game.y)


@njit(cache=CACHE, nogil=True)
def step_keys(games: np.ndarray, keys: np.ndarray) -> None:
    """Press one key in each game. Gravity follows every key but the hard drop."""
    for i, game in enumerate(games):
        if game.over:
            continue
        game.steps += 1
        press(game, keys[i])
        if keys[i] != HARD_DROP:
            fall(game)


@njit(cache=CACHE, nogil=True)
def screen(games: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For games of one height, the board and the falling piece as [game, row from the top, x]."""
    height = games[0].height
    boards = np.empty((len(games), height, WIDTH), np.uint8)
    pieces = np.zeros_like(boards)
    for i, game in enumerate(games):
        for row in range(height):
            for x in range(WIDTH):
                boards[i, row, x] = (game.columns[x] >> (height - 1 - row)) & 1
        shape = SHAPES[game.piece, game.rotation]
        for y in range(min(shape.height, height - game.y)):
            for x in range(shape.width):
                pieces[i, height - 1 - game.y - y, game.x + x] = (shape.columns[x] >> y) & 1
    return boards, pieces
