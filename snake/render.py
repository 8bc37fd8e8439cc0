"""A Snake game as a pygame surface, or as text for a terminal."""

import functools
import itertools

import numpy as np
import pygame

from snake.game import DX, DY, MAX_CELLS, Game

TILES = (23, 27, 42), (28, 33, 50)
HEAD, TAIL, FOOD = (98, 210, 122), (60, 130, 220), (245, 101, 113)
WHITE, DARK = (235, 238, 245), (16, 19, 30)


def body(game: Game) -> list[tuple[int, int]]:
    """The x and y of each segment, head first."""
    cells = game["trail"][(game["moves"] - np.arange(game["length"])) % MAX_CELLS]
    rows, columns = np.divmod(cells, game["columns"])
    return list(zip(columns.tolist(), rows.tolist(), strict=True))


def _colours(length: int) -> list[list[int]]:
    return np.linspace(HEAD, TAIL, max(length, 8)).astype(int).tolist()


@functools.lru_cache(maxsize=4)
def _floor(columns: int, rows: int, size: int) -> pygame.Surface:
    surface = pygame.Surface((columns * size, rows * size))
    for x, y in itertools.product(range(columns), range(rows)):
        surface.fill(TILES[(x + y) % 2], (x * size, y * size, size, size))
    return surface


def draw(game: Game) -> pygame.Surface:
    columns, rows = int(game["columns"]), int(game["rows"])
    size = max(min(640 // columns, 484 // rows), 10)
    surface = _floor(columns, rows, size).copy()
    inset = max(size // 8, 1)

    def box(x: int, y: int) -> pygame.Rect:
        return pygame.Rect(x * size + inset, y * size + inset, size - 2 * inset, size - 2 * inset)

    if not game["won"]:
        food = box(*divmod(int(game["food"]), columns)[::-1])
        pygame.draw.ellipse(surface, FOOD, food)
        pygame.draw.ellipse(surface, HEAD, (food.centerx, food.top - inset, size // 4, size // 6))

    boxes = [box(*cell) for cell in body(game)]
    links = zip(boxes, [boxes[0], *boxes], _colours(len(boxes)), strict=False)
    for this, ahead, colour in reversed(list(links)):
        pygame.draw.rect(surface, colour, this.union(ahead), border_radius=size // 3)

    forward = pygame.Vector2(int(DX[game["heading"]]), int(DY[game["heading"]])) * size
    for side in (-90, 90):
        eye = boxes[0].center + forward * 0.1 + forward.rotate(side) * 0.18
        pygame.draw.circle(surface, WHITE, eye, size * 0.13)
        pygame.draw.circle(surface, DARK, eye + forward * 0.04, size * 0.07)
    return surface


def text(game: Game) -> str:
    """The board in ANSI colours, two characters a cell."""
    columns, paint = int(game["columns"]), "\x1b[38;2;{};{};{}m{}\x1b[0m"
    grid = [[" ."] * columns for _ in range(game["rows"])]
    grid[game["food"] // columns][game["food"] % columns] = paint.format(*FOOD, "()")
    for (x, y), colour in zip(body(game), _colours(game["length"]), strict=False):
        grid[y][x] = paint.format(*colour, "██")
    grid[game["y"]][game["x"]] = paint.format(*WHITE, "██")
    edge = "+" + "--" * columns + "+"
    return "\n".join([edge, *("|" + "".join(row) + "|" for row in grid), edge])
