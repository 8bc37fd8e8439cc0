"""Playing by hand: the flags, and the loop from the ready screen to the end of a game."""

import itertools
import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import pygame

from common import flags
from common.backend.console import say
from common.ui import panel
from common.ui.best import BestScore
from common.ui.play import Play
from common.ui.sound import Speaker, tune
from common.ui.versus import Rival
from common.ui.window import CLICK, Window

T = TypeVar("T")
KEYS = {"P / R": "pause / restart", "M / F": "mute / full screen", "Esc": "quit"}
AGAIN_KEYS = {pygame.K_SPACE, pygame.K_RETURN, CLICK}
AGAIN_DELAY = 0.6  # seconds, so that a key meant for the last game does not start the next
FANFARE = 0.3 * tune(523, 659, 784, 1047, 784, 1047, each=0.1)


@dataclass(frozen=True)
class HandOptions:
    seed: Annotated[int | None, flags.SEED] = None
    """Play this seed's game, each time. Default: a new game each time."""
    versus: Annotated[str | None, flags.flag("[RIVAL]", str)] = None
    """Play a match against easy, medium, hard, unbeatable, an agent or a model file. With no name,
    against the agent that demo.py plays."""

    def settings(self) -> str:
        """The game's own flags, by which best scores are kept apart."""
        own = {k: v for k, v in vars(self).items() if k not in vars(HandOptions())}
        return " ".join(f"{flags.spelled(name)} {value}" for name, value in sorted(own.items()))


def parse(defaults: T, description: str | None) -> T:
    """Read the flags, of which --versus may stand without a value."""
    argv = []
    for word, following in itertools.pairwise([*sys.argv[1:], "--"]):
        argv += [word, ""] if word == "--versus" and following.startswith("-") else [word]
    return flags.parse(defaults, description, argv)


class Round:
    """One game from its ready screen to its end, with the rival's beside it if there is one."""

    def __init__(self, play: Play, rival: Rival | None, best: BestScore, seed: int) -> None:
        self.play, self._rival, self._best = play, rival, best
        self.result = ""  # the headline, once there is one
        self.leaving = False
        self._since_result = 0.0
        self._new_best = False
        if rival:
            rival.start(play.games, seed)
            play.contest = rival.contest

    def press(self, key: int) -> None:
        if not self.play.ended:
            self.play.press(key)
        elif key in AGAIN_KEYS and self._since_result > AGAIN_DELAY:
            self.leaving = True

    def advance(self, seconds: float) -> None:
        play, rival = self.play, self._rival
        play.advance(seconds)
        if rival:
            rival.follow(play.game, seconds)
        if self.result:
            self._since_result += seconds
        elif play.ended:
            self.keep_score()
            self.result = rival.contest.verdict(play.game, rival.game) if rival else play.ending()
            if self.result.endswith("!"):
                play.heard.append("fanfare")

    def keep_score(self) -> None:
        if self.play.game["score"] > self._best.score:
            self._new_best = self._best.offer(int(self.play.game["score"]))

    def banner(self) -> str:
        if not self.play.started:
            return f"READY\n{self.play.HOW_TO_START}"
        if not self.result:
            return "FINISHED\nYour rival plays on" if self.play.ended else ""
        return self.result + "\nA new best score!" * self._new_best + "\nSpace plays again"

    def frame(self, banner: str, muted: bool, zoom: float) -> pygame.Surface:
        play, rival = self.play, self._rival
        scores = {play.CONTEST.unit: play.game["score"]}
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
        rule = panel.caption(rival.contest.rule(), table.get_width(), zoom, panel.ACCENT)
        who = panel.caption(rival.description(), table.get_width(), zoom, panel.DIM)
        return panel.above(table, rule, who)


def run(kind: Any, options: HandOptions, load_agent: Callable[[str | None], Any]) -> None:
    """Play game after game, each made by `kind(options, seed)`, until the window is closed."""
    window = Window(kind.TITLE, "Play on a desktop, or watch an agent with demo.py --ansi.")
    rival = None if options.versus is None else Rival(options.versus, kind.CONTEST, load_agent)
    speaker = Speaker({**kind.SOUNDS, "fanfare": FANFARE})
    best = BestScore(f"{kind.TITLE} {options.settings()}")
    _rehearse(kind(options, 0), rival)
    while window.open:
        seed = secrets.randbits(32) if options.seed is None else options.seed
        best.refresh()
        this = Round(kind(options, seed), rival, best, seed)
        try:
            _play(this, window, speaker)
        finally:
            this.keep_score()
        match = f". {this.result.capitalize()}" if rival and this.result else ""
        say(f"Score {this.play.game['score']} on seed {seed}{match}")


def _rehearse(play: Play, rival: Rival | None) -> None:
    """Try every key unseen, since a kernel's first call compiles it, which would stall a game."""
    if rival:
        rival.start(play.games, 0)
        rival.move()
        play.rivals_picture(rival, 1)
    for key in play.CONTROLS:
        play.press(key)
        play.advance(0.1)
    play.picture(1)


def _play(this: Round, window: Window, speaker: Speaker) -> None:
    play = this.play
    window.paused = False
    while window.open and not this.leaving:
        window.pauses_if_left = play.started and not play.ended
        seconds = window.tick()
        for key in window.pressed():
            if key == pygame.K_r:
                this.leaving = True
            elif key == pygame.K_m:
                speaker.toggle()
            elif not (window.paused or this.leaving):
                this.press(key)
        if not window.paused:
            this.advance(seconds)
        while play.heard:
            speaker.play(play.heard.pop())
        window.show(lambda zoom: this.frame(window.banner(this.banner()), speaker.muted, zoom))
