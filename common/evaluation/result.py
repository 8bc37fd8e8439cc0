"""Scoring an agent: the flags of `evaluate.py`, and the figures that come back."""

import contextlib
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from common import flags
from common.evaluation import report
from common.evaluation.agent import Agent
from common.evaluation.games import play
from common.evaluation.roster import PlayOptions
from common.evaluation.statistics import interval


@dataclass(frozen=True)
class EvaluateOptions(PlayOptions):
    episodes: flags.Episodes = 20
    """How many games to play."""
    max_steps: flags.Limit = 0
    """The cap on each game. 0 is none."""
    json: bool = False
    """Print one JSON object, with every game in it, and nothing else."""


@dataclass(frozen=True, repr=False)
class Result:
    """An agent's games. Printing it gives the report of `evaluate.py`."""

    agent: Agent
    seed: int
    max_steps: int
    seconds: float
    """The time of play, without start-up."""
    columns: Mapping[str, np.ndarray]
    """The same as `episodes`, as an array for each key."""
    unit: str
    """What a score counts."""

    @property
    def episodes(self) -> list[dict[str, Any]]:
        rows = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]

    @property
    def summary(self) -> dict[str, Any]:
        scores = self.columns["score"]
        bounds = interval(scores)
        return {
            "mean": float(scores.mean()),
            "ci95": bounds and list(bounds),
            "median": float(np.median(scores)),
            "min": int(scores.min()),
            "max": int(scores.max()),
            "capped": int(self.columns["capped"].sum()),
            "endings": dict(Counter(self.columns["ending"].tolist()).most_common()),
        }

    def to_json(self) -> dict[str, Any]:
        """The object that `evaluate.py --json` prints."""
        return {
            "agent": self.agent.config.agent,
            "model": self.agent.path and str(self.agent.path),
            "settings": self.agent.settings,
            "seed": self.seed,
            "max_steps": self.max_steps,
            "seconds": self.seconds,
            "summary": self.summary,
            "episodes": self.episodes,
        }

    def __repr__(self) -> str:
        return report.text(self)


def score(
    agent: Agent, options: EvaluateOptions, unit: str, details: Callable[[np.ndarray], Any]
) -> Result:
    """Play the games that `options` ask for. `details(games)` gives `ending` and other columns."""
    play(agent.player, 1, options.seed, 1)  # loads the kernels, so that the clock sees only play
    started = time.perf_counter()
    games = play(agent.player, options.episodes, options.seed, options.max_steps, bar=True)
    seconds = time.perf_counter() - started
    assert games is not None
    columns = {name: games[name] for name in ("score", "steps", "capped")} | details(games)
    return Result(agent, options.seed, options.max_steps, seconds, columns, unit)


def print_result(evaluate: Callable[..., Result], keywords: dict[str, Any]) -> None:
    """The work of `evaluate.py`. What a policy prints must not land in the JSON."""
    with contextlib.redirect_stdout(sys.stderr):
        result = evaluate(**keywords)
        text = json.dumps(result.to_json()) if keywords.get("json") else str(result)
    print(text)
