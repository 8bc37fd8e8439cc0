"""An agent's games as scenes, for the demo, the GIFs and --render."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pygame

from common.evaluation import Player
from common.ui import panel
from common.ui.scenes import Scene
from tetris import render
from tetris.game import Game, landing

KEY_NAMES = ["left", "right", "down", "turn right", "turn left", "drop", "hold", "wait"]
KEYBOARD_HEIGHT = 64
KEY_SECONDS, TURN_SECONDS, SLIDE_SECONDS, FALL_SECONDS = 0.1, 0.07, 0.04, 0.012


def scenes(player: Player, number: int, game: Game, values: np.ndarray | None) -> list[Scene]:
    """The scenes of a move in game `number`. At the game's end, `values` is None."""
    game = game.copy()
    steered = player.config.keys
    stats: dict[str, Any] = {"agent": player.config.agent, "game": number}
    stats |= {name: game[name] for name in ("score", "lines", "pieces")}

    def scene(game: Game, seconds: float) -> Scene:
        draw = partial(_draw_keys if steered else _draw_placements, game, values)
        return Scene(
            draw, partial(render.text, game, steered), stats, seconds, (number, game["steps"])
        )

    if values is None:
        return [
            scene(game, 0).as_ending(
                "GAME OVER" if game["over"] else "CAPPED", "points", game["score"]
            )
        ]
    if steered:
        stats["key"] = KEY_NAMES[values.argmax()]
        return [scene(game, KEY_SECONDS)]
    return [scene(game.copy(), seconds) for seconds in _fly(game, int(values.argmax()))]


def _fly(game: Game, placement: int) -> Iterator[float]:
    """Turn, slide and drop the piece, giving how long to show each pose. `place` ignores poses."""
    rotation, x, y = landing(game["columns"], game["piece"], placement)
    game["y"] = game["height"]
    yield TURN_SECONDS
    for turned in [3] if rotation == 3 else range(1, rotation + 1):  # three is one the other way
        game["rotation"] = turned
        yield TURN_SECONDS
    while game["x"] != x:
        game["x"] += 1 if game["x"] < x else -1
        yield SLIDE_SECONDS
    while game["y"] > y:
        game["y"] -= 1
        yield FALL_SECONDS
    yield SLIDE_SECONDS


def _draw_keys(game: Game, values: Any, overlay: bool, zoom: float) -> pygame.Surface:
    """The game above a keyboard, on which the key that is being pressed lights up.

    The overlay writes each key's value on it.
    """
    picture = render.draw(game, True, zoom)
    keyboard = panel.blank(picture.get_width(), KEYBOARD_HEIGHT * zoom)
    pitch = int(picture.get_width() / zoom) // 4
    for key, name in enumerate(KEY_NAMES):
        lit = values is not None and key == values.argmax()
        cap = pygame.Rect(key % 4 * pitch, 8 + key // 4 * 30, pitch - 4, 26)
        panel.box(keyboard, panel.ACCENT if lit else panel.CARD, cap, 6, zoom)
        ink = panel.BACKGROUND if lit else panel.DIM
        if overlay and values is not None:
            panel.write(keyboard, name, 17, ink, zoom, midleft=cap.move(4, 0).midleft)
            value = f"{values[key]:.2f}"
            panel.write(keyboard, value, 17, ink, zoom, midright=cap.move(-4, 0).midright)
        else:
            panel.write(keyboard, name, 18, ink, zoom, center=cap.center)
    return panel.above(picture, keyboard)


def _draw_placements(game: Game, values: Any, overlay: bool, zoom: float) -> pygame.Surface:
    """The overlay outlines the three best placements, and writes their values under the board."""
    picture = render.draw(game, False, zoom)
    if not overlay:
        return picture
    strip, width = panel.blank(picture.get_width(), 26 * zoom), picture.get_width() / zoom
    best = [] if values is None else np.argsort(-values, kind="stable")[:3].tolist()
    best = [placement for placement in best if values[placement] > values.min()]
    if values is not None and not best:
        panel.write(strip, "no placement fits", 22, panel.DIM, zoom, midtop=(width / 2, 8))
    for rank, placement in reversed(list(enumerate(best))):
        colour = (panel.ACCENT, panel.TEXT, panel.DIM)[rank]
        inset = -(2 + 6 * rank) * zoom
        for cell in render.cells(
            game["piece"], *landing(game["columns"], game["piece"], placement)
        ):
            outline = render.cell_rect(game, False, *cell, zoom).inflate(inset, inset)
            pygame.draw.rect(picture, colour, outline, max(round(2 * zoom), 1), 3)
        value, place = f"{values[placement]:,.2f}", (width * (rank + 0.5) / 3, 8)
        panel.write(strip, value, 22, colour, zoom, width / 3 - 4, midtop=place)
    return panel.above(picture, strip)
