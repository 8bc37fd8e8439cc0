"""Flappy Bird games as pixels: for the window, for the agents, and as text for a terminal.

A `Camera` paints the sprites straight into arrays, and computes only the pixels that it keeps.
`draw` puts the same sprites, in the same places, on a surface of any size.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
import pygame
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from flappy import art
from flappy import game as rules
from flappy.game import Game

GREY = np.array([0.299, 0.587, 0.114])
TILTS = (*range(rules.FLAP_TILT, rules.MIN_TILT, -rules.TILT_STEP), rules.MIN_TILT)
BIRD_POSES = list(itertools.product(art.BIRDS, art.WINGS, TILTS))

# The sprites by number, as `_sprite` makes them. Each kind has several looks.
GROUND_SPRITE = 0
SKY_SPRITES = GROUND_SPRITE + 1
PIPE_SPRITES = SKY_SPRITES + len(art.SKIES)
BIRD_SPRITES = PIPE_SPRITES + 2 * len(art.PIPES)


@dataclass(frozen=True)
class Camera:
    """Keeps one pixel from each block of the screen. The defaults give what the window shows."""

    left: int = 0
    columns: int = rules.WIDTH
    rows: int = rules.HEIGHT
    block: tuple[int, int] = (1, 1)
    """A block's width and height."""
    average: bool = False
    """Keep the mean of each block, not its first pixel."""
    grey: bool = False
    scenery: bool = True
    """Draw the sky and the ground, not black."""
    random_colours: bool = False

    def shoot(self, games: np.ndarray, *moments: int) -> np.ndarray:
        """The games as bytes by [game, row, column, channel].

        A moment is 0 for now, which is the default, or 1 for the frame before. Given both, the
        channels of the second follow those of the first.
        """
        moments, channels = moments or (0,), 1 if self.grey else 3
        frames = _backdrops(self, len(moments))[self._looks(games) % len(art.SKIES)]
        for i, ago in enumerate(moments):
            frame = frames[..., i * channels : (i + 1) * channels]
            _paint(frame, self._layers(games, ago), *_atlas(self), self.left, *self.block)
        return frames

    def _looks(self, games: np.ndarray) -> np.ndarray:
        return games["look"] * self.random_colours

    def _layers(self, games: np.ndarray, ago: float) -> np.ndarray:
        """What to draw on the sky, back to front, as [game, layer, (sprite, x, y)]."""
        look, time = self._looks(games), games["steps"] - round(ago)
        behind = round(ago * rules.SPEED)
        y = games["y"] + ago * (games["last_y"] - games["y"])
        tilt = games["last_tilt" if round(ago) else "tilt"]
        layers = np.zeros((len(games), 8, 3), np.int64)
        pipes, ground, bird = layers[:, :6], layers[:, 6], layers[:, 7]

        pipe = PIPE_SPRITES + 2 * (look // 16 % len(art.PIPES))
        pipes[:, :3, 0], pipes[:, 3:, 0] = pipe[:, None], pipe[:, None] + 1
        pipes[:, :3, 1] = pipes[:, 3:, 1] = games["pipe_x"] + behind
        pipes[:, :3, 2] = games["gap_top"] + games["gap"][:, None]
        pipes[:, 3:, 2] = games["gap_top"] - rules.GROUND
        ground[:] = GROUND_SPRITE, 0, rules.GROUND
        ground[:, 1] = -((games["steps"] * rules.SPEED - behind) % art.GROUND_PERIOD)
        pose = look // 256 % len(art.BIRDS) * len(art.WINGS) + abs(time // 3 % 4 - 2)
        bird[:, 0] = BIRD_SPRITES + pose * len(TILTS) - (tilt - rules.FLAP_TILT) // rules.TILT_STEP
        bird[:, 1] = rules.BIRD_X - (art.BIRD_CANVAS - rules.BIRD_WIDTH) // 2
        bird[:, 2] = y - (art.BIRD_CANVAS - rules.BIRD_HEIGHT) // 2
        return layers


@functools.lru_cache(maxsize=256)
def _sprite(number: int, scenery: bool, zoom: float) -> pygame.Surface:
    if number == GROUND_SPRITE:
        return art.ground(scenery, zoom)
    if number < PIPE_SPRITES:
        return art.sky(*art.SKIES[number - SKY_SPRITES], zoom)
    if number < BIRD_SPRITES:
        colour, upper = divmod(number - PIPE_SPRITES, 2)
        pipe = pygame.transform.scale_by(art.lower_pipe(art.PIPES[colour]), zoom)
        return pygame.transform.flip(pipe, False, bool(upper))
    feathers, wing, tilt = BIRD_POSES[number - BIRD_SPRITES]
    return art.bird(feathers, wing, tilt, zoom)


@functools.cache
def _backdrops(camera: Camera, moments: int) -> np.ndarray:
    """Frames of each sky, or of black. The sky stands still, so it is painted only once."""
    skies = np.zeros(
        (len(art.SKIES), camera.rows, camera.columns, 1 if camera.grey else 3), np.uint8
    )
    if camera.scenery:
        layers = np.array([[(SKY_SPRITES + sky, 0, 0)] for sky in range(len(skies))])
        _paint(skies, layers, *_atlas(camera), camera.left, *camera.block)
    return np.tile(skies, moments)


@functools.cache
def _atlas(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """All sprites' pixels end to end, and each sprite's (start, width, height, margin x, margin y).

    A pixel is its colour times its opacity, then its opacity. For a camera that averages, each
    pixel is the mean of the block that starts there, so that painting costs no more.
    """
    width, height = camera.block if camera.average else (1, 1)
    pixels, boxes, start = [], [], 0
    birds = len(BIRD_POSES) // (1 if camera.random_colours else len(art.BIRDS))
    for number in range(BIRD_SPRITES + birds):
        sprite = _sprite(number, camera.scenery, 1)
        opacity = pygame.surfarray.array_alpha(sprite).T[..., None]
        colour = pygame.surfarray.array3d(sprite).swapaxes(0, 1) * (opacity / 255)
        image = np.dstack([colour @ GREY if camera.grey else colour, opacity])
        for axis, size in enumerate((height, width)):
            margins = [(size - 1, size - 1) if other == axis else (0, 0) for other in range(3)]
            image = sliding_window_view(np.pad(image, margins), size, axis).mean(-1)
        pixels.append(image.round().astype(np.uint8).reshape(-1, image.shape[2]))
        boxes.append((start, image.shape[1], image.shape[0], width - 1, height - 1))
        start += len(pixels[-1])
    return np.concatenate(pixels), np.array(boxes)


@njit(cache=rules.CACHE, nogil=True)
def _paint(
    frames: np.ndarray,
    layers: np.ndarray,
    pixels: np.ndarray,
    boxes: np.ndarray,
    left: int,
    across: int,
    down: int,
) -> None:
    count, rows, columns, channels = frames.shape
    for i in range(count):
        for sprite, x, y in layers[i]:
            start, width, height, margin_x, margin_y = boxes[sprite]
            x, y = x - margin_x - left, y - margin_y
            first, stop = max(0, -(-x // across)), min(columns, -(-(x + width) // across))
            top, bottom = max(0, -(-y // down)), min(rows, -(-(y + height) // down))
            for c in range(channels if first < stop else 0):
                for row in range(top, bottom):
                    line = start + (row * down - y) * width - x
                    for column in range(first, stop):
                        pixel, at = (
                            np.uint64(line + column * across),
                            (i, row, np.uint64(column), c),
                        )
                        behind = (
                            frames[at] * (np.uint64(256) - pixels[pixel, channels])
                        ) >> np.uint64(8)
                        frames[at] = pixels[pixel, c] + behind


WINDOW = Camera()
# The classic agent's frame: black behind, cut to 288 by 400, every fourth pixel, in grey.
SMALL = Camera(columns=72, rows=100, block=(4, 4), grey=True, scenery=False)


def draw(game: Game, camera: Camera = WINDOW, zoom: float = 1, ago: float = 0) -> pygame.Surface:
    """The whole screen in a camera's colours, as it was `ago`, from 0 to 1, frames before."""
    games = np.array([game])
    surface = pygame.Surface((int(rules.WIDTH * zoom), int(rules.HEIGHT * zoom)))
    sky = [(SKY_SPRITES + int(camera._looks(games)[0]) % len(art.SKIES), 0, 0)]
    for number, x, y in sky * camera.scenery + camera._layers(games, ago)[0].tolist():
        if x < rules.WIDTH:
            surface.blit(_sprite(number, camera.scenery, zoom), (int(x * zoom), int(y * zoom)))
    return surface


def text(game: Game) -> str:
    """The game in a terminal's 256 colours. A character shows two blocks, one above the other."""
    camera = Camera(columns=36, rows=52, block=(8, 8), average=True, scenery=False)
    levels = np.digitize(camera.shoot(np.array([game]))[0], (48, 115, 155, 195, 235))
    frame = (16 + levels @ (36, 6, 1)).tolist()  # colours 16 to 231 are a cube of 6 levels a side
    return "\n".join(
        "".join(map("\x1b[38;5;{};48;5;{}m▀".format, upper, lower, strict=True)) + "\x1b[0m"
        for upper, lower in zip(frame[::2], frame[1::2], strict=True)
    )
