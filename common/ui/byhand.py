"""What the three `runinteractive.py` share: flags, best scores, a rival, and the panel."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import pygame

from common import flags
from common.console import say
from common.script import StopRequest
from common.ui import panel
from common.ui.scores import BestScore
from common.ui.sound import Speaker, tune
from common.ui.versus import Match, Rival
from common.ui.window import CLICK, Window

KEYS = {"P / R": "pause / restart", "M / F": "mute / full screen", "Esc": "quit"}
AGAIN_KEYS = {pygame.K_SPACE, pygame.K_RETURN, CLICK}
AGAIN_DELAY = 0.6  # seconds, so that a key meant for the last game does not start the next
FANFARE = 0.3 * tune(523, 659, 784, 1047, 784, 1047, each=0.1)


@dataclass(frozen=True)
class HandOptions:
    seed: Annotated[int | None, flags.SEED] = None
    """Play this seed's game, each time. Default: a new game each time."""
    versus: Annotated[str | None, flags.flag("RIVAL", str, {"nargs": "?", "const": ""})] = None
    """Play a match against easy, medium, hard, unbeatable, an agent or a model file. With no name,
    against the agent that demo.py plays."""

    def next_seed(self) -> int:
        return secrets.randbits(32) if self.seed is None else self.seed

    def settings(self) -> str:
        """The game's own flags, by which best scores are kept apart."""
        own = {k: v for k, v in sorted(vars(self).items()) if k not in vars(HandOptions())}
        return " ".join(flags.as_words(own))


class Play:
    """One game by hand. Each `runinteractive.py` has a subclass, which also has these methods:

    press(key), advance(seconds, held keys), stats(), picture(zoom), rivals_picture(rival, zoom)
    """

    TITLE: ClassVar[str]
    CONTROLS: ClassVar[Mapping[int, int]]  # the action of each key
    HELP: ClassVar[Mapping[str, str]]
    HOW_TO_START: ClassVar[str]
    SOUNDS: ClassVar[Mapping[str, np.ndarray]]
    MATCH: ClassVar[Match]

    def __init__(self, games: np.ndarray, seed: int) -> None:
        self.games, self.game, self.seed = games, games[0], seed
        self.started = False
        self.heard: list[str] = []  # the names of the sounds that are yet to be played
        self.match: Match | None = None  # against a rival, its finish line also ends the game

    @property
    def ended(self) -> bool:
        return self.match.is_done(self.game) if self.match else bool(self.game["over"])

    def ending(self) -> str:
        """The headline for a game that is over."""
        return "GAME OVER"


class Scoreboard:
    """Follows one game from its ready screen to its end, with any rival's game beside it."""

    def __init__(self, play: Any, rival: Rival | None, options: HandOptions) -> None:
        self._play, self._rival = play, rival
        self._best = BestScore(f"{play.TITLE} {options.settings()}")
        self.result = ""  # the headline, once there is one
        self._since_result, self._new_best = 0.0, False
        if rival:
            rival.start(play.games, play.seed)
            play.match = rival.match

    def asks_for_new_game(self, key: int) -> bool:
        return key == pygame.K_r or key in AGAIN_KEYS and self._since_result > AGAIN_DELAY

    def advance(self, seconds: float) -> None:
        """Let the rival keep up, and see whether the game has a result."""
        play, rival = self._play, self._rival
        if rival:
            rival.follow(play.game, seconds)
        if self.result:
            self._since_result += seconds
        elif play.ended:
            self._new_best |= self._best.offer(int(play.game["score"]))
            self.result = rival.match.verdict(play.game, rival.game) if rival else play.ending()
            if self.result.endswith("!"):
                play.heard.append("fanfare")

    def close(self) -> None:
        self._best.offer(int(self._play.game["score"]))
        verdict = f". {self.result.capitalize()}" if self._rival and self.result else ""
        say(f"Score {self._play.game['score']} on seed {self._play.seed}{verdict}")

    def banner(self) -> str:
        if not self._play.started:
            return f"READY\n{self._play.HOW_TO_START}"
        if not self.result:
            return "FINISHED\nYour rival plays on" if self._play.ended else ""
        return self.result + "\nA new best score!" * self._new_best + "\nSpace plays again"

    def frame(self, banner: str, muted: bool, zoom: float) -> pygame.Surface:
        play, rival = self._play, self._rival
        scores = {play.MATCH.unit: play.game["score"]}
        if rival:
            scores = {"you": play.game["score"], "rival": rival.game["score"]}
        stats = {**scores, **play.stats(), "best": max(self._best.score, play.game["score"])}
        keys = {**play.HELP, **KEYS} | ({"M / F": "unmute / full screen"} if muted else {})
        yours = play.picture(zoom)
        if not rival:
            return panel.compose(yours, play.TITLE, stats, keys, banner, zoom)

        def named(name: str, picture: pygame.Surface) -> pygame.Surface:
            return panel.above(panel.caption(name.upper(), picture.get_width(), zoom), picture)

        yours = named("you", yours)
        theirs = named(
            rival.name + " is out" * int(rival.game["over"]), play.rivals_picture(rival, zoom)
        )
        card = panel.card(play.TITLE, stats, keys, banner, yours.get_height(), zoom)
        table = panel.beside(yours, card, theirs, margin=int(panel.MARGIN * zoom))
        rule = panel.caption(rival.match.rule(), table.get_width(), zoom, panel.ACCENT)
        who = panel.caption(rival.description(), table.get_width(), zoom, panel.DIM)
        return panel.above(table, rule, who)


class GameWindow(Window):
    """A window with a speaker. Ctrl-C closes it as Esc does, so that no best score is lost."""

    def __init__(self, kind: Any) -> None:
        super().__init__(kind.TITLE, "Play on a desktop, or watch an agent with demo.py --ansi.")
        self.speaker = Speaker({**kind.SOUNDS, "fanfare": FANFARE})
        self._stop = StopRequest()

    def game_keys(self, play: Play) -> list[int]:
        """The keys since the last frame, other than the window's own. In a pause, only R counts."""
        self.pauses_if_left = play.started and not play.ended
        keys = self.pressed()
        self.open &= not self._stop()
        if keys.count(pygame.K_m) % 2:
            self.speaker.toggle()
        self.paused &= pygame.K_r not in keys
        return [] if self.paused else keys

    def show(self, board: Scoreboard) -> None:
        self.draw(lambda zoom: board.frame(self.banner(board.banner()), self.speaker.muted, zoom))

    def get_ready(self, play: Any, rival: Rival | None) -> None:
        """Try every key unseen, since compiling a kernel at its first call would stall a game."""
        if rival:
            rival.start(play.games, 0)
            rival.move()
            play.rivals_picture(rival, 1)
        for key in play.CONTROLS:
            play.press(key)
            play.advance(0.1, set())
        play.picture(1)
        self.enter_context(self._stop.listening())
