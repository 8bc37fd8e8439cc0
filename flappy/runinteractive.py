"""Play Flappy Bird yourself.

python flappy/runinteractive.py
python flappy/runinteractive.py --gap 130 --versus qtable
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from dataclasses import dataclass

import numpy as np
import pygame

from common.backend.script import script
from common.ui import panel
from common.ui.byhand import KEYS, HandOptions, open_window, parse, play
from common.ui.window import Window
from flappy import game as rules
from flappy import render, watch
from flappy.agents import load
from flappy.settings import Rules
from flappy.sounds import Speaker

FLAP_KEYS = {pygame.K_SPACE, pygame.K_UP, pygame.K_w}
HELP = {"Space / Up / W": "flap", "M": "mute", **KEYS}


@dataclass(frozen=True)
class Options(Rules, HandOptions):
    pass


class Match:
    """One game, which starts at the first flap."""

    def __init__(self, options: Options, seed: int, speaker: Speaker) -> None:
        self._games = options.new_games(1, seed)
        self.game = self._games[0]
        self.started = False
        self._speaker = speaker
        self._flap = False
        self._waited = 0.0

    def press(self, key: int) -> None:
        self._speaker.muted ^= key == pygame.K_m
        if key in FLAP_KEYS:
            self.started = self._flap = True

    def advance(self, seconds: float) -> None:
        self._waited += seconds * self.started
        while self._waited >= 1 / rules.FPS and not self.game["over"]:
            self._waited -= 1 / rules.FPS
            score = self.game["score"]
            rules.step(self._games, np.array([int(self._flap)]))
            heard = {
                "flap": self._flap,
                "point": self.game["score"] > score,
                "crash": self.game["over"],
            }
            for sound in filter(heard.get, heard):
                self._speaker.play(sound)
            self._flap = False

    def frame(self, window: Window) -> pygame.Surface:
        stats = {"pipes": self.game["score"], "sound": "off" if self._speaker.muted else "on"}
        banner = "GAME OVER\nR plays again" if self.game["over"] else ""
        banner = window.banner(banner if self.started else "READY\nSpace flaps")
        return panel.compose(render.draw(self.game), "flappy", stats, HELP, banner)


@script
def main() -> None:
    options = parse(Options(), __doc__)
    window = open_window("flappy")
    player = None
    if options.versus is not None:
        player = load(options.versus or None, gap=options.gap).player
    speaker = Speaker()
    for seed in options.seeds(window):
        rival = watch.scenes(player, seed, episodes=1) if player else None
        play(window, Match(options, seed, speaker), rival, seed)


if __name__ == "__main__":
    main()
