"""What each level of --versus has scored at a match's finish line, under the usual settings."""

import importlib

import numpy as np

from common.ui.versus import Rival
from tests.scripts import GAMES

MATCHES = 200


def last_games(game, level):
    script = importlib.import_module(f"{game}.runinteractive")
    kind = getattr(script, game.title())
    rival = Rival(level, kind.MATCH, importlib.import_module(f"{game}.agents").load)
    for seed in range(MATCHES):
        rival.start(kind(script.Options(), seed).games, seed)
        while not kind.MATCH.is_done(rival.game):
            rival.move()
        yield rival.game["score"], rival.game["over"]


def report(options):
    print(f"{'rival':20} {'10%':>6} {'median':>6} {'90%':>6} {'is out':>7}")
    for game in GAMES:
        for level in ("easy", "medium", "hard", "unbeatable"):
            if options.only in (name := f"{game} {level}"):
                scores, out = np.transpose(list(last_games(game, level)))
                low, median, high = np.quantile(scores, [0.1, 0.5, 0.9])
                print(f"{name:20} {low:6.0f} {median:6.0f} {high:6.0f} {out.mean():7.0%}")
