"""Checkpoints of format version 1, as version 2 has them."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def header(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 knew only the best mean score, so that stands for each game of the record."""
    if old["format"] > 1:
        return old
    score, games = old["best_score"], old["config"]["eval_games"]
    record = None if score is None else {"score": [score] * games, "capped": [False] * games}
    return old | {"best": {"score": score, "record": record, "outdated": False}, "metrics": {}}


def arrays(old: dict[str, np.ndarray], parts: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Version 1 had one `learner`: a loss, the weights, Adam's variables, and any target's weights.

    It did not save the model of an agent without one. A part that it lacks starts as in a new run.
    """
    if "model.0" in old or "model" not in parts:
        return old
    new = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)} | old
    learner = [new.pop(name) for name in old if name.startswith("learner.")][1:]
    count = len(parts["model"].weights)
    adam = len(parts["optimizer"].variables) if "optimizer" in parts else 0
    weights, target = learner[:count], learner[count + adam :]
    for name, part in parts.items():
        if name == "optimizer":
            state = learner[count : count + adam]
        elif hasattr(part, "weights"):
            state = (target if name == "target" else None) or weights or part.get_weights()
            known = {id(weight) for weight in part.weights}
            state = state + [v.numpy() for v in part.variables if id(v) not in known]
        else:
            continue
        new |= {f"{name}.{i}": array for i, array in enumerate(state)}
    if "states" in old and "memory.5" in old and learner:  # of afterstates, with one dummy action
        del new["memory.2"]
    return new
