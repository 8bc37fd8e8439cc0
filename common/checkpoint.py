"""checkpoint.npz: all that a run needs in order to go on, as plain arrays and one JSON header.

A part of a checkpoint is an array, a list of arrays, a NumPy random generator, a Keras model or
optimizer, or an object with `get_state`, which gives a list of arrays, and `set_state`.
"""

import contextlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError, files

FILE = "checkpoint.npz"
NEWER = "checkpoint-newer.npz"  # where one stays while another program holds FILE
FORMAT = 3


def save(folder: Path, header: dict[str, Any], parts: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {"header": json.dumps({"format": FORMAT, **header})}
    for name, part in parts.items():
        if isinstance(part, np.ndarray):
            arrays[name] = part
        elif isinstance(part, np.random.Generator):
            arrays[name] = json.dumps(part.bit_generator.state)
        else:
            arrays |= {f"{name}.{i}": array for i, array in enumerate(_get_state(part))}
    with files.optional(files.HeldError):
        with files.atomic(folder / NEWER) as path:
            np.savez(path, **arrays)
        files.replace(folder / NEWER, folder / FILE)


def restore(folder: Path, parts: Mapping[str, Any]) -> None:
    """Put each part back as it was saved, in place."""
    with _opened(folder) as file:
        arrays = dict(file)
    if "model" in parts and "model.0" not in arrays:
        arrays = _from_version_1(arrays, parts)
    for name, part in parts.items():
        try:
            _restore(
                part, arrays.get(name), [arrays[k] for k in arrays if k.startswith(f"{name}.")]
            )
        except (AttributeError, ValueError, TypeError) as error:
            raise UserError(
                f"the `{name}` in {folder / FILE} does not fit this agent. If you have edited its "
                "inputs or its network since, undo that, or start a new run."
            ) from error


def read_header(folder: Path, game: str) -> dict[str, Any]:
    with _opened(folder) as arrays:
        header = json.loads(arrays["header"].item())
        if header["format"] > FORMAT:
            raise UserError(f"{folder} was saved by a newer version. Update Arcade Agents.")
        if header["game"] != game:
            raise UserError(f"{folder} is a {header['game']} run. Use {header['game']}/main.py.")
        if header["format"] == 1:  # it knew only the best mean, so that stands for each game
            score, games = header["best_score"], header["config"]["eval_games"]
            record = (
                None if score is None else {"score": [score] * games, "capped": [False] * games}
            )
            header |= {"best": {"score": score, "record": record}, "metrics": {}}
        # Versions 1 and 2 chose their best model on one kind of game, and had no fingerprint.
        scored_at = header["steps"] if header["last_at"]["evaluation"] >= 1 else -1
        return {"variants": [], "check": "", "scored_at": scored_at, "filmed_score": 0} | header


def _variables(part: Any) -> list[Any]:
    """A model's weights, then the state of any random layers. Or an optimizer's variables."""
    return list({id(v): v for v in [*getattr(part, "weights", ()), *part.variables]}.values())


def _get_state(part: Any) -> list[np.ndarray]:
    if hasattr(part, "variables"):
        return [variable.numpy() for variable in _variables(part)]
    return part if isinstance(part, list) else part.get_state()


def _restore(part: Any, array: Any, state: list[np.ndarray]) -> None:
    if isinstance(part, np.ndarray):
        for field in array.dtype.names or [...]:  # a game's record may have gained fields
            part[field] = array.reshape(part.shape)[field]
    elif isinstance(part, np.random.Generator):
        part.bit_generator.state = json.loads(array.item())
    elif hasattr(part, "variables"):
        for variable, value in zip(_variables(part), state, strict=True):
            variable.assign(value)
    elif isinstance(part, list):
        part[:] = state
    else:
        part.set_state(state)


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[Any]:
    path = folder / NEWER if (folder / NEWER).exists() else folder / FILE
    if not path.is_file():
        raise UserError(f"there is no {path}. --resume takes a run's folder, under models/.")
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            yield arrays
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path} is damaged. Restore it from a copy, or start a new run."
        ) from error


def _from_version_1(old: dict[str, np.ndarray], parts: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Version 1 had one `learner`: a loss, the weights, Adam's variables, and any target's weights.

    It did not save the model of an agent without one. A part that it lacks starts as in a new run.
    """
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
