"""An agent's games as scenes, for the demo, the GIFs and --render."""

from functools import partial
from typing import Any

import numpy as np
import pygame

from common.evaluation import Player
from common.ui import panel
from common.ui.scenes import Scene
from flappy import render
from flappy.game import FPS, GROUND, Game, endings
from flappy.settings import PixelRules

HEADLINES = {"upper": "TOO HIGH", "lower": "TOO LOW", "ground": "GROUNDED", "cap": "CAPPED"}


def scenes(player: Player, number: int, game: Game, values: np.ndarray | None) -> list[Scene]:
    """The scenes of a move in game `number`. At the game's end, `values` is None."""
    game = game.copy()
    stats = {"agent": player.config.agent, "game": number}
    stats |= {"pipes": game["score"], "frames": game["steps"]}
    draw, text = partial(_draw, player.config, game, values), partial(render.text, game)
    scene = Scene(draw, text, stats, 1 / FPS, (number, game["steps"]))
    if values is None:
        return [scene.as_ending(HEADLINES[endings(np.array([game]))[0]], "pipes", game["score"])]
    return [scene]


def _draw(
    config: Any, game: Game, values: np.ndarray | None, overlay: bool, zoom: float
) -> pygame.Surface:
    """An agent that sees pixels is shown the game that it sees, with or without scenery."""
    sees_pixels = isinstance(config, PixelRules)
    picture = render.draw(
        game, config.camera(render.WINDOW) if sees_pixels else render.WINDOW, zoom
    )
    if overlay and sees_pixels:  # on the ground, where nothing happens
        camera = config.own_camera()
        frame = camera.shoot(np.array([game]))[0].repeat(3 if camera.grey else 1, axis=2)
        seen = pygame.image.frombuffer(frame, (camera.columns, camera.rows), "RGB")
        width, height = camera.columns * camera.block[0] // 4, camera.rows
        area = pygame.Rect([zoom * n for n in (8, GROUND + 4, width, height)])
        picture.blit(pygame.transform.scale(seen, area.size), area)
        pygame.draw.rect(picture, panel.DIM, area, 1)
        beside = width + 16, GROUND + 4 + height / 2
        panel.write(picture, "the frame it sees", 20, panel.DIM, zoom, midleft=beside)
    return panel.bars(picture, ["glide", "flap"], values, zoom) if overlay else picture
