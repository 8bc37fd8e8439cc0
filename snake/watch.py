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
from snake.game import Game, endings

HEADLINES = {
    "wall": "HIT THE WALL",
    "body": "HIT ITSELF",
    "hunger": "STARVED",
    "won": "BOARD FILLED!",
    "cap": "CAPPED",
}


def scenes(
    player: Player,
    seed: int,
    episodes: int = sys.maxsize,
    cap: int = 0,
    first: int = 0,
    start: int = 0,
    seconds: float = 1 / 30,
) -> Iterator[Scene]:
    for number, game, values in moves(player, seed, episodes, cap, first, start):
        stats = {
            "agent": player.name,
            "game": number,
            "foods": game["score"],
            "moves": game["steps"],
        }
        draw = functools.partial(_draw, game, values)
        scene = Scene(
            draw, functools.partial(render.text, game), stats, seconds, (number, game["steps"])
        )
        yield scene if values is not None else last_scene(scene, game, "foods", ending(game))


def ending(game: Game) -> str:
    return HEADLINES[endings(np.array([game]))[0]]


def _draw(game: Game, values: np.ndarray | None, overlay: bool, zoom: float) -> pygame.Surface:
    picture = render.draw(game, zoom)
    return (
        panel.bars(picture, ["left", "right", "up", "down"], values, zoom) if overlay else picture
    )
