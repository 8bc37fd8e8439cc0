"""An agent's games as scenes, for the demo, the GIFs and the versus window."""

import functools
import sys
from collections.abc import Iterator

import numpy as np
import pygame

from common.evaluation import Player
from common.evaluation.moves import moves
from common.ui import panel
from common.ui.playback import Scene, last_scene
from snake import render
from snake.game import Game


def scenes(
    player: Player, seed: int, episodes: int = sys.maxsize, cap: int = 0, seconds: float = 1 / 30
) -> Iterator[Scene]:
    for number, game, values in moves(player, seed, episodes, cap):
        stats = {
            "agent": player.name,
            "game": number + 1,
            "foods": game["score"],
            "moves": game["steps"],
        }
        draw = functools.partial(_draw, game, values)
        scene = Scene(draw, functools.partial(render.text, game), stats, seconds)
        yield scene if values is not None else last_scene(scene, game, "foods", ending(game))


def ending(game: Game) -> str:
    """The headline for a game that ended in something other than a crash."""
    starved = game["over"] and game["moves"] == game["steps"]
    return "BOARD FILLED!" if game["won"] else "STARVED" if starved else ""


def _draw(game: Game, values: np.ndarray | None, overlay: bool) -> pygame.Surface:
    surface = render.draw(game)
    return panel.bars(surface, ["left", "right", "up", "down"], values) if overlay else surface
