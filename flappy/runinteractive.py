"""Play Flappy Bird yourself.

python flappy/runinteractive.py
python flappy/runinteractive.py --gap 130
python flappy/runinteractive.py --versus easy
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.script

    common.script.start()

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame

from common import flags
from common.script import script
from common.ui.byhand import GameWindow, HandOptions, Play, Scoreboard
from common.ui.versus import Level, Match, Rival
from common.ui.window import CLICK
from flappy import game as rules
from flappy import render
from flappy.settings import Rules
from flappy.sounds import SOUNDS

LEVELS = {
    "easy": Level("qtable", slips=0.005),
    "medium": Level("qtable", slips=0.002),
    "hard": Level("qtable", slips=0.0005),
    "unbeatable": Level("qtable", endless=True),
}


@dataclass(frozen=True)
class Options(Rules, HandOptions):
    pass


class Flappy(Play):
    """One game, which starts at the first flap."""

    TITLE, HOW_TO_START, SOUNDS = "flappy", "Space or a click flaps", SOUNDS
    CONTROLS = dict.fromkeys([pygame.K_SPACE, pygame.K_UP, pygame.K_w, CLICK], rules.FLAP)
    HELP = {"Space / Up / W / click": "flap"}
    MATCH = Match("pipes", "steps", 40 * rules.FPS, "40 seconds", LEVELS)

    def __init__(self, options: Options, seed: int) -> None:
        super().__init__(options.new_games(1, seed), seed)
        self._action = rules.GLIDE
        self._steps_due = 1.0

    def press(self, key: int) -> None:
        if key in self.CONTROLS:
            self.started, self._action = True, rules.FLAP
            self.heard.append("flap")

    def advance(self, seconds: float, held: set[int]) -> None:
        self._steps_due += seconds * rules.FPS * self.started
        while self._steps_due > 1 and not self.ended:
            self._steps_due -= 1
            score = self.game["score"]
            rules.step(self.games, np.array([self._action]))
            self._action = rules.GLIDE
            if self.game["over"]:
                self.heard.append("crash")
            elif self.game["score"] > score:
                self.heard.append("point")

    def stats(self) -> dict[str, Any]:
        return {"seconds": self.game["steps"] // rules.FPS}

    def picture(self, zoom: float) -> pygame.Surface:
        return self._draw(self.game, zoom)

    def rivals_picture(self, rival: Rival, zoom: float) -> pygame.Surface:
        return self._draw(rival.game, zoom)

    def _draw(self, game: rules.Game, zoom: float) -> pygame.Surface:
        """The window has two frames for each of the game's, so it also shows what lies between."""
        return render.draw(
            game, zoom=zoom, ago=0 if self.ended or game["over"] else 1 - self._steps_due
        )


def load_rival(options: Options) -> Rival | None:
    if options.versus is None:
        return None
    from flappy.agents import load  # only a match needs the agents

    return Rival(options.versus, Flappy.MATCH, lambda name: load(name, gap=options.gap))


def play_one_game(window: GameWindow, play: Flappy, board: Scoreboard) -> None:
    while window.open:
        seconds = window.tick()  # waits for the next frame. In a pause it gives 0
        for key in window.game_keys(play):
            if board.asks_for_new_game(key):
                return
            if not play.ended:
                play.press(key)
        if not window.paused:
            play.advance(seconds, window.held)
            board.advance(seconds)
        window.speaker.play(play.heard)
        window.show(board)


@script
def main() -> None:
    options = flags.parse(Options(), __doc__)
    with GameWindow(Flappy) as window:
        rival = load_rival(options)
        window.get_ready(Flappy(options, 0), rival)
        while window.open:
            play = Flappy(options, options.next_seed())
            with closing(Scoreboard(play, rival, options)) as board:
                play_one_game(window, play, board)


if __name__ == "__main__":
    main()
