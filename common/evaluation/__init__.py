"""Playing whole games without a window, and summing up their scores."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from common.evaluation.choose import PlayOptions

BATCH = 256  # the most games that one thread plays at once
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Player:
    """An agent at a game. Games are record arrays with the fields `score`, `steps` and `over`."""

    config: Any
    """Has the `agent`'s name, and makes `new_games(count, seed, number of the first)`."""
    values: Callable[[np.ndarray], np.ndarray]
    """How much the agent likes each action in each game. It always plays the highest."""
    step: Callable[[np.ndarray, np.ndarray], Any]
    """Play one action in each game."""
    rush: Callable[[np.ndarray, int], Any] | None = None
    """Play up to this many steps in one kernel call, for agents that are quicker than Python."""

    @property
    def name(self) -> str:
        return self.config.agent


@dataclass(frozen=True)
class EvaluateOptions(PlayOptions):
    json: bool = False
    """Print one JSON object, with every game in it, and nothing else."""


def play(player: Player, count: int, seed: int, cap: int, bar: bool = False) -> np.ndarray:
    """Play games 0 to `count` - 1 of a seed, each to its end or to `cap` steps, on every core."""
    fields = player.config.new_games(1, seed, 0).dtype
    kept = [name for name in ("score", "steps", "lines", "won") if name in (fields.names or ())]
    results = np.zeros(count, [*((name, fields[name]) for name in kept), ("capped", bool)])
    done = np.zeros(count, bool)
    stop = threading.Event()
    played = 0  # only for the progress bar

    def play_batch(numbers: np.ndarray) -> None:
        nonlocal played
        games = player.config.new_games(len(numbers), seed, int(numbers[0]))
        steps_left = cap or 2**62
        while len(games) and not stop.is_set():
            if player.rush:
                steps = min(steps_left, 1 + 500_000 // len(games))
                player.rush(games, steps)
            else:
                steps = 1
                player.step(games, player.values(games).argmax(1))
            steps_left -= steps
            played += steps * len(games)
            ended = games["over"] if steps_left else np.ones(len(games), bool)
            if np.count_nonzero(ended):
                for name in kept:
                    results[name][numbers] = games[name]
                results["capped"][numbers] = ~games["over"]
                done[numbers[ended]] = True
                games, numbers = games[~ended], numbers[~ended]

    # Threads help because kernels release the interpreter, but not for a handful of games.
    threads = max(1, min(CORES, count // (1 if player.rush else 8)))
    batches = np.array_split(np.arange(count), threads * -(-count // (threads * BATCH)))
    meter = tqdm(
        total=count, unit=" games", leave=False, delay=1, miniters=0, disable=None if bar else True
    )
    with ThreadPoolExecutor(threads) as pool, meter:
        try:
            futures = [pool.submit(play_batch, numbers) for numbers in batches]
            while wait(futures, timeout=0.5).not_done:
                meter.set_postfix_str(f"{played:,} steps", refresh=False)
                meter.update(done.sum() - meter.n)
            for future in futures:
                future.result()
        finally:
            stop.set()
    return results


def moves(player: Player, seed: int, count: int, cap: int) -> Iterator[tuple[int, Any, Any]]:
    """The same games one by one, to be watched: each game's number, state and action values.

    The move is played when the next is asked for. At the end of a game the values are None.
    """
    for number in range(count):
        games = player.config.new_games(1, seed, number)
        game = games[0]
        while not game["over"] and game["steps"] < (cap or np.inf):
            values = player.values(games)
            yield number, game, values[0]
            player.step(games, values.argmax(1))
        yield number, game, None


def random_values(games: np.ndarray, actions: int) -> np.ndarray:
    """Values for a player that acts at random, hashed from each game so that it can be replayed."""
    counter = games["steps"].astype(np.uint64)[:, None] * 64 + np.arange(actions, dtype=np.uint64)
    bits = games["random"][:, None] + counter * 0x9E3779B97F4A7C15  # the rest is SplitMix64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return bits / 2.0**64


def interval(samples: np.ndarray) -> tuple[float, float]:
    """Student's 95% confidence interval for the mean."""
    mean, freedom = float(samples.mean()), len(samples) - 1
    if not freedom:
        return mean, mean
    series = np.polyval([1.5896, 2.5558, 2.8225, 2.3723, 1.96], 1 / freedom)  # Cornish-Fisher
    t = {1: 12.706, 2: 4.303, 3: 3.182}.get(freedom, series)
    half = float(t * samples.std(ddof=1) / len(samples) ** 0.5)
    return mean - half, mean + half


def report(player: Player, options: EvaluateOptions, unit: str) -> None:
    """Play the games that `options` ask for, and print the result. A score counts `unit`s."""
    play(player, 1, options.seed, 1)  # loads the kernels, so that the clock sees only play
    started = time.perf_counter()
    games = play(player, options.episodes, options.seed, options.max_steps, bar=True)
    seconds = time.perf_counter() - started
    scores, names = games["score"], games.dtype.names or ()
    summary = {
        "mean": float(scores.mean()),
        "ci95": interval(scores),
        "median": float(np.median(scores)),
        "min": int(scores.min()),
        "max": int(scores.max()),
        "capped": int(games["capped"].sum()),
    }
    if options.json:
        episodes = [dict(zip(names, game, strict=True)) for game in games.tolist()]
        result = {
            "agent": player.name,
            "seconds": seconds,
            "summary": summary,
            "episodes": episodes,
        }
        print(json.dumps(result))
        return
    steps = games["steps"].sum()
    print(
        f"{player.name}: {len(games):,} games in {seconds:,.1f} s, {steps / seconds:,.0f} steps/s"
    )
    for name in ("score", "lines", "steps"):
        if name in names:
            values = games[name]
            low, high = interval(values)
            print(
                f"{unit if name == 'score' else name:7} mean {values.mean():,.1f} "
                f"(95%: {max(low, 0):,.1f} to {high:,.1f}), median {np.median(values):,.0f}, "
                f"from {values.min():,} to {values.max():,}"
            )
    if "won" in names and games["won"].any():
        wins = games[games["won"]]["steps"]
        print(f"won     {len(wins):,} ({len(wins) / len(games):.1%}), in {wins.mean():,.0f} steps")
    if summary["capped"]:
        print(
            f"capped  {summary['capped']:,} at {options.max_steps:,} steps: the means are too low"
        )
