"""The window of `--render`: several games of the policy as it is now, and its curve."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pygame

from common.backend.console import warn
from common.evaluation import Player
from common.ui import panel
from common.ui.playback import Projector, Scene
from common.ui.window import Window

GAMES = 4
TILE_WIDTH, TILE_HEIGHT, GAP, CAPTION, CURVE_HEIGHT = 200, 320, 12, 26, 150
WIDTH = GAMES * (TILE_WIDTH + GAP) - GAP
SHARE = 0.08  # of the time, which the window may take from training
SHORTEST_WAIT, LONGEST_WAIT = 1 / 30, 2  # between two frames, in seconds
POLICY_SECONDS = 0.25  # between two copies of the policy
KEYS = {"P": "pause the games", "Esc": "close"}

Curve = Sequence[tuple[int, float]]  # (step, score)


class Monitor:
    """It plays games of its own with a copy of the policy, so it changes nothing in training."""

    def __init__(self, title: str, scenes: Callable[..., Iterator[Scene]]) -> None:
        """`scenes` is the game's `watch.scenes`."""
        self._title, self._scenes = title, scenes
        self._window = Window(title, "Train without --render.")
        self._projectors: list[Projector] = []
        self._due = self._policy_due = -math.inf
        self._draw({"step": 0}, [])

    def show(
        self, make_player: Callable[[], Player], stats: Mapping[str, float], curve: Curve
    ) -> None:
        """Call it often. It draws a frame only when its share of the time has been saved up."""
        started = time.perf_counter()
        if not self._window.open or started < self._due:
            return
        try:
            if started >= self._policy_due:
                self._adopt(make_player())
                self._policy_due = started + POLICY_SECONDS
            seconds = self._window.tick(fps=0)
            for projector in self._projectors:
                projector.advance(seconds, budget=0.002)
            self._draw(stats, curve)
        except Exception as error:  # the window serves training, and must never end it
            warn(f"The window of --render failed, and training goes on without it: {error}")
            self._window.open = False
        if not self._window.open:
            self.close()
        spent = time.perf_counter() - started
        self._due = started + max(SHORTEST_WAIT, min(spent / SHARE, spent + LONGEST_WAIT))

    def close(self) -> None:
        self._window.open = False
        with contextlib.suppress(pygame.error):
            pygame.display.quit()

    def _adopt(self, player: Player) -> None:
        """Let this player take over the games, wherever they are."""
        self._player = player
        if not self._projectors:
            latest = Player(player.config, lambda games: self._player.values(games), player.step)
            self._projectors = [Projector(self._scenes(latest, seed)) for seed in range(GAMES)]
            width, height = self._projectors[0].scene.draw(False, 1).get_size()
            self._zoom = min(TILE_WIDTH / width, TILE_HEIGHT / height)

    def _draw(self, stats: Mapping[str, float], curve: Curve) -> None:
        picture = pygame.Surface((WIDTH, TILE_HEIGHT + CAPTION + GAP + CURVE_HEIGHT))
        picture.fill(panel.BACKGROUND)
        for i, projector in enumerate(self._projectors):
            tile = i * (TILE_WIDTH + GAP), 0, TILE_WIDTH, TILE_HEIGHT + CAPTION
            _draw_game(picture.subsurface(tile), projector.scene, self._zoom)
        _draw_curve(picture.subsurface(0, TILE_HEIGHT + CAPTION + GAP, WIDTH, CURVE_HEIGHT), curve)
        numbers = {name: _number(value) for name, value in stats.items() if value is not None}
        self._window.show(panel.compose(picture, self._title, numbers, KEYS))
        self._window.pressed()


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _draw_game(tile: pygame.Surface, scene: Scene, zoom: float) -> None:
    game = scene.draw(False, zoom)
    area = tile.blit(game, game.get_rect(center=(TILE_WIDTH // 2, TILE_HEIGHT // 2)))
    score = next(
        f"{k} {panel.shown(v)}" for k, v in scene.stats.items() if k not in ("agent", "game")
    )
    colour = panel.ACCENT if scene.banner else panel.DIM
    text = ", ".join([*scene.banner.lower().splitlines()[:1], score])
    panel.write(tile, text, 20, colour, room=TILE_WIDTH, midtop=(TILE_WIDTH // 2, area.bottom + 8))


def _draw_curve(chart: pygame.Surface, curve: Curve) -> None:
    pygame.draw.rect(chart, panel.CARD, chart.get_rect(), border_radius=10)
    panel.write(chart, "score of training games, by step", 18, panel.DIM, midtop=(WIDTH // 2, 8))
    points = np.array(curve[:: 1 + len(curve) // WIDTH], float).reshape(-1, 2)
    points = points[np.isfinite(points).all(1)]
    if len(points) < 2:
        return
    area = pygame.Rect(70, 28, WIDTH - 84, CURVE_HEIGHT - 54)
    last, top = np.maximum(points.max(0), 1e-9)
    pixels = area.bottomleft + points / (last, top) * (area.width, -area.height)
    pygame.draw.lines(chart, panel.DIM, False, [area.topleft, area.bottomleft, area.bottomright])
    pygame.draw.lines(chart, panel.ACCENT, False, pixels.tolist(), 2)
    panel.write(chart, _number(top), 18, panel.DIM, midright=(area.left - 6, area.top))
    panel.write(chart, "0", 18, panel.DIM, midright=(area.left - 6, area.bottom))
    panel.write(chart, _number(last), 18, panel.DIM, topright=(area.right, area.bottom + 6))
