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

from common import UserError
from common.backend.files import atomic, replace, unless_held
from common.run import migrate

FILE = "checkpoint.npz"
NEWER = "checkpoint-newer.npz"  # where one stays while another program holds FILE
FORMAT = 2


def save(folder: Path, header: dict[str, Any], parts: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {"header": json.dumps({"format": FORMAT, **header})}
    for name, part in parts.items():
        if isinstance(part, np.ndarray):
            arrays[name] = part
        elif isinstance(part, np.random.Generator):
            arrays[name] = json.dumps(part.bit_generator.state)
        else:
            arrays |= {f"{name}.{i}": array for i, array in enumerate(_get_state(part))}
    with unless_held():
        with atomic(folder / NEWER) as path:
            np.savez(path, **arrays)
        replace(folder / NEWER, folder / FILE)


def restore(folder: Path, parts: Mapping[str, Any]) -> None:
    """Put each part back as it was saved, in place."""
    with _opened(folder) as file:
        arrays = migrate.arrays(dict(file), parts)
    for name, part in parts.items():
        try:
            if isinstance(part, np.ndarray):
                _fill(part, arrays[name])
            elif isinstance(part, np.random.Generator):
                part.bit_generator.state = json.loads(arrays[name].item())
            else:
                _set_state(part, [arrays[key] for key in arrays if key.startswith(f"{name}.")])
        except (KeyError, ValueError, TypeError) as error:
            raise UserError(
                f"the `{name}` in {folder / FILE} does not fit this agent. If you have edited its "
                "inputs or its network since, undo that, or start a new run."
            ) from error


def read_header(folder: Path, game: str) -> dict[str, Any]:
    if not _latest(folder).is_file():
        raise UserError(
            f"there is no {FILE} in {folder}. --resume takes a run's folder, "
            f"such as models/{game}/<agent>-<timestamp>."
        )
    with _opened(folder) as arrays:
        header = json.loads(arrays["header"].item())
        if header["format"] > FORMAT:
            raise UserError(f"{folder} was saved by a newer version. Update Arcade Agents.")
        if header["game"] != game:
            raise UserError(f"{folder} is a {header['game']} run. Use {header['game']}/main.py.")
        return migrate.header(header)


def _fill(array: np.ndarray, saved: np.ndarray) -> None:
    if array.shape != saved.shape:
        raise ValueError(saved.shape)
    for field in saved.dtype.names or [...]:  # a game's record may have gained fields
        array[field] = saved[field]


def _variables(part: Any) -> list[Any]:
    """A model's weights, then the state of any random layers. Or an optimizer's variables."""
    return list({id(v): v for v in [*getattr(part, "weights", ()), *part.variables]}.values())


def _get_state(part: Any) -> list[np.ndarray]:
    if hasattr(part, "variables"):
        return [variable.numpy() for variable in _variables(part)]
    return part if isinstance(part, list) else part.get_state()


def _set_state(part: Any, state: list[np.ndarray]) -> None:
    if hasattr(part, "variables"):
        for variable, value in zip(_variables(part), state, strict=True):
            variable.assign(value)
    elif isinstance(part, list):
        part[:] = state
    else:
        part.set_state(state)


def _latest(folder: Path) -> Path:
    return folder / NEWER if (folder / NEWER).exists() else folder / FILE


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[Any]:
    path = _latest(folder)
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            yield arrays
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path} is damaged or unreadable ({type(error).__name__}). "
            "Restore it from a copy, or start a new run."
        ) from error
