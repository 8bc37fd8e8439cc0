"""An evaluation in words: its rules, its scores, why its games ended, and how to watch one."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from common import flags
from common.backend.shell import command
from common.evaluation.games import play
from common.evaluation.statistics import interval

if TYPE_CHECKING:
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
    if not agent.is_preset:
        again = play(agent.player, 1, result.seed, int(steps), first=number)
        if again is None or (again["score"], again["steps"], again["over"]) != (score, steps, True):
            return [facts, "It cannot be replayed: the function plays it differently each time."]

    keywords = {"seed": result.seed, "game": number, "start": -LAST_STEPS}
    keywords |= {"max_steps": result.max_steps} | agent.changeable_settings
    if agent.model is not None and not agent.path:
        given = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
        return [f"{facts} To watch its end:", f"film({agent.config.agent}, {given})"]
    kind = "policy" if not agent.is_preset else "model"
    choice = {"agent": agent.config.agent} if agent.is_preset else {}
    words = _flags(choice | ({kind: agent.path} if agent.path else {}) | keywords)
    return [f"{facts} To watch its end:", command(agent.roster.game, "demo", *words)]


def _flags(keywords: dict[str, Any]) -> list[Any]:
    words: list[Any] = []
    for name, value in keywords.items():
        if isinstance(value, bool):
            words.append(flags.spelled(name if value else f"no_{name}"))
        else:
            words += [flags.spelled(name), value]
    return words
