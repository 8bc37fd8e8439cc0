"""Scoring an agent: the flags of `evaluate.py`, its figures, and its report in words."""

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
from common.agents import Agent, Choice
from common.backend import CORES
from common.console import command, progress_bar
from common.evaluation import BATCH, game_at, interval, play

LAST_STEPS = 50  # of the worst game, to replay


@dataclass(frozen=True)
class EvaluateOptions(Choice):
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
    path: Any
    """The agent's `path` when it played."""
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
            "model": self.path and str(self.path),
            "settings": self.agent.settings,
            "seed": self.seed,
            "max_steps": self.max_steps,
            "seconds": self.seconds,
            "summary": self.summary,
            "episodes": self.episodes,
        } | ({"warning": self.agent.warning} if self.agent.warning else {})

    def __repr__(self) -> str:
        agent, columns = self.agent, self.columns
        count, capped = len(columns["score"]), columns["capped"].sum()
        rows = {}
        if agent.source:
            rows["model"] = [str(self.path or "weights that were changed after loading")]
        rows["rules"] = [rules_in_words(agent.settings, f"seed {self.seed}", self.max_steps)]
        for name, column in columns.items():
            if column.dtype.kind == "i":
                rows[self.unit if name == "score" else name] = [_spread(column)]
        rows |= {
            name: self._groups(each) for name, each in columns.items() if each.dtype.kind == "U"
        }
        if capped:
            cut = "every game was cut short, so the scores measure the cap. Raise --max-steps"
            why = cut if capped == count else "the means are too low"
            rows["capped"] = [f"{capped:,} at {self.max_steps:,} steps: {why}"]
        if capped < count:
            rows["worst"] = self._worst()
        games, speed = f"{count:,} game" + "s" * (count > 1), columns["steps"].sum() / self.seconds
        lines = [f"{agent.config.agent}: {games} in {self.seconds:,.1f} s, {speed:,.0f} steps/s"]
        lines += [f"{label:7} " + f"\n{'':8}".join(texts) for label, texts in rows.items()]
        return "\n".join(lines)

    def _groups(self, labels: np.ndarray) -> list[str]:
        """A line for the games with each label, such as an ending."""
        scores, steps = self.columns["score"], self.columns["steps"]
        counts = Counter(labels.tolist()).most_common()
        width, digits = max(len(label) for label, _ in counts), len(f"{len(labels):,}")
        return [
            f"{label:{width}} {count:{digits},} ({count / len(labels):.1%}): mean "
            f"{scores[labels == label].mean():,.1f} {self.unit} in "
            f"{steps[labels == label].mean():,.0f} steps"
            for label, count in counts
        ]

    def _worst(self) -> list[str]:
        """The lowest game that ended by itself, and how to watch its end."""
        agent, columns, name = self.agent, self.columns, self.agent.config.agent
        number = int(np.lexsort((columns["steps"], columns["score"], columns["capped"]))[0])
        score, steps, ending = (columns[key][number] for key in ("score", "steps", "ending"))
        facts = f"game {number}, with {score:,} {self.unit} in {steps:,} steps ({ending})."
        if agent.player.ONE_BY_ONE:
            again = game_at(agent.player, self.seed, number, int(steps), 0)[0]
            if (again["score"], again["steps"], again["over"]) != (score, steps, True):
                return [
                    facts,
                    "It cannot be replayed: the function plays it differently each time.",
                ]

        keywords = {"seed": self.seed, "game": number, "start": -LAST_STEPS}
        keywords |= {"max_steps": self.max_steps} | agent.settings
        if agent.model is not None and not self.path:  # it exists only in this process
            given = ", ".join(f"{key}={value!r}" for key, value in keywords.items())
            replay = f"film({'agent' if agent.source else name}, {given})"
        else:
            replay = command(agent.catalog.game, "demo", *flags.as_words(agent.choice | keywords))
        return [f"{facts} To watch its end:", replay]


def rules_in_words(settings: dict[str, Any], games: str, cap: int) -> str:
    words = [f"{name.replace('_', '-')} {value}" for name, value in settings.items() if value]
    words += [games, f"at most {cap:,} steps" if cap else "no cap"]
    return ", ".join(word.removesuffix(" True") for word in words)


def _spread(values: np.ndarray) -> str:
    bounds = interval(values)
    if bounds is None:
        why = "one game has no interval" if len(values) == 1 else "in every game, so no interval"
        return f"{values[0]:,} ({why})"
    return (
        f"mean {values.mean():,.1f} (95%: {max(bounds[0], 0):,.1f} to {bounds[1]:,.1f}), "
        f"median {np.median(values):,.0f}, from {values.min():,} to {values.max():,}"
    )


def score(agent: Agent, options: Any, unit: str, details: Callable[[np.ndarray], Any]) -> Result:
    """Play the games that `options` ask for. `details(games)` gives `ending` and other columns."""
    player, count, size, batches = agent.player, options.episodes, BATCH * CORES, []
    game_at(player, options.seed, 0, 1, 0)  # loads the kernels, so that the clock sees only play
    started = time.perf_counter()
    with progress_bar(total=count, unit=" games", leave=False, delay=1, miniters=0) as bar:
        for first in range(0, count, size):
            games = agent.config.new_games(min(size, count - first), options.seed, first)
            play(player, games, options.max_steps, bar=bar)
            columns = {"score": games["score"], "steps": games["steps"], "capped": ~games["over"]}
            batches.append({name: each.copy() for name, each in (columns | details(games)).items()})
    seconds = time.perf_counter() - started
    columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    return Result(agent, agent.path, options.seed, options.max_steps, seconds, columns, unit)


def print_result(evaluate: Callable[..., Result], keywords: dict[str, Any]) -> None:
    """What a policy prints must not land in the JSON."""
    with contextlib.redirect_stdout(sys.stderr if keywords.get("json") else sys.stdout):
        result = evaluate(**keywords)
    print(json.dumps(result.to_json()) if keywords.get("json") else result)
