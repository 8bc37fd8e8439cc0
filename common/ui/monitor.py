"""The window of `--render`: several games of the policy as it is now, and the run's curve."""

import contextlib
import itertools
import time
from typing import Any

import pygame

from common import plot
from common.console import warn
from common.evaluation import Player
from common.run import Run
from common.ui import panel
from common.ui.scenes import Scene, endless

GAMES = 4
TILE_WIDTH, TILE_HEIGHT, GAP = 200, 320, 12
WIDTH = GAMES * (TILE_WIDTH + GAP) - GAP
SHARE = 0.1  # of the time, which the window may take from training
LONGEST_MOVE, LAST_SCENE, LONGEST_SKIP = 0.12, 0.8, 0.3  # seconds, so that games keep up
KEYS = {"P": "pause the games", "Esc": "close"}


class Monitor(contextlib.ExitStack):
    """It plays games of its own, so it changes nothing in training. Without --render it is shut."""

    def __init__(self, run: Run, draw: Any) -> None:
        """`draw` is the game's `watch.scenes`."""
        super().__init__()
        self._run, self._draw = run, draw
        self._window: Any = None
        self._games: list[Any] = []
        self._scenes: dict[int, Scene] = {}
        self._seconds_left = [0.0] * GAMES
        self._shown_at, self._due_at, self._curve_at = time.perf_counter(), 0.0, -2
        if run.config.render:
            from common.ui.window import Window

            self._window = self.enter_context(Window(run.catalog.game, "Train without --render."))

    def is_due(self) -> bool:
        return bool(self._window) and time.perf_counter() > self._due_at

    def show(self, player: Player) -> None:
        """Let this player take over the games, wherever they are, and draw a frame."""
        window, started, self._player = self._window, time.perf_counter(), player
        try:
            self._advance(0 if window.paused else min(started - self._shown_at, LONGEST_SKIP))
            window.pressed()
            window.draw(self._frame)
        except Exception as error:  # the window serves training, and must never end it
            warn(f"The window of --render failed, and training goes on without it: {error}")
            window.open = False
        if not window.open:
            self._window = None
            self.close()
        self._shown_at = started
        self._due_at = started + max(1 / 30, min((time.perf_counter() - started) / SHARE, 1))

    def _advance(self, seconds: float) -> None:
        if not self._games:
            latest = Player(
                self._player.config, lambda g: self._player.values(g), self._player.step
            )
            self._games = [endless(latest, self._draw, seed) for seed in range(GAMES)]
        for i, moves in enumerate(self._games):
            self._seconds_left[i] -= seconds
            while self._seconds_left[i] <= 0:
                move = next(moves)
                self._scenes[i], length = move[-1], sum(scene.seconds for scene in move)
                self._seconds_left[i] += min(
                    length, LAST_SCENE if move[-1].banner else LONGEST_MOVE
                )

    def _frame(self, zoom: float) -> pygame.Surface:
        run = self._run
        if self._curve_at != run.scored_at:
            self._curve, self._curve_at = _draw_curve(run), run.scored_at
        tiles = panel.beside(*(_tile(scene, zoom) for scene in self._scenes.values()))
        curve = pygame.transform.smoothscale_by(self._curve, zoom * WIDTH / self._curve.get_width())
        numbers = {"step": run.steps, "evaluation": f"{run.score:,.1f}"}
        if run.metrics.get("epsilon") is not None:
            numbers["epsilon"] = f"{run.metrics['epsilon']:.3g}"
        return panel.compose(panel.above(tiles, curve), run.catalog.game, numbers, KEYS, zoom=zoom)


def _tile(scene: Scene, zoom: float) -> pygame.Surface:
    """A game, with its score under it."""
    width, height = scene.draw(False, 1).get_size()
    game = scene.draw(False, zoom * min(TILE_WIDTH / width, TILE_HEIGHT / height))
    name, score = next(itertools.islice(scene.stats.items(), 2, None))  # after agent and game
    text = ", ".join([*scene.banner.lower().splitlines()[:1], f"{name} {score:,}"])
    colour = panel.ACCENT if scene.banner else panel.DIM
    return panel.above(game, panel.caption(text, int((TILE_WIDTH + GAP) * zoom), zoom, colour))


def _draw_curve(run: Run) -> pygame.Surface:
    import matplotlib.style
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    run.log.flush()
    dark = dict.fromkeys(["figure.facecolor", "axes.facecolor"], [c / 255 for c in panel.CARD])
    with matplotlib.style.context(["dark_background", dark]):
        figure = plot.learning_curve(run.log.folder, run.config.CURVE, height=2.8)
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return pygame.image.frombytes(pixels, size, "RGBA")
