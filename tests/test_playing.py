"""The games by hand, with made-up keys and time, and no real window."""

import importlib
import subprocess
import sys

import numpy as np
import pygame
import pytest

from common import UserError, modelfile
from common.ui import panel
from common.ui.byhand import Scoreboard
from common.ui.scores import BestScore, scores_file
from common.ui.sound import Speaker
from common.ui.versus import Match, Rival
from common.ui.window import Window, key_of
from snake import render as snake_render
from tests.scripts import DATA, GAMES, ROOT
from tetris import game as tetris


class Round:
    """A game and its scoreboard, driven as the loop of runinteractive.py drives them."""

    def __init__(self, play, rival, options):
        self.play, self.board, self.held = play, Scoreboard(play, rival, options), set()
        self.press, self.banner, self.frame = play.press, self.board.banner, self.board.frame

    def advance(self, seconds):
        self.play.advance(seconds, self.held)
        self.board.advance(seconds)


def new_round(game, versus=None, seed=0, **settings):
    script = importlib.import_module(f"{game}.runinteractive")
    options = script.Options(versus=versus, **settings)
    return Round(getattr(script, game.title())(options, seed), script.load_rival(options), options)


def wait(this, seconds):
    for _ in range(round(seconds * 60)):
        this.advance(1 / 60)


def test_tetris_waits_until_it_is_started_at_its_level():
    this = new_round("tetris", level=10)
    game, top = this.play.game, this.play.game["y"]
    wait(this, 2)
    assert game["y"] == top and this.banner().startswith("READY")
    this.press(pygame.K_SPACE)
    wait(this, 1)
    assert game["y"] == top - 5  # a row in 0.85 ** 10 seconds
    this.press(pygame.K_SPACE)
    wait(this, 0.1)
    assert game["score"] == 6 and this.play.stats() == {"pieces": 1, "lines": 0, "level": 10}


def test_of_two_held_keys_the_later_repeats():
    this = new_round("tetris")
    for key, wall in ((pygame.K_RIGHT, 6), (pygame.K_LEFT, 0)):
        this.held.add(key)
        this.press(key)
        wait(this, 0.6)
        assert abs(this.play.game["x"] - wall) <= wall / 3


def test_full_rows_vanish_by_degrees_and_a_key_waits_for_that():
    this = new_round("tetris")
    game = this.play.game
    game["columns"] = [1, 1, 1, 0, 0, 0, 0, 1, 1, 1]
    tetris._spawn(game, 0)
    for key in (pygame.K_RETURN, pygame.K_SPACE, pygame.K_c):
        this.press(key)
    pictures = set()
    for _ in range(15):
        wait(this, 1 / 60)
        pictures.add(pygame.image.tobytes(this.play.picture(1), "RGB"))
    assert len(pictures) > 10 and game["lines"] == 1 and game["can_hold"]
    wait(this, 0.1)
    assert not game["can_hold"] and this.play.heard == ["clear", "hold"]


def test_the_snake_glides():
    this = new_round("snake", speed=6)
    this.play.game["food"] = this.play.game["foods"][0] = 0
    this.press(pygame.K_RIGHT)
    noses = []
    for _ in range(25):
        wait(this, 1 / 60)
        pixels = pygame.surfarray.array3d(this.play.picture(1))
        noses.append(np.flatnonzero((pixels == snake_render.WHITE).all(2).any(1))[-1])
    assert set(np.diff(noses)) == {4}  # cells of 40 pixels, in 10 frames each


@pytest.mark.parametrize("game", GAMES)
def test_a_banner_changes_only_the_panel(game):
    this = new_round(game)
    plain, bannered = (
        pygame.surfarray.array3d(this.frame(banner, False, 1)) for banner in ("", "A" * 30 + "\nb")
    )
    changed = np.flatnonzero((plain != bannered).any((1, 2)))
    assert changed[0] >= panel.MARGIN + this.play.picture(1).get_width()


@pytest.mark.parametrize(
    "game, settings",
    [("tetris", {"height": 40}), ("snake", {"board": "64x64"}), ("snake", {}), ("flappy", {})],
)
def test_a_match_fits_a_small_screen(game, settings, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(pygame.display, "get_desktop_sizes", lambda: [(1280, 720)])
    this, frames = new_round(game, "random", **settings), []
    with Window(game, "") as window:
        window.draw(lambda zoom: frames.append(this.frame("", False, zoom)) or frames[-1])
        screen = pygame.display.get_surface().get_rect()
    assert screen.width <= 1280 and screen.height <= 640 and screen.contains(frames[-1].get_rect())


@pytest.mark.parametrize(
    "yours, rivals, verdict",
    [  # score, steps and whether it is over
        ((5, 9, False), (0, 3, True), ""),
        ((5, 10, False), (4, 10, False), "YOU WIN!"),
        ((5, 10, False), (5, 10, False), "YOU WIN!"),
        ((5, 10, False), (6, 10, False), "RIVAL WINS"),
        ((5, 6, True), (4, 6, False), ""),
        ((5, 6, True), (4, 10, False), "YOU WIN!"),
        ((5, 6, True), (6, 8, False), "RIVAL WINS"),
        ((5, 6, True), (5, 7, True), "A DRAW"),
    ],
)
def test_the_verdict(yours, rivals, verdict):
    games = (dict(zip(("score", "steps", "over"), game, strict=True)) for game in (yours, rivals))
    assert Match("foods", "steps", 10, "", {}).verdict(*games) == verdict


def test_a_good_player_wins_at_the_finish_line_but_not_against_the_unbeatable():
    good = importlib.import_module("flappy.agents").load("qtable").player
    for level, result in (("hard", "YOU WIN!"), ("UNBEATABLE", "RIVAL WINS")):
        this = new_round("flappy", level)
        this.press(pygame.K_SPACE)
        for _ in range(45 * 30):
            this.advance(1 / 30 + 1e-9)
            if good.values(this.play.games).argmax():
                this.play.press(pygame.K_SPACE)
        wait(this, 10)
        assert this.board.result == result and this.play.game["score"] >= 30


def test_a_rival_places_a_piece_for_each_of_yours_and_scores_by_your_level():
    script = importlib.import_module("tetris.runinteractive")
    play = script.Tetris(script.Options(level=4), 0)
    rival = Rival("medium", play.MATCH, importlib.import_module("tetris.agents").load)
    this = Round(play, rival, script.Options())
    for _ in range(3):
        this.press(pygame.K_SPACE)
    wait(this, 2)
    assert (rival.game["pieces"], rival.game["score"]) == (2, play.game["score"]) == (2, 6)
    assert np.array_equal(rival.game["queue"], play.game["queue"])


def test_a_rival_may_be_a_file_and_a_wrong_name_lists_the_levels():
    assert new_round("flappy", str(modelfile.PRETRAINED / "flappy-qtable.h5")).frame("", False, 1)
    with pytest.raises(UserError, match="easy, medium, hard, unbeatable"):
        new_round("flappy", "esay")


@pytest.mark.parametrize(
    "game, rival", [("tetris", "easy"), ("snake", "cycle"), ("flappy", "easy")]
)
def test_no_kernel_is_first_called_in_mid_game(game, rival):
    code = f"""
import gc, random, pygame
from numba.core.dispatcher import Dispatcher
from common.ui.window import Window, key_of
from {game} import runinteractive as script

kernels, counts, luck = [], [], random.Random(0)
def pressed(window):
    kernels[:] = kernels or [x for x in gc.get_objects() if issubclass(type(x), Dispatcher)]
    counts.append(sum(len(kernel.signatures) for kernel in kernels))
    window.open = len(counts) < 300
    return [luck.choice(list(script.{game.title()}.CONTROLS))]
Window.pressed, Window.tick = pressed, lambda _: 0.1
script.main()
assert counts[0] == counts[-1] > 0
"""
    code = "import os; os.environ['SDL_VIDEODRIVER'] = 'dummy'" + code
    subprocess.run([sys.executable, "-c", code, "--versus", rival], cwd=ROOT, check=True)


@pytest.mark.parametrize("game", GAMES)
def test_sounds_play_on_a_device_and_mute_stops_them(game, monkeypatch):
    sounds = new_round(game).play.SOUNDS
    assert all(0.1 < np.abs(wave).max() < 1 for wave in sounds.values())
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    speaker = Speaker(sounds)
    for playing in (False, True):
        speaker.toggle()
        speaker.play(list(sounds)[-1:])
        assert pygame.mixer.get_busy() == playing
    pygame.mixer.quit()


@pytest.mark.parametrize(
    "place, letter, key",
    [("W", "z", "w"), ("A", "q", "a"), ("Z", "w", "z"), ("SEMICOLON", "m", "m")]  # French
    + [("C", "с", "c"), ("P", "з", "p"), ("W", "ц", "w")]  # Russian
    + [("Y", "z", "z"), ("SPACE", " ", " ")],  # German
)
def test_steering_keys_go_by_their_place_on_any_keyboard(place, letter, key):
    event = pygame.event.Event(
        pygame.KEYDOWN, key=ord(letter), scancode=getattr(pygame, f"KSCAN_{place}")
    )
    assert key_of(event) == ord(key)


def test_the_easy_flappy_rival_always_passes_a_pipe():
    script = importlib.import_module("flappy.runinteractive")
    rival = script.load_rival(script.Options(versus="easy"))
    for seed in range(40):
        rival.start(script.Options().new_games(1, seed), seed)
        while not (rival.game["over"] or rival.game["score"]):
            rival.move()
        assert rival.game["score"] == 1


@pytest.mark.parametrize("game, score", [("tetris", 1234), ("snake", 17), ("flappy", 9)])
def test_best_scores_of_a_released_version_are_read(game, score):
    scores_file().parent.mkdir()
    scores_file().write_bytes((DATA / "best-scores-v2.txt").read_bytes())
    assert new_round(game).board._best.score == score


def test_two_windows_keep_each_others_best_scores():
    one, same, other = BestScore("a --gap 1"), BestScore("a --gap 1"), BestScore("a --gap 10")
    assert [one.offer(9), other.offer(20), same.offer(5), one.offer(9)] == [
        True,
        True,
        False,
        False,
    ]
    assert [BestScore(name).score for name in ("a --gap 1", "a --gap 10", "b")] == [9, 20, 0]


def test_a_damaged_file_of_scores_keeps_all_that_it_held():
    damaged = b"\xef\xbb\xbfa: 7\r\n\xff\x00{\na: x\na: " + b"9" * 5000 + b"\na"
    scores_file().parent.mkdir()
    scores_file().write_bytes(damaged)
    best = BestScore("a")
    assert best.score == 7 and best.offer(8) and BestScore("a").score == 8
    assert scores_file().read_bytes().startswith(damaged)


def test_a_best_score_that_cannot_be_written_lasts_for_the_window(capsys):
    scores_file().parent.write_text("a file in the folder's place")
    best = BestScore("a")
    assert best.offer(3) and not best.offer(2) and "not saved" in capsys.readouterr().err
