"""An agent's games as scenes, for the demo, the GIFs and the versus window."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pygame

from common.evaluation import Player
from common.evaluation.moves import moves
from common.ui import panel
from common.ui.playback import Scene, last_scene
from flappy import agents, render
from flappy.game import FPS, GROUND, Game, endings
from flappy.settings import PixelRules

HEADLINES = {"upper": "TOO HIGH", "lower": "TOO LOW", "ground": "GROUNDED", "cap": "CAPPED"}


def scenes(
    player: Player,
    seed: int,
    episodes: int = sys.maxsize,
    cap: int = 0,
    first: int = 0,
    start: int = 0,
) -> Iterator[Scene]:
    for number, game, values in moves(player, seed, episodes, cap, first, start):
        stats = {
            "agent": player.name,
            "game": number,
            "pipes": game["score"],
            "frames": game["steps"],
        }
        draw = functools.partial(_draw, player.config, game, values)
        scene = Scene(
            draw, functools.partial(render.text, game), stats, 1 / FPS, (number, game["steps"])
        )
        yield scene if values is not None else last_scene(scene, game, "pipes", ending(game))


def ending(game: Game) -> str:
    return HEADLINES[endings(np.array([game]))[0]]


def _draw(
    config: Any, game: Game, values: np.ndarray | None, overlay: bool, zoom: float
) -> pygame.Surface:
    """An agent that sees pixels is shown the game that it sees, with or without scenery."""
    sees_pixels = isinstance(config, PixelRules)
    picture = render.draw(
        game, config.camera(render.WINDOW) if sees_pixels else render.WINDOW, zoom
    )
    if overlay and sees_pixels:  # on the ground, where nothing happens
        camera = agents.FILES[config.agent].camera(config)
        frame = camera.shoot(np.array([game]))[0].repeat(3 if camera.grey else 1, axis=2)
        seen = pygame.image.frombuffer(frame, (camera.columns, camera.rows), "RGB")
        width, height = camera.columns * camera.block[0] // 4, camera.rows
        area = pygame.Rect([zoom * n for n in (8, GROUND + 4, width, height)])
        picture.blit(pygame.transform.scale(seen, area.size), area)
        pygame.draw.rect(picture, panel.DIM, area, 1)
        beside = width + 16, GROUND + 4 + height / 2
        panel.write(picture, "the frame it sees", 20, panel.DIM, zoom, midleft=beside)
    return panel.bars(picture, ["glide", "flap"], values, zoom) if overlay else picture
