"""The look that the games share: a side panel for the score, the keys and banners.

Nothing is ever laid over a game's picture. Sizes and places are given for a zoom of 1, and are
drawn at the window's zoom, so that they are sharp at any size.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pygame

WIDTH, MIN_HEIGHT, MARGIN, PADDING = 210, 484, 18, 14
HEADER, STAT_ROW, KEY_ROW, BAR_ROW = 96, 28, 19, 18
BACKGROUND, CARD = (16, 19, 30), (30, 35, 53)
TEXT, DIM, ACCENT = (235, 238, 245), (140, 149, 175), (255, 203, 71)


@functools.lru_cache(maxsize=64)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int, colour: tuple[int, ...], room: float) -> pygame.Surface:
    while size > 8 and _font(size).size(text)[0] > room:
        size -= 1
    return _font(size).render(text, True, colour)


def write(
    surface: pygame.Surface,
    text: str,
    size: int,
    colour: Any = TEXT,
    zoom: float = 1,
    room: float = np.inf,
    **at: Any,
) -> None:
    """Draw text, placed by a point of pygame.Rect such as `center`, and no wider than `room`."""
    image = _lettering(text, max(round(size * zoom), 8), colour, room * zoom)
    place = {point: (x * zoom, y * zoom) for point, (x, y) in at.items()}
    surface.blit(image, image.get_rect(**place))


def box(surface: pygame.Surface, colour: Any, rect: Any, radius: int, zoom: float = 1) -> None:
    pygame.draw.rect(surface, colour, [n * zoom for n in rect], border_radius=int(radius * zoom))


def blank(width: float, height: float) -> pygame.Surface:
    surface = pygame.Surface((int(width), int(height)))
    surface.fill(BACKGROUND)
    return surface


def shown(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:,}"


def beside(*pictures: pygame.Surface, margin: int = 0) -> pygame.Surface:
    """Pictures in a row, with a margin around each."""
    width = sum(picture.get_width() + margin for picture in pictures) + margin
    surface = blank(width, max(picture.get_height() for picture in pictures) + 2 * margin)
    left, middle = margin, surface.get_height() // 2
    for picture in pictures:
        left = surface.blit(picture, picture.get_rect(left=left, centery=middle)).right + margin
    return surface


def above(*pictures: pygame.Surface) -> pygame.Surface:
    """Pictures in a column, from the top down."""
    width = max(picture.get_width() for picture in pictures)
    surface, top = blank(width, sum(picture.get_height() for picture in pictures)), 0
    for picture in pictures:
        top = surface.blit(picture, picture.get_rect(centerx=width // 2, top=top)).bottom
    return surface


def caption(text: str, width: int, zoom: float, colour: Any = TEXT) -> pygame.Surface:
    """A line of text, to go above or below a picture that is `width` pixels wide."""
    strip, room = blank(width, 26 * zoom), width / zoom
    write(strip, text, 22, colour, zoom, room, midtop=(room / 2, 2))
    return strip


def card(
    title: str,
    stats: Mapping[str, Any],
    keys: Mapping[str, str],
    banner: str,
    height: int,
    zoom: float,
) -> pygame.Surface:
    """The panel, for a picture `height` pixels high. A banner takes the place of the title."""
    needed = HEADER + STAT_ROW * len(stats) + KEY_ROW * len(keys) + 2 * PADDING
    bottom = max(height / zoom, MIN_HEIGHT, needed)
    surface = blank(WIDTH * zoom, round(bottom * zoom))
    text = functools.partial(write, surface, zoom=zoom)
    left, right, middle, room = PADDING, WIDTH - PADDING, WIDTH / 2, WIDTH - 2 * PADDING
    box(surface, CARD, (0, 0, WIDTH, bottom), 10, zoom)

    headline, *notes = (banner or title.upper()).split("\n")
    if banner:
        box(surface, ACCENT, (0, 0, WIDTH, HEADER), 10, zoom)
    y = HEADER / 2 - 10 * len(notes)
    text(headline, 44, BACKGROUND if banner else ACCENT, room=room, center=(middle, y + 2))
    for row, note in enumerate(notes):
        text(note, 21, BACKGROUND, room=room, center=(middle, y + 29 + 19 * row))

    for row, (name, value) in enumerate(stats.items()):
        y = HEADER + 22 + STAT_ROW * row
        text(name.upper(), 18, DIM, midleft=(left, y))
        text(shown(value), 28, room=room - 9 * len(name) - 6, midright=(right, y))
    for row, (key, meaning) in enumerate(reversed(list(keys.items()))):
        y = bottom - 18 - KEY_ROW * row
        text(key, 19, midleft=(left, y))
        text(meaning, 19, DIM, midright=(right, y))
    return surface


def compose(
    picture: pygame.Surface,
    title: str,
    stats: Mapping[str, Any],
    keys: Mapping[str, str],
    banner: str = "",
    zoom: float = 1,
) -> pygame.Surface:
    """A game's picture with the panel beside it. A banner's lines after the first are small."""
    side = card(title, stats, keys, banner, picture.get_height(), zoom)
    return beside(picture, side, margin=int(MARGIN * zoom))


def bars(
    picture: pygame.Surface, names: Sequence[str], values: np.ndarray | None, zoom: float = 1
) -> pygame.Surface:
    """A picture with a bar under it for each action's value, or with the space for them."""
    chart = blank(240 * zoom, (8 + BAR_ROW * len(names)) * zoom)
    if values is not None:
        possible = values[np.isfinite(values)]
        low, spread = (possible.min(), np.ptp(possible) or 1) if len(possible) else (0, 1)
        for row, (name, value) in enumerate(zip(names, values, strict=True)):
            y = 17 + BAR_ROW * row
            colour = ACCENT if row == values.argmax() else DIM
            length = 2 + 120 * (value - low) / spread if np.isfinite(value) else 0
            write(chart, name, 18, TEXT, zoom, midleft=(0, y))
            box(chart, colour, (56, y - 5, float(length), 10), 2, zoom)
            write(chart, f"{value:.2f}", 18, colour, zoom, midright=(240, y))
    return above(picture, chart)
