"""The window of `--render`: several games of the policy as it is now, and its curve."""

import contextlib
import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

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
SHARE = 0.1  # of the time, which the window may take from training
SHORTEST_WAIT, LONGEST_WAIT = 1 / 30, 2  # between two frames, in seconds
LONGEST_SKIP = 0.3  # seconds of play that one frame may pass over
LONGEST_MOVE, LAST_SCENE = 0.12, 0.8  # in seconds, so that the games keep up with the learning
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
        self._shown = self._due = self._policy_due = -math.inf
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
            seconds = 0 if self._window.paused else min(started - self._shown, LONGEST_SKIP)
            for projector in self._projectors:
                projector.advance(seconds, budget=0.002)
            self._draw(stats, curve)
        except Exception as error:  # the window serves training, and must never end it
            warn(f"The window of --render failed, and training goes on without it: {error}")
            self._window.open = False
        if not self._window.open:
            self.close()
        spent = time.perf_counter() - started
        self._shown = started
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
            self._projectors = [
                Projector(_brisk(self._scenes(latest, seed))) for seed in range(GAMES)
            ]
            width, height = self._projectors[0].scene.draw(False, 1).get_size()
            self._zoom = min(TILE_WIDTH / width, TILE_HEIGHT / height)

    def _draw(self, stats: Mapping[str, float], curve: Curve) -> None:
        numbers = {name: _number(value) for name, value in stats.items() if value is not None}

        def frame(zoom: float) -> pygame.Surface:
            games = panel.blank(WIDTH * zoom, (TILE_HEIGHT + CAPTION + GAP) * zoom)
            for i, projector in enumerate(self._projectors):
                game = projector.scene.draw(False, self._zoom * zoom)
                games.blit(_tile(game, projector.scene, zoom), (i * (TILE_WIDTH + GAP) * zoom, 0))
            picture = panel.above(games, _chart(curve, zoom))
            return panel.compose(picture, self._title, numbers, KEYS, zoom=zoom)

        self._window.pressed()
        self._window.show(frame)


def _brisk(scenes: Iterator[Scene]) -> Iterator[Scene]:
    """One scene for each move."""
    for _, group in itertools.groupby(scenes, lambda scene: scene.moment):
        poses = list(group)
        seconds = min(sum(pose.seconds for pose in poses), LONGEST_MOVE)
        yield replace(poses[-1], seconds=LAST_SCENE if poses[-1].banner else seconds)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _tile(game: pygame.Surface, scene: Scene, zoom: float) -> pygame.Surface:
    tile = panel.blank(TILE_WIDTH * zoom, (TILE_HEIGHT + CAPTION) * zoom)
    area = tile.blit(game, game.get_rect(center=(TILE_WIDTH * zoom / 2, TILE_HEIGHT * zoom / 2)))
    score = next(
        f"{k} {panel.shown(v)}" for k, v in scene.stats.items() if k not in ("agent", "game")
    )
    colour = panel.ACCENT if scene.banner else panel.DIM
    text = ", ".join([*scene.banner.lower().splitlines()[:1], score])
    under = TILE_WIDTH / 2, area.bottom / zoom + 8
    panel.write(tile, text, 20, colour, zoom, TILE_WIDTH, midtop=under)
    return tile


def _chart(curve: Curve, zoom: float) -> pygame.Surface:
    chart = panel.blank(WIDTH * zoom, CURVE_HEIGHT * zoom)
    label = functools.partial(panel.write, chart, size=18, colour=panel.DIM, zoom=zoom)
    panel.box(chart, panel.CARD, (0, 0, WIDTH, CURVE_HEIGHT), 10, zoom)
    label("score of training games, by step", midtop=(WIDTH // 2, 8))
    points = np.array(curve[:: 1 + len(curve) // WIDTH], float).reshape(-1, 2)
    points = points[np.isfinite(points).all(1)]
    if len(points) < 2:
        return chart
    area = pygame.Rect(70, 28, WIDTH - 84, CURVE_HEIGHT - 54)
    last, top = np.maximum(points.max(0), 1e-9)
    pixels = area.bottomleft + points / (last, top) * (area.width, -area.height)
    axes = np.array([area.topleft, area.bottomleft, area.bottomright])
    pygame.draw.lines(chart, panel.DIM, False, (axes * zoom).tolist())
    pygame.draw.lines(chart, panel.ACCENT, False, (pixels * zoom).tolist(), math.ceil(2 * zoom))
    label(_number(top), midright=(area.left - 6, area.top))
    label("0", midright=(area.left - 6, area.bottom))
    label(_number(last), topright=(area.right, area.bottom + 6))
    return chart
