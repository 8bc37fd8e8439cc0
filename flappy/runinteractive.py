"""Play Flappy Bird yourself.

python flappy/runinteractive.py
python flappy/runinteractive.py --gap 130
python flappy/runinteractive.py --versus easy
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame

from common.backend.script import script
from common.ui import byhand
from common.ui.play import Play
from common.ui.versus import Contest, Level, Rival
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
class Options(Rules, byhand.HandOptions):
    pass


class Flappy(Play):
    """One game, which starts at the first flap."""

    TITLE, HOW_TO_START, SOUNDS = "flappy", "Space or a click flaps", SOUNDS
    CONTROLS = dict.fromkeys([pygame.K_SPACE, pygame.K_UP, pygame.K_w, CLICK], rules.FLAP)
    HELP = {"Space / Up / W / click": "flap"}
    CONTEST = Contest("pipes", "steps", 40 * rules.FPS, "40 seconds", LEVELS)

    def __init__(self, options: Options, seed: int) -> None:
        super().__init__(options.new_games(1, seed))
        self._action = rules.GLIDE
        self._steps_due = 1.0

    def press(self, key: int) -> None:
        if key in self.CONTROLS:
            self.started, self._action = True, rules.FLAP
            self.heard.append("flap")

    def advance(self, seconds: float) -> None:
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


@script
def main() -> None:
    options = byhand.parse(Options(), __doc__)

    def load_agent(name: str | None) -> Any:
        from flappy.agents import load  # only a match needs the agents

        return load(name, gap=options.gap)

    byhand.run(Flappy, options, load_agent)


if __name__ == "__main__":
    main()
