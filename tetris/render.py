"""A Tetris game as a pygame surface, or as text for a terminal."""

import functools
from collections.abc import Iterable, Iterator, Sequence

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
ANSI_COLOURS = (80, 221, 141, 78, 204, 69, 215)  # the nearest of a terminal's 256
SKY = 4  # rows above the board, from which the placement game drops its pieces
SIDE, SMALL = 96, 18  # pixels: the strip for the hold and the queue, and a cell in it


def cells(piece: int, rotation: int, x: int, y: int) -> Iterator[tuple[int, int]]:
    """The column and row of each cell of a piece."""
    for i, bits in enumerate(SHAPES[piece, rotation]["columns"].tolist()):
        yield from ((x + i, y + j) for j in range(4) if (bits >> j) & 1)


def stack(game: Game) -> dict[tuple[int, int], int]:
    """The piece that filled each full cell of the board."""
    planes = zip(game["columns"].tolist(), *game["paint"].tolist(), strict=True)
    return {
        (x, y): ((ones >> y) & 1) + 2 * ((twos >> y) & 1) + 4 * ((fours >> y) & 1)
        for x, (column, ones, twos, fours) in enumerate(planes)
        for y in range(column.bit_length())
        if (column >> y) & 1
    }


def falling(game: Game) -> Iterator[tuple[int, int]]:
    return cells(*(int(game[field]) for field in ("piece", "rotation", "x", "y")))


def cell_rect(game: Game, steered: bool, x: int, y: int, zoom: float = 1) -> pygame.Rect:
    """Where `draw` puts a cell."""
    rows = int(game["height"]) + (0 if steered else SKY)
    size = max(int(zoom * min(600 // rows, 36)), 3)
    return pygame.Rect(x * size, (rows - 1 - y) * size, size, size)


@functools.lru_cache(maxsize=64)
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


@functools.lru_cache(maxsize=8)
def _label(text: str, size: int) -> pygame.Surface:
    pygame.font.init()
    return pygame.font.Font(None, max(size, 8)).render(text, True, DIM)


def draw(game: Game, steered: bool, zoom: float = 1) -> pygame.Surface:
    """A steered game shows its ghost, hold and queue. A placement game has sky above it instead."""
    corner = cell_rect(game, steered, WIDTH - 1, 0, zoom)
    size, top = corner.width, cell_rect(game, steered, 0, int(game["height"]) - 1, zoom).top
    with_side = corner.right + int(SIDE * zoom), max(corner.bottom, int(340 * zoom))
    surface = pygame.Surface(with_side if steered else corner.bottomright)
    surface.fill(BACKGROUND)
    surface.fill(WELL, (0, top, corner.right, corner.bottom - top))
    for x in range(0, corner.right + 1, size):
        surface.fill(GRID, (min(x, corner.right - 1), top, 1, corner.bottom - top))
    for y in range(top, corner.bottom + 1, size):
        surface.fill(GRID, (0, min(y, corner.bottom - 1), corner.right, 1))

    def rect(x: int, y: int) -> pygame.Rect:
        return corner.move((x - WIDTH + 1) * size, -y * size)

    piece, filled = int(game["piece"]), stack(game)
    for cell, filled_by in filled.items():
        surface.blit(_block(filled_by, size), rect(*cell))
    if steered:
        drop, line = int(game["y"]) - ghost_row(game), max(size // 20, 1)
        for x, y in falling(game):
            ghost = rect(x, y - drop).inflate(-4 * line, -4 * line)
            pygame.draw.rect(surface, COLOURS[piece], ghost, line, size // 7)
        for name, pieces, y in (("HOLD", [game["held"]], 0), ("NEXT", game["queue"], 96)):
            box = _waiting(name, pieces, zoom)
            surface.blit(box, box.get_rect(right=surface.get_width(), top=int(y * zoom)))
    for cell in falling(game):
        if cell in filled:  # the piece that ended the game, which must not hide what blocked it
            pygame.draw.rect(surface, "white", rect(*cell), max(size // 10, 1), size // 6)
        else:
            surface.blit(_block(piece, size), rect(*cell))
    return surface


def draw_clearing(game: Game, rows: Iterable[int], done: float, zoom: float) -> pygame.Surface:
    """A steered game whose full rows flash, then vanish from the middle as `done` goes to 1."""
    surface = draw(game, True, zoom)
    for y in rows:
        row = cell_rect(game, True, 0, y, zoom)
        row.width *= WIDTH
        surface.fill([int(255 * min(3 * done, 0.8))] * 3, row, pygame.BLEND_RGB_ADD)
        surface.fill(WELL, row.inflate(-row.width * min(1.5 * (1 - done), 1), 0))
    return surface


def _waiting(name: str, pieces: Sequence[int], zoom: float) -> pygame.Surface:
    """A labelled box of small pieces."""
    small, pitch = max(int(SMALL * zoom), 3), int(52 * zoom)
    box = pygame.Surface((int((SIDE - 14) * zoom), int(30 * zoom) + pitch * len(pieces)))
    box.fill(BACKGROUND)
    pygame.draw.rect(box, WELL, box.get_rect(), border_radius=small // 2)
    box.blit(_label(name, small), (small // 2, small // 2))
    for place, piece in enumerate(pieces, 1):
        if piece != NO_PIECE:
            shape = SHAPES[piece, 0]
            left = (box.get_width() - shape["width"] * small) // 2
            bottom = pitch * place + shape["height"] * small // 2
            for x, y in cells(piece, 0, 0, 0):
                box.blit(_block(piece, small), (left + x * small, bottom - (y + 1) * small))
    return box


def text(game: Game, steered: bool) -> str:
    """The game in a terminal's 256 colours, two characters a cell."""
    filled = stack(game) | dict.fromkeys(falling(game), int(game["piece"]))
    height = int(game["height"])
    lines = []
    for y in reversed(range(height if steered else height + SKY)):
        wall, empty = ("|", " .") if y < height else (" ", "  ")
        row = (
            f"\x1b[38;5;{ANSI_COLOURS[filled[x, y]]}m██\x1b[0m" if (x, y) in filled else empty
            for x in range(WIDTH)
        )
        lines.append(wall + "".join(row) + wall)
    if steered:
        names = [*DRAWINGS, "-"]
        lines[0] += f"  hold {names[game['held']]}"
        lines[1] += f"  next {' '.join(names[piece] for piece in game['queue'])}"
    return "\n".join([*lines, "+" + "--" * WIDTH + "+"])
