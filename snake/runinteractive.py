"""Play Snake yourself.

python snake/runinteractive.py
python snake/runinteractive.py --board 32x24 --speed 12
python snake/runinteractive.py --versus easy
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.script

    common.script.start()

from collections import deque
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pygame

from common import flags
from common.script import script
from common.ui.byhand import GameWindow, HandOptions, Play, Scoreboard
from common.ui.versus import Level, Match, Rival
from snake import game as rules
from snake import render
from snake.settings import Rules
from snake.sounds import SOUNDS

LEVELS = {
    "easy": Level("ppo", slips=0.35),
    "medium": Level("ppo", slips=0.15),
    "hard": Level("ppo"),
    "unbeatable": Level("ppo", endless=True),
}
MAX_QUEUED = 4


@dataclass(frozen=True)
class Options(Rules, HandOptions):
    speed: Annotated[float, flags.real(0.5, 60)] = 7.0
    """Moves a second."""


class Snake(Play):
    """One game, which starts at the first key. Quick turns wait in a queue, one for each move."""

    TITLE, HOW_TO_START, SOUNDS = "snake", "An arrow key starts", SOUNDS
    CONTROLS = {
        **dict.fromkeys([pygame.K_LEFT, pygame.K_a], rules.LEFT),
        **dict.fromkeys([pygame.K_RIGHT, pygame.K_d], rules.RIGHT),
        **dict.fromkeys([pygame.K_UP, pygame.K_w], rules.UP),
        **dict.fromkeys([pygame.K_DOWN, pygame.K_s], rules.DOWN),
    }
    HELP = {"Arrows / WASD": "turn"}
    MATCH = Match("foods", "steps", 300, "300 moves", LEVELS)

    def __init__(self, options: Options, seed: int) -> None:
        super().__init__(options.new_games(1, seed), seed)
        self._turns: deque[int] = deque()
        self._speed = options.speed
        self._moves_due = 1.0

    def press(self, key: int) -> None:
        if key not in self.CONTROLS or len(self._turns) == MAX_QUEUED:
            return
        last = self._turns[-1] if self._turns else self.game["heading"]
        if not self.started or self.CONTROLS[key] not in (last, rules.OPPOSITE[last]):
            self._turns.append(self.CONTROLS[key])
            self.started = True
            self.heard.append("turn")

    def advance(self, seconds: float, held: set[int]) -> None:
        self._moves_due += seconds * self._speed * self.started
        while self._moves_due > 1 and not self.ended:
            self._moves_due -= 1
            score = self.game["score"]
            direction = self._turns.popleft() if self._turns else self.game["heading"]
            rules.step(self.games, np.array([direction]))
            if self.game["score"] > score:
                self.heard.append("eat")
            elif self.game["over"]:
                self.heard.append("crash")

    def ending(self) -> str:
        headlines = {"won": "BOARD FILLED!", "hunger": "STARVED"}
        return headlines.get(rules.endings(self.games)[0], "GAME OVER")

    def stats(self) -> dict[str, Any]:
        return {"moves": self.game["steps"]}

    def picture(self, zoom: float) -> pygame.Surface:
        return self._draw(self.game, zoom)

    def rivals_picture(self, rival: Rival, zoom: float) -> pygame.Surface:
        return self._draw(rival.game, zoom)

    def _draw(self, game: rules.Game, zoom: float) -> pygame.Surface:
        """The head glides into its cell, and arrives just as the next move is made."""
        return render.draw(game, zoom, ago=0 if self.ended else 1 - self._moves_due)


def load_rival(options: Options) -> Rival | None:
    if options.versus is None:
        return None
    from snake.agents import load  # only a match needs the agents

    return Rival(options.versus, Snake.MATCH, lambda name: load(name, board=options.board))


def play_one_game(window: GameWindow, play: Snake, board: Scoreboard) -> None:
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
    with GameWindow(Snake) as window:
        rival = load_rival(options)
        window.get_ready(Snake(options, 0), rival)
        while window.open:
            play = Snake(options, options.next_seed())
            with closing(Scoreboard(play, rival, options)) as board:
                play_one_game(window, play, board)


if __name__ == "__main__":
    main()
