"""Playing whole games without a window, on every core."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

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
    abandoned = threading.Event()
    played = 0  # only for the progress bar

    def play_batch(rows: np.ndarray) -> None:
        nonlocal played
        games = player.config.new_games(len(rows), seed, first + int(rows[0]))
        while len(games):
            for steps in turns(player, games, cap):
                if abandoned.is_set() or stopped():
                    return
                played += steps
                meter.set_postfix_str(f"{played:,} steps", refresh=False)
                meter.update(0)
            ended = has_ended(games, cap)
            results[kept][rows[ended]] = games[kept][ended]
            meter.update(np.count_nonzero(ended))
            games, rows = games[~ended], rows[~ended]

    # The batches do not depend on timing, because a network may round differently in another one.
    threads = max(1, min(CORES, player.threads(count)))
    batches = np.array_split(np.arange(count), threads * -(-count // (threads * BATCH)))
    with meter:
        if threads == 1:
            for rows in batches:
                play_batch(rows)
        else:
            _in_threads(threads, play_batch, batches, abandoned)
    results["capped"] = ~results["over"]
    return None if stopped() else results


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


def _in_threads(
    threads: int, work: Callable[[np.ndarray], None], batches: list, abandoned: threading.Event
) -> None:
    pool = ThreadPoolExecutor(threads)
    try:
        waiting = {pool.submit(work, batch) for batch in batches}
        while waiting:  # with a timeout, or Windows would not deliver Ctrl-C
            done, waiting = wait(waiting, 0.1, FIRST_EXCEPTION)
            for future in done:
                future.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
