"""An agent's games as scenes, for the demo, the GIFs and --render."""

from functools import partial

import numpy as np
import pygame

from common.evaluation import Player
from common.ui import panel
from common.ui.scenes import Scene
from snake import render
from snake.game import Game, endings

HEADLINES = {
    "wall": "HIT THE WALL",
    "body": "HIT ITSELF",
    "hunger": "STARVED",
    "won": "BOARD FILLED!",
    "cap": "CAPPED",
}


def scenes(player: Player, number: int, game: Game, values: np.ndarray | None) -> list[Scene]:
    """The scenes of a move in game `number`. At the game's end, `values` is None."""
    game = game.copy()
    stats = {"agent": player.config.agent, "game": number}
    stats |= {"foods": game["score"], "moves": game["steps"]}
    draw, text = partial(_draw, game, values), partial(render.text, game)
    scene = Scene(draw, text, stats, 1 / 30, (number, game["steps"]))
    if values is None:
        return [scene.as_ending(HEADLINES[endings(np.array([game]))[0]], "foods", game["score"])]
    return [scene]


def _draw(game: Game, values: np.ndarray | None, overlay: bool, zoom: float) -> pygame.Surface:
    picture = render.draw(game, zoom)
    return (
        panel.bars(picture, ["left", "right", "up", "down"], values, zoom) if overlay else picture
    )
