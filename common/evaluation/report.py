"""An evaluation in words: its rules, its scores, why its games ended, and how to watch one."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from common import flags
from common.backend.shell import command
from common.evaluation.function import is_function
from common.evaluation.games import play
from common.evaluation.statistics import interval

if TYPE_CHECKING:
    from common.evaluation.agent import Agent
    from common.evaluation.result import Result

LAST_STEPS = 50  # of the worst game, to replay


def text(result: Result) -> str:
    agent, columns = result.agent, result.columns
    count, speed = len(columns["score"]), columns["steps"].sum() / result.seconds
    lines = [
        f"{agent.config.agent}: {_games(count)} in {result.seconds:,.1f} s, {speed:,.0f} steps/s"
    ]

    def add(label: str, *rows: str) -> None:
        lines.extend(f"{'' if i else label:7} {row}" for i, row in enumerate(rows))

    if agent.path:
        add("model", str(agent.path))
    add("rules", _rules(result))
    for name, column in columns.items():
        if column.dtype.kind == "i":
            add(result.unit if name == "score" else name, _spread(column))
    for name, column in columns.items():
        if column.dtype.kind == "U":
            add(name, *_groups(result, column))
    if capped := columns["capped"].sum():
        cut = "every game was cut short, so the scores measure the cap. Raise --max-steps"
        why = cut if capped == count else "the means are too low"
        add("capped", f"{capped:,} at {result.max_steps:,} steps: {why}")
    if capped < count:
        add("worst", *_worst(result))
    return "\n".join(lines)


def _games(count: int) -> str:
    return f"{count:,} game" + "s" * (count != 1)


def _rules(result: Result) -> str:
    settings = result.agent.settings.items()
    words = [
        name.replace("_", "-") + ("" if value is True else f" {value}")
        for name, value in settings
        if value is not False
    ]
    cap = f"at most {result.max_steps:,} steps" if result.max_steps else "no cap"
    return ", ".join([*words, f"seed {result.seed}", cap])


def _spread(values: np.ndarray) -> str:
    bounds = interval(values)
    if bounds is None:
        why = "one game has no interval" if len(values) == 1 else "in every game, so no interval"
        return f"{values[0]:,} ({why})"
    return (
        f"mean {values.mean():,.1f} (95%: {max(bounds[0], 0):,.1f} to {bounds[1]:,.1f}), "
        f"median {np.median(values):,.0f}, from {values.min():,} to {values.max():,}"
    )


def _groups(result: Result, labels: np.ndarray) -> list[str]:
    """A row for the games with each label, such as an ending."""
    scores, steps = result.columns["score"], result.columns["steps"]
    counts = Counter(labels.tolist()).most_common()
    width, digits = max(len(label) for label, _ in counts), len(f"{len(labels):,}")
    return [
        f"{label:{width}} {count:{digits},} ({count / len(labels):.1%}): mean "
        f"{scores[labels == label].mean():,.1f} {result.unit} in "
        f"{steps[labels == label].mean():,.0f} steps"
        for label, count in counts
    ]


def _worst(result: Result) -> list[str]:
    """The lowest game that ended by itself, and how to watch its end."""
    agent, columns = result.agent, result.columns
    number = int(np.lexsort((columns["steps"], columns["score"], columns["capped"]))[0])
    score, steps, ending = (columns[name][number] for name in ("score", "steps", "ending"))
    facts = f"game {number}, with {score:,} {result.unit} in {steps:,} steps ({ending})."
    if is_function(agent.model):
        again = play(agent.player, 1, result.seed, int(steps), first=number)
        if again is None or (again["score"], again["steps"], again["over"]) != (score, steps, True):
            return [facts, "It cannot be replayed: the function plays it differently each time."]

    keywords = {"seed": result.seed, "game": number, "start": -LAST_STEPS}
    keywords |= {"max_steps": result.max_steps} | agent.settings
    return [f"{facts} To watch its end:", _replay(agent, keywords)]


def _replay(agent: Agent, keywords: dict[str, Any]) -> str:
    """A command, or a line of Python for a player that has no file."""
    if not is_function(agent.model):
        choice: dict[str, Any] = {"agent": agent.config.agent}
        if agent.path not in (None, agent.roster.shipped(agent.config.agent)):
            choice["model"] = agent.path
    elif agent.path:
        choice = {"policy": agent.path}
    else:
        given = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
        return f"film({agent.config.agent}, {given})"
    return command(agent.roster.game, "demo", *_flags(choice | keywords))


def _flags(keywords: dict[str, Any]) -> list[Any]:
    words: list[Any] = []
    for name, value in keywords.items():
        if isinstance(value, bool):
            words.append(flags.spelled(name if value else f"no_{name}"))
        else:
            words += [flags.spelled(name), value]
    return words
