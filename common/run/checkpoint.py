"""checkpoint.npz: all that a run needs in order to go on, as plain arrays and one JSON header.

A part of a checkpoint is an array, a NumPy random generator, or an object with `get_state`, which
gives a list of arrays, and `set_state`, which takes it back.
"""

import contextlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError
from common.backend.files import atomic

FILE = "checkpoint.npz"
FORMAT = 1


def save(folder: Path, header: dict[str, Any], parts: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {"header": json.dumps({"format": FORMAT, **header})}
    for name, part in parts.items():
        if isinstance(part, np.ndarray):
            arrays[name] = part
        elif isinstance(part, np.random.Generator):
            arrays[name] = json.dumps(part.bit_generator.state)
        else:
            arrays |= {f"{name}.{i}": array for i, array in enumerate(part.get_state())}
    with atomic(folder / FILE) as path:
        np.savez(path, **arrays)


def restore(folder: Path, parts: Mapping[str, Any]) -> None:
    """Put each part back as it was saved, in place."""
    with _opened(folder) as arrays:
        for name, part in parts.items():
            if isinstance(part, np.ndarray):
                saved = arrays[name]
                for field in saved.dtype.names or [...]:  # a record may have gained fields
                    part[field] = saved[field]
            elif isinstance(part, np.random.Generator):
                part.bit_generator.state = json.loads(arrays[name].item())
            else:
                part.set_state([arrays[key] for key in arrays if key.startswith(f"{name}.")])


def read_header(folder: Path, game: str) -> dict[str, Any]:
    if not (folder / FILE).is_file():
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
        return header


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[Any]:
    try:
        with (folder / FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            yield arrays
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{folder / FILE} is damaged or unreadable ({type(error).__name__}). "
            "Restore it from a copy, or start a new run."
        ) from error
