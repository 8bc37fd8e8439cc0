"""Model files. A model is one .h5, and plays exactly as Keras would compute it or is refused.

name.py      what a model's name says of it
formats.py   HDF5 and .keras, to and from bytes
checks.py    what a file must pass first
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError
from common.backend.files import atomic
from common.backend.shell import ROOT
from common.modelfile.checks import Refused, check_size
from common.modelfile.formats import Saved, Table, opened, to_bytes
from common.modelfile.name import FORMAT, Identity, model_name, read_name

__all__ = ["Table", "check_shapes", "load", "model_name", "read_identity", "save"]

BEST = "best_model.h5"
PRETRAINED = ROOT / "models" / "pretrained"


def save(model: Any, *paths: Path) -> None:
    content = to_bytes(model)
    for path in paths:
        with atomic(path) as temporary:
            temporary.write_bytes(content)


def read_identity(path: Path) -> Identity | None:
    """What a file says that it is. None for a model from another project."""
    with _reading(path) as saved:
        identity = read_name(saved.name)
    if identity and identity.version > FORMAT:
        raise UserError(f"{path} was saved by a newer version. Update Arcade Agents.")
    return identity


def load(path: Path) -> Any:
    """A Keras model or a `Table`."""
    with _reading(path) as saved:
        model = saved.model()
        weights = [model.values] if isinstance(model, Table) else model.get_weights()
        if not all(np.isfinite(array).all() for array in weights):
            raise ValueError("some of its numbers are NaN or infinite")
    return model


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[Saved]:
    """Open a model file. Whatever goes wrong inside the block is reported as damage to it."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give a model file, such as {path / BEST}.")
    if not path.is_file():
        raise UserError(f"there is no file {path}. Check the path, or train a model with main.py.")
    try:
        check_size(path.stat().st_size)
        if not (content := path.read_bytes()):
            raise ValueError("it is empty")
        with opened(content) as saved:
            yield saved
    except Refused as refusal:
        raise UserError(f"{path} {refusal}") from None
    except PermissionError as error:
        raise UserError(
            f"cannot read {path}: {error.strerror}. Close any program that has it open."
        ) from error
    except Exception as error:  # h5py and Keras raise a dozen kinds
        reason = str(error).partition("\n")[0][:120]
        raise UserError(
            f"{path} is damaged, or is not an .h5 model: {reason}. Copy or train it again."
        ) from error


def check_shapes(model: Any, inputs: tuple[int, ...], outputs: int) -> None:
    """Refuse a network that does not fit the agent that is to play with it."""
    for side, needed in (("input", inputs), ("output", (outputs,))):
        found = getattr(model, f"{side}_shape", None)
        if found != (None, *needed):
            has = _count(found[1:]) if isinstance(found, tuple) else "another kind of"
            raise UserError(
                f"the model {model.name} does not fit: it has {has} {side}s, and the agent needs "
                f"{_count(needed)}. Play it with the game settings and the {side}s that it was "
                "trained with, or train a new one with main.py."
            )


def _count(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))
