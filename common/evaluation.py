"""Playing whole games with no window. Games are records with `score`, `steps` and `over`."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from common.backend import CORES
from common.network import in_background

BATCH = 256  # the most games that one thread plays at once
NO_CAP = 2**62


@dataclass(frozen=True)
class Player:
    """What an agent's file makes of a model."""

    ONE_BY_ONE: ClassVar[bool] = False  # must each game end before the next begins?

    config: Any
    """Has the `agent`'s name, and makes `new_games(count, seed, number of the first)`."""
    values: Callable[[np.ndarray], np.ndarray]
    """How much the agent likes each action in each game. It always plays the highest."""
    step: Callable[[np.ndarray, np.ndarray], Any]
    """Play one action in each game."""
    games_per_thread: int = field(default=8, kw_only=True)
    """With fewer, its kernels are so brief that threads would only wait for the interpreter."""

    def play(self, games: np.ndarray, steps: int) -> None:
        """Play for a moment, for at most `steps` steps, and no further than the end of a game."""
        over, deadline = games["over"], time.perf_counter() + 0.05
        for _ in range(steps):
            self.step(games, self.values(games).argmax(1))
            if np.count_nonzero(over) or time.perf_counter() > deadline:
                return


def has_ended(games: np.ndarray, cap: int) -> np.ndarray:
    return games["over"] | (games["steps"] >= (cap or NO_CAP))


def play(player: Player, games: np.ndarray, cap: int, stopped: Any = None, bar: Any = None) -> bool:
    """Play the games to their ends, or to `cap` steps, on every core.

    Returns False if it gave up, because `stopped()` turned true. `bar` counts the games.
    """
    leaving = threading.Event()

    def gives_up() -> bool:
        return leaving.is_set() or bool(stopped and stopped())

    threads = max(min(CORES, len(games) // player.games_per_thread), 1)
    size = 1 if player.ONE_BY_ONE else min(BATCH, -(-len(games) // threads))
    chunks = [games[start : start + size] for start in range(0, len(games), size)]
    if player.ONE_BY_ONE or threads == 1:
        _play_chunks(player, chunks, cap, gives_up, bar)
    else:
        shares = [chunks[thread::threads] for thread in range(threads)]
        work = [in_background(_play_chunks, player, each, cap, gives_up, bar) for each in shares]
        try:
            while wait(work, 0.1).not_done:  # without a timeout, Windows would not deliver Ctrl-C
                pass
        finally:
            leaving.set()
        for each in work:
            each.result()
    return bool(has_ended(games, cap).all())


def _play_chunks(player: Player, chunks: list, cap: int, gives_up: Any, bar: Any) -> None:
    for games in chunks:
        rows, playing = np.arange(len(games)), games
        while len(rows) and not gives_up():
            player.play(playing, (cap or NO_CAP) - int(playing["steps"].max()))
            done = has_ended(playing, cap)
            if bar is not None:
                bar.update(int(done.sum()))
            if done.any():
                games[rows[done]] = playing[done]
                rows, playing = rows[~done], playing[~done]


def game_at(player: Player, seed: int, number: int, step: int, cap: int) -> np.ndarray:
    """One game, as an array of one, played up to a step. A negative step counts from its end."""
    games = player.config.new_games(1, seed, number)
    if step < 0:
        whole = games.copy()
        play(player, whole, cap)
        step = max(whole["steps"].item() + step, 0)
    if step:
        play(player, games, min(step, cap or step))
    return games


def random_values(games: np.ndarray, actions: int) -> np.ndarray:
    """Values for a player that acts at random, hashed from each game so that it can be replayed."""
    counter = games["steps"].astype(np.uint64)[:, None] * 64 + np.arange(actions, dtype=np.uint64)
    bits = games["random"][:, None] + counter * 0x9E3779B97F4A7C15  # the rest is SplitMix64
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits / 2.0**64


def interval(samples: Any) -> tuple[float, float] | None:
    """Student's 95% confidence interval for the mean. Samples that are all equal have none."""
    from scipy.special import stdtrit

    samples = np.asarray(samples, float)
    if samples.min() == samples.max():
        return None
    half = stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / len(samples) ** 0.5
    return float(samples.mean() - half), float(samples.mean() + half)
