"""An agent's games as scenes, for the demo, the GIFs and the versus window."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pygame

from common import panel
from common.evaluation import Player, moves
from common.playback import Scene, last_scene
from tetris import render
from tetris.game import Game, landing

TURN_SECONDS, SLIDE_SECONDS, FALL_SECONDS = 0.07, 0.04, 0.012


def scenes(player: Player, seed: int, episodes: int = sys.maxsize, cap: int = 0) -> Iterator[Scene]:
    for number, game, values in moves(player, seed, episodes, cap):
        stats: dict[str, Any] = {"agent": player.name, "game": number + 1}
        stats |= {name: game[name] for name in ("score", "lines", "pieces")}
        draw = functools.partial(_draw, game, values)
        text = functools.partial(render.text, game)
        if values is None:
            yield last_scene(Scene(draw, text, stats, 0), game, "points")
        else:
            for seconds in _fly(game, int(values.argmax())):
                yield Scene(draw, text, stats, seconds)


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


def _draw(game: Game, values: np.ndarray | None, overlay: bool) -> pygame.Surface:
    surface = render.draw(game, steered=False)
    if values is None or not overlay:
        return surface
    best = [p for p in np.argsort(-values, kind="stable")[:3] if values[p] > -np.inf]
    for rank, placement in reversed(list(enumerate(best))):
        colour = (panel.ACCENT, panel.TEXT, panel.DIM)[rank]
        pose = landing(game["columns"], game["piece"], placement)
        for cell in render.cells(game["piece"], *pose):
            rect = render.cell_rect(game, False, *cell)
            pygame.draw.rect(surface, colour, rect.inflate(-2 - 6 * rank, -2 - 6 * rank), 2, 3)
        panel.write(surface, f"{values[placement]:,.2f}", 22, colour, topleft=(4, 4 + 20 * rank))
    return surface
