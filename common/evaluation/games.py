"""Playing whole games without a window, on every core."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from common.backend.console import progress_bar
from common.backend.machine import CORES
from common.evaluation.player import Player

BATCH = 256  # the most games that one thread plays at once
TURN_SECONDS = 0.05  # how long a player plays before it is asked to stop, or the bar moves
NO_CAP = 2**62


def play(
    player: Player,
    count: int,
    seed: int,
    cap: int,
    first: int = 0,
    stopped: Callable[[], bool] = lambda: False,
    bar: bool = False,
) -> np.ndarray | None:
    """Play `count` games of a seed, from number `first`, each to its end or to `cap` steps.

    Returns a record for each: `capped`, and the game's last state without its boards and lists.
    Returns None if `stopped()` turns true.
    """
    record = player.config.new_games(1, seed, first).dtype
    kept = [name for name in record.names if not record[name].shape]
    results = np.zeros(count, [*((name, record[name]) for name in kept), ("capped", bool)])
    meter = progress_bar(
        total=count, unit=" games", leave=False, delay=1, miniters=0, disable=not bar
    )
    with meter, _Crew(player, cap or NO_CAP, stopped, meter) as crew:
        batch = BATCH * crew.size(count)
        for start in range(0, count, batch):
            games = player.config.new_games(min(batch, count - start), seed, first + start)
            crew.finish(games)
            if stopped():
                return None
            results[kept][start : start + batch] = games[kept]
    results["capped"] = ~results["over"]
    return results


def has_ended(games: np.ndarray, cap: int) -> np.ndarray:
    return games["over"] | (games["steps"] >= (cap or NO_CAP))


def turns(player: Player, games: np.ndarray, cap: int) -> Iterator[int]:
    """Play until a game ends or reaches `cap`, in turns short enough to stop between.

    Yields the steps that each turn played. Turns grow to suit the player's speed.
    """
    counts, steps = games["steps"], 16
    while not has_ended(games, cap).any():
        before, started = counts.sum(), time.perf_counter()
        player.play(games, min(steps, (cap or NO_CAP) - int(counts.max())))
        quick = time.perf_counter() - started < TURN_SECONDS
        steps = 2 * steps if quick else max(1, steps // 2)
        yield int(counts.sum() - before)


class _Crew(ThreadPoolExecutor):
    """Threads that play in rounds. After each, the games that are left are shared out evenly.

    Rounds are counted in steps, never in seconds: a network may round differently in another batch,
    and the same seed must give the same games.
    """

    def __init__(self, player: Player, cap: int, stopped: Callable[[], bool], meter: Any) -> None:
        super().__init__(CORES)
        self._player, self._cap, self._stopped, self._meter = player, cap, stopped, meter
        self._steps, self._failed = 0, False

    def size(self, games: int) -> int:
        return max(1, min(CORES, games // self._player.games_per_thread))

    def finish(self, games: np.ndarray) -> None:
        goal = 0
        while len(left := np.flatnonzero(~has_ended(games, self._cap))) and not self._stopped():
            shares = np.array_split(left, self.size(len(left)))
            if len(shares) == 1:
                self._play(games, left, self._cap)
            else:
                goal = min(goal + 256 + goal // 8, self._cap)
                self._await({self.submit(self._play, games, rows, goal) for rows in shares})

    def _play(self, games: np.ndarray, rows: np.ndarray, goal: int) -> None:
        """Play some of the games until they end, or have `goal` steps."""
        playing = games[rows]
        while len(rows):
            for steps in turns(self._player, playing, goal):
                if self._failed or self._stopped():
                    return
                self._show(steps, 0)
            done = has_ended(playing, goal)
            games[rows[done]] = playing[done]
            self._show(0, int(has_ended(playing, self._cap).sum()))
            playing, rows = playing[~done], rows[~done]

    def _await(self, waiting: set[Any]) -> None:
        try:
            while waiting:  # with a timeout, or Windows would not deliver Ctrl-C
                done, waiting = wait(waiting, 0.1, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        except BaseException:
            self._failed = True
            raise

    def _show(self, steps: int, ended: int) -> None:
        self._steps += steps
        self._meter.set_postfix_str(f"{self._steps:,} steps", refresh=False)
        self._meter.update(ended)
