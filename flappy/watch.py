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


def _draw(config: Any, game: Game, values: np.ndarray | None, overlay: bool) -> pygame.Surface:
    """An agent that sees pixels is shown the game that it sees, with or without scenery."""
    sees_pixels = isinstance(config, PixelRules)
    surface = render.draw(game, config.camera(render.WINDOW) if sees_pixels else render.WINDOW)
    if not overlay:
        return surface
    surface = panel.bars(surface, ["glide", "flap"], values)
    if sees_pixels:
        camera = config.camera(agents.FILES[config.agent].CAMERA)
        frame = camera.shoot(np.array([game]))[0].repeat(3, axis=2)
        seen = pygame.image.frombuffer(frame, (camera.columns, camera.rows), "RGB")
        size = camera.columns * camera.block[0] // 4, camera.rows
        area = surface.blit(pygame.transform.scale(seen, size), (8, GROUND + 4))
        pygame.draw.rect(surface, panel.DIM, area, 1)
        panel.write(
            surface, "the frame it sees", 20, panel.DIM, midleft=(area.right + 8, area.centery)
        )
    return surface
