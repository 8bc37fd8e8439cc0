"""The game's pictures, drawn in code. Each is a pygame surface with an alpha channel.

The agents were trained on these pixels at a zoom of 1, so a change here is a change to their game.
"""

import math
import random

import pygame

from flappy.game import BODY_INSET, GROUND, HEIGHT, LIP_HEIGHT, PIPE_WIDTH, WIDTH

Colour = tuple[int, int, int]
BIRDS: list[Colour] = [(255, 203, 71), (245, 101, 113), (177, 128, 245)]
PIPES: list[Colour] = [(98, 210, 122), (255, 152, 74)]
SKIES: list[tuple[Colour, Colour]] = [  # at the top and at the horizon: night, then day
    ((16, 19, 30), (58, 62, 120)),
    ((60, 130, 220), (170, 220, 240)),
]
BIRD_CANVAS = 42  # a square with the bird in its centre, and room for it to tilt
WINGS = (-4, 0, 4)  # how far the wing's tip is raised or lowered
GROUND_PERIOD = 24
_FINE = 4  # the bird is drawn this many times too large, then smoothed down


def _canvas(width: int, height: int, zoom: float = 1) -> pygame.Surface:
    return pygame.Surface((math.ceil(width * zoom), math.ceil(height * zoom)), pygame.SRCALPHA)


def _times(zoom: float, *lengths: int) -> list[int]:
    return [round(length * zoom) for length in lengths]


def bird(colour: Colour, wing: int, tilt: int, zoom: float = 1) -> pygame.Surface:
    body = pygame.Color(colour)
    large = _canvas(BIRD_CANVAS * _FINE, BIRD_CANVAS * _FINE)

    def at(x: float, y: float) -> tuple[float, float]:
        """From the pixels of the 34 by 24 bird to those of the large canvas."""
        return (x + 4) * _FINE, (y + 9) * _FINE

    def oval(fill: pygame.Color | Colour, x: float, y: float, width: float, height: float) -> None:
        pygame.draw.ellipse(large, fill, (at(x, y), (width * _FINE, height * _FINE)))

    pygame.draw.polygon(large, body.lerp("black", 0.2), [at(0, 7), at(8, 11), at(0, 18)])
    oval(body, 2, 0, 28, 24)
    oval(body.lerp("white", 0.55), 10, 14, 16, 9)
    pygame.draw.polygon(large, (255, 128, 64), [at(26, 10.5), at(34, 14.5), at(26, 18.5)])
    oval((255, 255, 255), 18, 4, 8, 8)
    oval((16, 19, 30), 21.5, 6, 3.5, 4)
    pygame.draw.polygon(large, body.lerp("black", 0.3), [at(17, 10), at(4, 13 + wing), at(15, 17)])
    tilted = pygame.transform.rotate(large, tilt)
    middle = tilted.subsurface(large.get_rect(center=tilted.get_rect().center))
    return pygame.transform.smoothscale(middle, _times(zoom, BIRD_CANVAS, BIRD_CANVAS))


def lower_pipe(colour: Colour) -> pygame.Surface:
    """Exactly the pipe's hit shape, lip first. The upper pipe is its mirror image."""
    base = pygame.Color(colour)
    pipe = _canvas(PIPE_WIDTH, GROUND)
    for inset, top, height in ((BODY_INSET, LIP_HEIGHT, GROUND), (0, 0, LIP_HEIGHT)):
        width = PIPE_WIDTH - 2 * inset
        pipe.fill(base, (inset, top, width, height))
        pipe.fill(base.lerp("white", 0.35), (inset + 6, top, 5, height))
        pipe.fill(base.lerp("black", 0.25), (inset + width - 10, top, 10, height))
    pipe.fill(base.lerp("black", 0.4), (BODY_INSET, LIP_HEIGHT, PIPE_WIDTH - 2 * BODY_INSET, 3))
    return pipe


def sky(top: Colour, horizon: Colour, zoom: float = 1) -> pygame.Surface:
    picture = _canvas(WIDTH, GROUND, zoom)
    width, height = picture.get_size()

    def disc(colour: pygame.Color, x: int, y: int, radius: int) -> None:
        pygame.draw.circle(picture, colour, _times(zoom, x, y), radius * zoom)

    for y in range(height):
        picture.fill(pygame.Color(top).lerp(horizon, y / height), (0, y, width, 1))
    for x, y in ((30, 70), (190, 130), (90, 220)):
        cloud = picture.get_at(_times(zoom, x, y)).lerp("white", 0.2)
        pygame.draw.rect(picture, cloud, _times(zoom, x, y, 70, 18), border_radius=int(9 * zoom))
        disc(cloud, x + 28, y + 2, 15)
        disc(cloud, x + 47, y + 5, 11)
    scatter = random.Random(0)
    for shade, rise in ((0.2, 70), (0.4, 35)):
        for x in range(0, WIDTH + 60, 60):
            centre = x + scatter.randint(-20, 20), GROUND + 70 - rise + scatter.randint(-12, 12)
            disc(pygame.Color(horizon).lerp("black", shade), *centre, 70)
    return picture


def ground(scenery: bool, zoom: float = 1) -> pygame.Surface:
    """One period wider than the screen, so that it can scroll. Without scenery it is black."""
    width = WIDTH + GROUND_PERIOD
    picture = _canvas(width, HEIGHT - GROUND, zoom)
    picture.fill((30, 35, 53) if scenery else (0, 0, 0))
    if scenery:
        picture.fill((98, 210, 122), _times(zoom, 0, 0, width, 14))
        for x in range(0, width + 1, GROUND_PERIOD):
            stripe = [(x, 3), (x + 11, 3), (x + 5, 13), (x - 6, 13)]
            pygame.draw.polygon(picture, (66, 160, 96), [_times(zoom, *xy) for xy in stripe])
    return picture
