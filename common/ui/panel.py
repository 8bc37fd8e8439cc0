"""The look that the games share: a side panel for the score and the keys, and banners."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pygame

WIDTH, MIN_HEIGHT, MARGIN = 210, 520, 18
BACKGROUND, CARD = (16, 19, 30), (30, 35, 53)
TEXT, DIM, ACCENT = (235, 238, 245), (140, 149, 175), (255, 203, 71)


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int, colour: tuple[int, ...]) -> pygame.Surface:
    return _font(size).render(text, True, colour)


def write(surface: pygame.Surface, text: str, size: int, colour: Any = TEXT, **at: Any) -> None:
    """Draw text, placed by a keyword of pygame.Rect such as `center` or `topleft`."""
    image = _lettering(text, size, colour)
    surface.blit(image, image.get_rect(**at))


def shown(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:,}"


def compose(
    picture: pygame.Surface,
    title: str,
    stats: Mapping[str, Any],
    keys: Mapping[str, str],
    banner: str = "",
) -> pygame.Surface:
    """A game's picture with the panel beside it. A banner's lines after the first are small."""
    height = max(picture.get_height() + 2 * MARGIN, MIN_HEIGHT)
    surface = pygame.Surface((picture.get_width() + WIDTH + 3 * MARGIN, height))
    surface.fill(BACKGROUND)
    area = surface.blit(picture, picture.get_rect(left=MARGIN, centery=height // 2))
    card = pygame.Rect(area.right + MARGIN, MARGIN, WIDTH, height - 2 * MARGIN)
    pygame.draw.rect(surface, CARD, card, border_radius=10)
    left, right = card.left + 14, card.right - 14

    write(surface, title.upper(), 40, ACCENT, topleft=(left, card.top + 16))
    for row, (name, value) in enumerate(stats.items()):
        y = card.top + 80 + 32 * row
        write(surface, name.upper(), 18, DIM, midleft=(left, y))
        write(surface, shown(value), 28 if len(shown(value)) < 12 else 22, midright=(right, y))
    for row, (key, meaning) in enumerate(reversed(list(keys.items()))):
        y = card.bottom - 20 - 21 * row
        write(surface, key, 19, midleft=(left, y))
        write(surface, meaning, 19, DIM, midright=(right, y))

    if banner:
        headline, *notes = banner.split("\n")
        band = pygame.Surface((area.width, 70 + 24 * len(notes)), pygame.SRCALPHA)
        band.fill((*BACKGROUND, 225))
        write(band, headline, 48, ACCENT, center=(area.width // 2, 36))
        for row, note in enumerate(notes):
            write(band, note, 22, center=(area.width // 2, 72 + 24 * row))
        surface.blit(band, band.get_rect(center=area.center))
    return surface


def bars(surface: pygame.Surface, names: Sequence[str], values: np.ndarray) -> None:
    """Lay a bar for each action's value over the top left of a picture, and pick out the best."""
    chart = pygame.Surface((200, 10 + 18 * len(names)), pygame.SRCALPHA)
    chart.fill((*BACKGROUND, 205))
    lengths = 2 + 70 * (values - values.min()) / (np.ptp(values) or 1)
    for row, name in enumerate(names):
        y = 14 + 18 * row
        colour = ACCENT if row == values.argmax() else DIM
        write(chart, name, 18, midleft=(6, y))
        pygame.draw.rect(chart, colour, (76, y - 5, int(lengths[row]), 10), border_radius=2)
        write(chart, f"{values[row]:.2f}", 18, colour, midright=(194, y))
    surface.blit(chart, (4, 4))
