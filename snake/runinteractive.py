"""Play Snake yourself.

python snake/runinteractive.py
python snake/runinteractive.py --board 32x24 --speed 12 --versus
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from collections import deque
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pygame

from common import flags
from common.backend.script import script
from common.ui import panel
from common.ui.byhand import KEYS, HandOptions, open_window, parse, play
from common.ui.window import Window
from snake import game as rules
from snake import render, watch
from snake.agents import load
from snake.settings import Rules

CONTROLS = {
    **dict.fromkeys([pygame.K_LEFT, pygame.K_a], rules.LEFT),
    **dict.fromkeys([pygame.K_RIGHT, pygame.K_d], rules.RIGHT),
    **dict.fromkeys([pygame.K_UP, pygame.K_w], rules.UP),
    **dict.fromkeys([pygame.K_DOWN, pygame.K_s], rules.DOWN),
}
HELP = {"Arrows / WASD": "turn", **KEYS}
MAX_QUEUED = 4


@dataclass(frozen=True)
class Options(Rules, HandOptions):
    speed: Annotated[float, flags.real(0.5, 60)] = 7
    """Moves a second."""


class Match:
    """One game, which starts at the first key. Quick turns wait in a queue, one for each move."""

    def __init__(self, options: Options, seed: int) -> None:
        self._games = options.new_games(1, seed)
        self.game = self._games[0]
        self.started = False
        self._turns: deque[int] = deque()
        self._speed = options.speed
        self._moves_due = 0.0

    def press(self, key: int) -> None:
        if key not in CONTROLS or len(self._turns) == MAX_QUEUED:
            return
        last = self._turns[-1] if self._turns else self.game["heading"]
        if not self.started or CONTROLS[key] not in (last, rules.OPPOSITE[last]):
            self._turns.append(CONTROLS[key])
            self.started = True

    def advance(self, seconds: float) -> None:
        self._moves_due += seconds * self._speed * self.started
        while self._moves_due >= 1:
            self._moves_due -= 1
            direction = self._turns.popleft() if self._turns else self.game["heading"]
            rules.step(self._games, np.array([direction]))

    def frame(self, window: Window) -> pygame.Surface:
        game = self.game
        stats = {"foods": game["score"], "moves": game["steps"]}
        banner = "" if self.started else "READY\nAn arrow key starts"
        if game["over"]:
            banner = f"{watch.ending(game) or 'GAME OVER'}\nR plays again"
        return panel.compose(render.draw(game), "snake", stats, HELP, window.banner(banner))


@script
def main() -> None:
    options = parse(Options(), __doc__)
    window = open_window("snake")
    player = None
    if options.versus is not None:
        player = load(options.versus or None, board=options.board).player
    for seed in options.seeds(window):
        rival = (
            watch.scenes(player, seed, episodes=1, seconds=1 / options.speed) if player else None
        )
        play(window, Match(options, seed), rival, seed)


if __name__ == "__main__":
    main()
