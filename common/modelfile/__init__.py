"""Model files: one .h5 that says in the model's name what it is.

The name is `game.agent.v1`, then `.setting-value` for each setting that the model plays with. A
name survives being loaded and saved again by Keras, as an HDF5 attribute of our own would not.
"""

from __future__ import annotations

import contextlib
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError, flags
from common.backend import keras
from common.backend.files import atomic

FORMAT = 2
BEST = "best_model.h5"
ROOT = Path(__file__).resolve().parents[2]
PRETRAINED = ROOT / "models" / "pretrained"


@dataclass(frozen=True)
class Identity:
    game: str
    agent: str
    settings: dict[str, str]

    def apply(self, preset: Any) -> Any:
        """The preset with these settings, each read and checked as its flag would be."""
        # A setting that is newer than the file takes its field's default, not the preset's value.
        values = {name: getattr(type(preset), name) for name in preset.PLAYS_WITH}
        if unknown := self.settings.keys() - values.keys():
            raise ValueError(f"{self.agent} has no setting {min(unknown)}")
        return flags.override(preset, **values | self.settings)


@dataclass
class Table:
    """A Q-table, which is saved and named as a Keras model is."""

    name: str
    values: np.ndarray

    def save(self, file: Any) -> None:
        file.attrs["name"] = self.name
        file.create_dataset("q", data=self.values, compression="gzip", shuffle=True)


def model_name(game: str, config: Any) -> str:
    settings = (f"{name}-{getattr(config, name)}" for name in config.PLAYS_WITH)
    return ".".join([game, config.agent, f"v{FORMAT}", *settings])


def save(model: Any, *paths: Path) -> None:
    """HDF5 crashes the process when a disk fills under it, so it writes only to memory."""
    import h5py

    class InMemory(h5py.File):
        def __str__(self) -> str:
            return BEST  # Keras chooses the format by the name

    content = io.BytesIO()
    with InMemory(content, "w") as file:
        model.save(file)
    for path in paths:
        with atomic(path) as temporary:
            temporary.write_bytes(content.getvalue())


def read_identity(path: Path) -> Identity | None:
    """What a file says that it is. None for an HDF5 file from another program."""
    with reading(path) as file:
        config = json.loads(file.attrs.get("model_config", "{}")).get("config")
        name = config.get("name") if isinstance(config, dict) else file.attrs.get("name")
    match = re.fullmatch(r"([a-z]+)\.([\w-]+)\.v(\d+)((?:\.\w+-[\w-]+)*)", str(name))
    if not match:
        return None
    if int(match[3]) > FORMAT:
        raise UserError(f"{path} was saved by a newer version. Update Arcade Agents.")
    return Identity(match[1], match[2], dict(re.findall(r"\.(\w+)-([\w-]+)", match[4])))


def load(path: Path) -> Any:
    with reading(path) as file:
        if "q" in file:
            model = Table(file.attrs["name"], file["q"][...])
            weights = [model.values]
        elif '"Lambda"' in file.attrs["model_config"]:
            raise UserError(f"{path} has a Lambda layer, which would run code. Use stock layers.")
        else:
            model = keras.saving.load_model(path, compile=False, safe_mode=True)
            weights = model.get_weights()
        if not all(np.isfinite(array).all() for array in weights):
            raise ValueError("some of its numbers are NaN or infinite")
    return model


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Any]:
    """Open a model file. Whatever goes wrong inside the block is reported as damage to it."""
    import h5py

    if path.is_dir():
        raise UserError(f"{path} is a folder. Give a model file, such as {path / BEST}.")
    if not path.exists():
        raise UserError(f"there is no file {path}. Check the path, or train a model with main.py.")
    try:
        with h5py.File(path, "r") as file:
            yield file
    except UserError:
        raise
    except Exception as error:  # h5py and Keras raise a dozen kinds
        reason = str(error).partition("\n")[0][:120] if path.stat().st_size else "it is empty"
        raise UserError(
            f"{path} is damaged, or is not an .h5 model: {reason}. Copy or train it again."
        ) from error


def check_shapes(model: Any, inputs: tuple[int, ...], outputs: int) -> None:
    """Refuse a network that does not fit the agent that its name claims."""
    found = getattr(model, "input_shape", None), getattr(model, "output_shape", None)
    if found != ((None, *inputs), (None, outputs)):
        raise UserError(
            f"the model {model.name} does not fit: this agent, with these game settings, needs "
            f"inputs {inputs} and {outputs} outputs. Use the settings that it was trained with."
        )
