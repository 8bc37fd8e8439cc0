"""Play Tetris yourself.

python tetris/runinteractive.py
python tetris/runinteractive.py --versus survival --seed 7
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from dataclasses import dataclass

import pygame

from common.backend.script import script
from common.ui import panel
from common.ui.byhand import KEYS, HandOptions, open_window, parse, play
from common.ui.window import Window
from tetris import game as rules
from tetris import render, watch
from tetris.agents import load
from tetris.settings import KeyRules

CONTROLS = {
    pygame.K_LEFT: rules.LEFT,
    pygame.K_a: rules.LEFT,
    pygame.K_RIGHT: rules.RIGHT,
    pygame.K_d: rules.RIGHT,
    pygame.K_DOWN: rules.DOWN,
    pygame.K_s: rules.DOWN,
    pygame.K_UP: rules.CLOCKWISE,
    pygame.K_w: rules.CLOCKWISE,
    pygame.K_z: rules.COUNTERCLOCKWISE,
    pygame.K_SPACE: rules.HARD_DROP,
    pygame.K_c: rules.HOLD,
}
HELP = {
    "Left / A": "left",
    "Right / D": "right",
    "Up / W": "turn right",
    "Z": "turn left",
    "Down / S": "soft drop",
    "Space": "hard drop",
    "C": "hold",
    **KEYS,
}
REPEAT_DELAY = 0.17  # seconds before a held key repeats
REPEAT_EVERY = {rules.LEFT: 0.05, rules.RIGHT: 0.05, rules.DOWN: 0.04}


@dataclass(frozen=True)
class Options(KeyRules, HandOptions):
    pass


def gravity_seconds(level: int) -> float:
    """How long a piece takes to fall one row."""
    return max(0.85**level, 0.05)


class Match:
    """One game, with the clocks that turn real time into gravity and repeated keys."""

    def __init__(self, options: Options, seed: int) -> None:
        games = rules.new_games(1, seed, 0, options.height, options.randomizer, levels=True)
        self.game = games[0]
        self.started = True
        self._waited = 0.0
        self._repeat_in: dict[int, float] = {}

    def press(self, key: int) -> None:
        action = CONTROLS.get(key, rules.NOTHING)
        before = self.game["pieces"], self.game["y"]
        rules.press(self.game, action)
        if action in REPEAT_EVERY:
            self._repeat_in.setdefault(key, REPEAT_DELAY)
        if self.game["pieces"] != before[0] or action == rules.DOWN and self.game["y"] != before[1]:
            self._waited = 0

    def advance(self, seconds: float) -> None:
        held = pygame.key.get_pressed()
        self._repeat_in = {
            key: left - seconds for key, left in self._repeat_in.items() if held[key]
        }
        for key, left in self._repeat_in.items():
            if left <= 0:
                self.press(key)
                self._repeat_in[key] = left + REPEAT_EVERY[CONTROLS[key]]
        self._waited += seconds
        if self._waited >= gravity_seconds(rules.level(self.game)):
            self._waited = 0
            rules.fall(self.game)

    def frame(self, window: Window) -> pygame.Surface:
        game = self.game
        stats = {"score": game["score"], "lines": game["lines"], "level": rules.level(game)}
        banner = window.banner("GAME OVER\nR plays again" if game["over"] else "")
        return panel.compose(render.draw(game, steered=True), "tetris", stats, HELP, banner)


@script
def main() -> None:
    options = parse(Options(), __doc__)
    window = open_window("tetris")
    player = None
    if options.versus is not None:
        player = load(
            options.versus or None, height=options.height, randomizer=options.randomizer
        ).player
    for seed in options.seeds(window):
        rival = watch.scenes(player, seed, episodes=1) if player else None
        play(window, Match(options, seed), rival, seed)


if __name__ == "__main__":
    main()
