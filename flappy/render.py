"""Flappy Bird games as pixels: for the window, for the agents, and as text for a terminal.

One painter draws them all, straight into arrays. A `Camera` says which pixels it is to compute.
"""

import functools
from dataclasses import dataclass

import numpy as np
import pygame
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from flappy import art
from flappy import game as rules
from flappy.game import Game

GREY = np.array([0.299, 0.587, 0.114])
TILTS = [*range(rules.FLAP_TILT, rules.MIN_TILT, -rules.TILT_STEP), rules.MIN_TILT]

# The sprites by number, in the order that `_sprites` makes them. Each kind has several looks.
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

    def shoot(self, games: np.ndarray, ago: int = 0) -> np.ndarray:
        """The games now, or `ago` = 1 frame before, as bytes by [game, row, column, channel]."""
        pixels, boxes = _atlas(self)
        frames = np.zeros((len(games), self.rows, self.columns, pixels.shape[1] - 1), np.uint8)
        _paint(frames, self._layers(games, ago), pixels, boxes, self.left, *self.block)
        return frames

    def _layers(self, games: np.ndarray, ago: int) -> np.ndarray:
        """What to draw, back to front, as [game, layer, (sprite, x, y)]."""
        look = games["look"] * self.random_colours
        time = games["steps"] - ago
        y, tilt = (games["last_y"], games["last_tilt"]) if ago else (games["y"], games["tilt"])
        layers = np.zeros((len(games), 9, 3), np.int64)
        sky, pipes, ground, bird = layers[:, 0], layers[:, 1:7], layers[:, 7], layers[:, 8]

        sky[:, 0] = SKY_SPRITES + look % len(art.SKIES)
        pipe = PIPE_SPRITES + 2 * (look // 16 % len(art.PIPES))
        pipes[:, :3, 0], pipes[:, 3:, 0] = pipe[:, None], pipe[:, None] + 1
        pipes[:, :3, 1] = pipes[:, 3:, 1] = games["pipe_x"] + ago * rules.SPEED
        pipes[:, :3, 2] = games["gap_top"] + games["gap"][:, None]
        pipes[:, 3:, 2] = games["gap_top"] - rules.GROUND
        ground[:] = GROUND_SPRITE, 0, rules.GROUND
        ground[:, 1] = -(time * rules.SPEED % art.GROUND_PERIOD)
        pose = look // 256 % len(art.BIRDS) * len(art.WINGS) + abs(time // 3 % 4 - 2)
        bird[:, 0] = BIRD_SPRITES + pose * len(TILTS) - (tilt - rules.FLAP_TILT) // rules.TILT_STEP
        bird[:, 1] = rules.BIRD_X - (art.BIRD_CANVAS - rules.BIRD_WIDTH) // 2
        bird[:, 2] = y - (art.BIRD_CANVAS - rules.BIRD_HEIGHT) // 2
        return layers if self.scenery else np.ascontiguousarray(layers[:, 1:])


def _sprites(scenery: bool, random_colours: bool) -> list[pygame.Surface]:
    pipes = [art.lower_pipe(colour) for colour in art.PIPES]
    birds = art.BIRDS if random_colours else art.BIRDS[:1]
    return [
        art.ground(scenery),
        *(art.sky(*colours) for colours in art.SKIES),
        *(pygame.transform.flip(pipe, False, upper) for pipe in pipes for upper in (False, True)),
        *(art.bird(colour, wing, tilt) for colour in birds for wing in art.WINGS for tilt in TILTS),
    ]


@functools.cache
def _atlas(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """All sprites' pixels end to end, and each sprite's (start, width, height, margin x, margin y).

    A pixel is its colour times its opacity, then its opacity. For a camera that averages, each
    pixel is the mean of the block that starts there, so that painting costs no more.
    """
    width, height = camera.block if camera.average else (1, 1)
    pixels, boxes, start = [], [], 0
    for sprite in _sprites(camera.scenery, camera.random_colours):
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
                        behind = frames[at] * np.uint64(256 - pixels[pixel, channels]) >> 8
                        frames[at] = pixels[pixel, c] + behind


WINDOW = Camera()
# The classic agent's frame: black behind, cut to 288 by 400, every fourth pixel, in grey.
SMALL = Camera(columns=72, rows=100, block=(4, 4), grey=True, scenery=False)


def draw(game: Game, camera: Camera = WINDOW) -> pygame.Surface:
    frame = camera.shoot(np.array([game]))[0]
    return pygame.image.frombuffer(frame, (camera.columns, camera.rows), "RGB")


def text(game: Game) -> str:
    """The game in ANSI colours. A character shows two blocks, one above the other."""
    camera = Camera(columns=36, rows=52, block=(8, 8), average=True, scenery=False)
    frame = camera.shoot(np.array([game]))[0].tolist()
    cell = "\x1b[38;2;{};{};{};48;2;{};{};{}m▀"
    return "\n".join(
        "".join(cell.format(*top, *bottom) for top, bottom in zip(upper, lower, strict=True))
        + "\x1b[0m"
        for upper, lower in zip(frame[::2], frame[1::2], strict=True)
    )
