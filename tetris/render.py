"""A Tetris game as a pygame surface, or as text for a terminal."""

import functools
from collections.abc import Iterator

import pygame

from tetris.game import DRAWINGS, NO_PIECE, SHAPES, WIDTH, Game, ghost_row

BACKGROUND, WELL, GRID, DIM = (16, 19, 30), (23, 27, 42), (33, 39, 59), (140, 149, 175)
COLOURS = [  # I, O, T, S, Z, J, L
    (72, 202, 228),
    (255, 203, 71),
    (177, 128, 245),
    (98, 210, 122),
    (245, 101, 113),
    (92, 138, 250),
    (255, 152, 74),
]
SKY = 4  # rows above the board, from which the placement game drops its pieces
SIDE, SMALL = 96, 18  # pixels: the strip for the hold and the queue, and a cell in it


def cells(piece: int, rotation: int, x: int, y: int) -> Iterator[tuple[int, int]]:
    """The column and row of each cell of a piece."""
    for i, bits in enumerate(SHAPES[piece, rotation]["columns"].tolist()):
        yield from ((x + i, y + j) for j in range(4) if bits >> j & 1)


def stack(game: Game) -> dict[tuple[int, int], int]:
    """The piece that filled each full cell of the board."""
    planes = zip(game["columns"].tolist(), *game["paint"].tolist(), strict=True)
    return {
        (x, y): (ones >> y & 1) + 2 * (twos >> y & 1) + 4 * (fours >> y & 1)
        for x, (column, ones, twos, fours) in enumerate(planes)
        for y in range(column.bit_length())
        if column >> y & 1
    }


def falling(game: Game) -> Iterator[tuple[int, int]]:
    return cells(*(int(game[field]) for field in ("piece", "rotation", "x", "y")))


def cell_rect(game: Game, steered: bool, x: int, y: int) -> pygame.Rect:
    """Where `draw` puts a cell."""
    rows = int(game["height"]) + (0 if steered else SKY)
    size = min(600 // rows, 36)
    return pygame.Rect(x * size, (rows - 1 - y) * size, size, size)


@functools.cache
def _block(piece: int, size: int) -> pygame.Surface:
    colour = pygame.Color(COLOURS[piece])
    block = pygame.Surface((size, size), pygame.SRCALPHA)
    face = block.get_rect().inflate(-2, -2)
    pygame.draw.rect(block, colour.lerp("black", 0.3), face, border_radius=size // 6)
    face.height -= size // 8
    pygame.draw.rect(block, colour, face, border_radius=size // 6)
    shine = (size // 5, size // 6, size - 2 * (size // 5), max(size // 10, 1))
    pygame.draw.rect(block, colour.lerp("white", 0.4), shine, border_radius=2)
    return block


@functools.cache
def _label(text: str) -> pygame.Surface:
    pygame.font.init()
    return pygame.font.Font(None, 18).render(text, True, DIM)


def draw(game: Game, steered: bool) -> pygame.Surface:
    """A steered game shows its ghost, hold and queue. A placement game has sky above it instead."""
    corner = cell_rect(game, steered, WIDTH - 1, 0)
    size, top = corner.width, cell_rect(game, steered, 0, int(game["height"]) - 1).top
    extent = (corner.right + SIDE, max(corner.bottom, 340)) if steered else corner.bottomright
    surface = pygame.Surface(extent)
    surface.fill(BACKGROUND)
    surface.fill(WELL, (0, top, corner.right, corner.bottom - top))
    for x in range(0, corner.right + 1, size):
        surface.fill(GRID, (min(x, corner.right - 1), top, 1, corner.bottom - top))
    for y in range(top, corner.bottom + 1, size):
        surface.fill(GRID, (0, min(y, corner.bottom - 1), corner.right, 1))

    def rect(x: int, y: int) -> pygame.Rect:
        return corner.move((x - WIDTH + 1) * size, -y * size)

    piece = int(game["piece"])
    for cell, filled_by in stack(game).items():
        surface.blit(_block(filled_by, size), rect(*cell))
    if steered:
        drop = int(game["y"]) - ghost_row(game)
        for x, y in falling(game):
            pygame.draw.rect(surface, COLOURS[piece], rect(x, y - drop).inflate(-4, -4), 1, 4)
        _draw_waiting(surface, "HOLD", [int(game["held"])], corner.right + 14, 0)
        _draw_waiting(surface, "NEXT", game["queue"].tolist(), corner.right + 14, 96)
    for cell in falling(game):
        surface.blit(_block(piece, size), rect(*cell))
    return surface


def _draw_waiting(
    surface: pygame.Surface, name: str, pieces: list[int], left: int, top: int
) -> None:
    box = pygame.Rect(left, top, SIDE - 14, 30 + 52 * len(pieces))
    pygame.draw.rect(surface, WELL, box, border_radius=8)
    surface.blit(_label(name), (left + 8, top + 8))
    for place, piece in enumerate(pieces):
        if piece != NO_PIECE:
            shape = SHAPES[piece, 0]
            x0 = box.centerx - shape["width"] * SMALL // 2
            y0 = top + 52 + 52 * place + shape["height"] * SMALL // 2
            for x, y in cells(piece, 0, 0, 0):
                surface.blit(_block(piece, SMALL), (x0 + x * SMALL, y0 - (y + 1) * SMALL))


def text(game: Game, steered: bool) -> str:
    """The game in ANSI colours, two characters a cell."""
    filled = stack(game) | dict.fromkeys(falling(game), int(game["piece"]))
    height = int(game["height"])
    lines = []
    for y in reversed(range(height if steered else height + SKY)):
        wall, empty = ("|", " .") if y < height else (" ", "  ")
        row = (
            "\x1b[38;2;{};{};{}m██\x1b[0m".format(*COLOURS[filled[x, y]])
            if (x, y) in filled
            else empty
            for x in range(WIDTH)
        )
        lines.append(wall + "".join(row) + wall)
    if steered:
        names = [*DRAWINGS, "-"]
        lines[0] += f"  hold {names[game['held']]}"
        lines[1] += f"  next {' '.join(names[piece] for piece in game['queue'])}"
    return "\n".join([*lines, "+" + "--" * WIDTH + "+"])
