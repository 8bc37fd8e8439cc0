"""A Snake game as a pygame surface, or as text for a terminal."""

import functools
import itertools

import numpy as np
import pygame

from snake.game import DX, DY, HISTORY, MAX_CELLS, Game

TILES, WALL = ((23, 27, 42), (28, 33, 50)), (72, 81, 112)
HEAD, TAIL, FOOD = (98, 210, 122), (60, 130, 220), (245, 101, 113)
WHITE, DARK, CRASH = (235, 238, 245), (16, 19, 30), (255, 203, 71)
# The nearest of a terminal's 256 colours. The body's run from its head to its tail.
ANSI_HEAD, ANSI_FOOD, ANSI_BODY = 255, 204, (78, 79, 73, 74, 68)


def body(game: Game, more: int = 0) -> list[tuple[int, int]]:
    """The x and y of each segment, head first, and of `more` cells that the tail has left."""
    cells = game["trail"][(game["moves"] - np.arange(game["length"] + more)) % MAX_CELLS]
    rows, columns = np.divmod(cells, game["columns"])
    return list(zip(columns.tolist(), rows.tolist(), strict=True))


@functools.lru_cache(maxsize=4)
def _floor(columns: int, rows: int, size: int) -> pygame.Surface:
    surface = pygame.Surface((columns * size, rows * size))
    for x, y in itertools.product(range(columns), range(rows)):
        surface.fill(TILES[(x + y) % 2], (x * size, y * size, size, size))
    pygame.draw.rect(surface, WALL, surface.get_rect(), max(size // 16, 1))
    return surface


def _spine(game: Game, ago: float) -> np.ndarray:
    """The points that the body runs through, in cells. Only its two ends lie between cells."""
    if not ago:
        return np.array(body(game))
    *cells, left = np.array(body(game, more=1), float)
    if game["hunger"] == 0:  # it has just grown, so its tail stood still
        left = cells[-1]
    head = cells[0] + ago * ([*cells, left][1] - cells[0])
    tail = cells[-1] + ago * (left - cells[-1])
    return np.array([head, *cells[1:], tail])


def draw(game: Game, zoom: float = 1, ago: float = 0) -> pygame.Surface:
    """The board as it was `ago`, from 0 to 1, moves before, which lets the snake glide."""
    columns, rows = int(game["columns"]), int(game["rows"])
    size = max(int(zoom * max(min(640 // columns, 484 // rows), 10)), 3)
    surface = _floor(columns, rows, size).copy()
    inset = max(size // 8, 1)
    crashed = game["steps"] > game["moves"]
    ago = 0 if game["over"] or not game["moves"] else ago

    def box(x: float, y: float) -> pygame.Rect:
        return pygame.Rect(round(x * size), round(y * size), size, size).inflate(
            -2 * inset, -2 * inset
        )

    if not game["won"]:
        cell = game["foods"][(game["moves"] - 1) % HISTORY] if ago > 0.5 else game["food"]
        food = box(*divmod(int(cell), columns)[::-1])
        pygame.draw.ellipse(surface, FOOD, food)
        pygame.draw.ellipse(surface, HEAD, (food.centerx, food.top - inset, size // 4, size // 6))

    boxes = [box(*point) for point in _spine(game, ago).tolist()]
    colours = np.linspace(HEAD, TAIL, max(game["length"] + 1, 8)).astype(int).tolist()
    for this, ahead, colour in reversed(
        list(zip(boxes, [boxes[0], *boxes], colours, strict=False))
    ):
        is_beside = abs(this.x - ahead.x) + abs(this.y - ahead.y) <= size + 1
        joined = this.union(ahead) if is_beside else this
        pygame.draw.rect(surface, colour, joined, border_radius=size // 3)

    head = pygame.Vector2(boxes[0].center)
    forward = pygame.Vector2(int(DX[game["heading"]]), int(DY[game["heading"]])) * size
    for side in (-90, 90):
        eye = head + forward * 0.1 + forward.rotate(side) * 0.18
        pygame.draw.circle(surface, WHITE, eye, size * 0.13)
        pygame.draw.circle(surface, DARK, eye + forward * 0.04, size * 0.07)
    if crashed:  # a spark on the edge that it ran into
        rays = (forward.rotate(22.5 * i) * (0.1 if i % 2 else 0.24) for i in range(16))
        pygame.draw.polygon(surface, CRASH, [head + forward * 0.42 + ray for ray in rays])
    return surface


def text(game: Game) -> str:
    """The board in a terminal's 256 colours, two characters a cell."""
    columns, paint = int(game["columns"]), "\x1b[38;5;{}m{}\x1b[0m"
    grid = [[" ."] * columns for _ in range(game["rows"])]
    grid[game["food"] // columns][game["food"] % columns] = paint.format(ANSI_FOOD, "()")
    for back, (x, y) in enumerate(body(game)):
        grid[y][x] = paint.format(ANSI_BODY[back * len(ANSI_BODY) // game["length"]], "██")
    grid[game["y"]][game["x"]] = paint.format(ANSI_HEAD, "██")
    edge = "+" + "--" * columns + "+"
    return "\n".join([edge, *("|" + "".join(row) + "|" for row in grid), edge])
