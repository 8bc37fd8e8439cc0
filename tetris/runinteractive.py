"""Play Tetris yourself.

python tetris/runinteractive.py
python tetris/runinteractive.py --level 8
python tetris/runinteractive.py --versus easy
python tetris/runinteractive.py --versus survival --seed 7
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

import pygame

from common import flags
from common.script import script
from common.ui.byhand import GameWindow, HandOptions, Play, Scoreboard
from common.ui.versus import Level, Match, Rival
from tetris import game as rules
from tetris import render
from tetris.controls import MAX_LEVEL, Controls
from tetris.settings import KeyRules
from tetris.sounds import SOUNDS

LEVELS = {
    "easy": Level("dellacherie", slips=0.6),
    "medium": Level("dellacherie"),
    "hard": Level("dqn"),
    "unbeatable": Level("dt20", endless=True),
}
# Seconds until a held key first repeats, and then between its repeats.
REPEATS = {rules.LEFT: (0.17, 0.05), rules.RIGHT: (0.17, 0.05), rules.DOWN: (0.1, 0.035)}
CLEAR_SECONDS, RIVALS_DROP_SECONDS = 0.3, 0.25


@dataclass(frozen=True)
class Options(KeyRules, HandOptions):
    level: Annotated[int, flags.whole(0, MAX_LEVEL)] = 0
    """The level to start at. Higher ones fall faster and score more."""


class Tetris(Play):
    """One game. It stands still while full rows vanish, and keys wait for it in a queue."""

    TITLE, HOW_TO_START, SOUNDS = "tetris", "Space starts", SOUNDS
    CONTROLS = {
        **dict.fromkeys([pygame.K_LEFT, pygame.K_a], rules.LEFT),
        **dict.fromkeys([pygame.K_RIGHT, pygame.K_d], rules.RIGHT),
        **dict.fromkeys([pygame.K_DOWN, pygame.K_s], rules.DOWN),
        **dict.fromkeys([pygame.K_UP, pygame.K_w, pygame.K_x], rules.CLOCKWISE),
        pygame.K_z: rules.COUNTERCLOCKWISE,
        pygame.K_SPACE: rules.HARD_DROP,
        pygame.K_c: rules.HOLD,
        pygame.K_RETURN: rules.NOTHING,
    }
    HELP = {
        "Left / A": "left",
        "Right / D": "right",
        "Up / W / X": "turn right",
        "Z": "turn left",
        "Down / S": "soft drop",
        "Space": "hard drop",
        "C": "hold",
    }
    MATCH = Match("points", "pieces", 100, "100 pieces", LEVELS)

    def __init__(self, options: Options, seed: int) -> None:
        super().__init__(
            rules.new_games(1, seed, 0, options.height, options.randomizer, levels=True), seed
        )
        # The engine reads the level from the lines, so a later start is credited with some.
        self.game["lines"] = self._credited = options.level * rules.LINES_PER_LEVEL
        self._controls = Controls(self.game, self.heard)
        self._actions: deque[int] = deque()
        self._repeat_in: dict[int, float] = {}  # for each key that is held, the newest last
        self._cleared_for = 0.0

    def press(self, key: int) -> None:
        if key not in self.CONTROLS:
            return
        action = self.CONTROLS[key]
        if self.started or action != rules.HARD_DROP:
            self._actions.append(action)
        if action in REPEATS:
            self._repeat_in.pop(key, None)
            self._repeat_in[key] = REPEATS[action][0]
        self.started = True

    def advance(self, seconds: float, held: set[int]) -> None:
        controls = self._controls
        if controls.full_rows:
            self._cleared_for += seconds
            if self._cleared_for >= CLEAR_SECONDS:
                controls.full_rows, self._cleared_for = [], 0
        if self._is_live():
            self._repeat_held_keys(seconds, held)
        while self._actions and self._is_live():
            controls.press(self._actions.popleft())
        if self._is_live():
            controls.advance(seconds)

    def _is_live(self) -> bool:
        return self.started and not self.ended and not self._controls.full_rows

    def _repeat_held_keys(self, seconds: float, held: set[int]) -> None:
        """Of left and right, only the one that was pressed last repeats."""
        self._repeat_in = {key: wait for key, wait in self._repeat_in.items() if key in held}
        newest = {self.CONTROLS[key] == rules.DOWN: key for key in self._repeat_in}
        for key in newest.values():
            self._repeat_in[key] -= seconds
            while self._repeat_in[key] <= 0:
                self._actions.append(self.CONTROLS[key])
                self._repeat_in[key] += REPEATS[self.CONTROLS[key]][1]

    def stats(self) -> dict[str, Any]:
        game = self.game
        lines = game["lines"] - self._credited
        return {"pieces": game["pieces"], "lines": lines, "level": rules.level(game)}

    def picture(self, zoom: float) -> pygame.Surface:
        controls = self._controls
        if not controls.full_rows:
            return render.draw(self.game, True, zoom)
        done = self._cleared_for / CLEAR_SECONDS
        return render.draw_clearing(controls.before_clearing, controls.full_rows, done, zoom)

    def rivals_picture(self, rival: Rival, zoom: float) -> pygame.Surface:
        """A rival that places whole pieces is shown dropping each from above its board."""
        steered = rival.player.step is rules.step_keys
        if steered or rival.game["over"]:
            return render.draw(rival.game, steered, zoom)
        done = rival.age / RIVALS_DROP_SECONDS
        game = (rival.before if done < 1 else rival.game).copy()
        game["y"] = top = game["height"]
        if done < 1:
            game["rotation"], game["x"], y = rules.landing(
                game["columns"], game["piece"], rival.action
            )
            game["y"] = round(top + (y - top) * min(1.5 * done, 1))
        return render.draw(game, False, zoom)


def load_rival(options: Options) -> Rival | None:
    if options.versus is None:
        return None
    from tetris.agents import load  # only a match needs the agents

    return Rival(
        options.versus,
        Tetris.MATCH,
        lambda name: load(name, height=options.height, randomizer=options.randomizer),
    )


def play_one_game(window: GameWindow, play: Tetris, board: Scoreboard) -> None:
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
    with GameWindow(Tetris) as window:
        rival = load_rival(options)
        window.get_ready(Tetris(options, 0), rival)
        while window.open:
            play = Tetris(options, options.next_seed())
            with closing(Scoreboard(play, rival, options)) as board:
                play_one_game(window, play, board)


if __name__ == "__main__":
    main()
