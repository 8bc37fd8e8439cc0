"""Model files. A model is one .h5, and plays exactly as Keras would compute it or is refused.

A model says in its name what it is: `game.agent.v3`, then `.setting-value` for each setting that it
plays with. A name survives being saved again by Keras, as an HDF5 attribute of our own would not.
"""

import contextlib
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common import ROOT, UserError, files, flags
from common.modelformats import Refused, check_size, opened, read_network, write_network

FORMAT = 3
BEST, FINAL = "best_model.h5", "final_model.h5"
PRETRAINED = ROOT / "models" / "pretrained"


@dataclass
class Table:
    """A Q-table, which is named, saved and called as a Keras model is."""

    name: str
    values: np.ndarray
    """Its last axis is the action. The others, counted through, are the state."""

    def __call__(self, states: np.ndarray) -> np.ndarray:
        return self.values.reshape(-1, self.values.shape[-1])[states]

    def get_weights(self) -> list[np.ndarray]:
        return [self.values]

    def set_weights(self, weights: list[np.ndarray]) -> None:
        np.copyto(self.values, weights[0])


@dataclass(frozen=True)
class Identity:
    """What a model's name says."""

    game: str
    agent: str
    settings: dict[str, str]
    also: dict[str, list[str]]
    """For a setting of the game, other values that it was trained with."""
    check: str
    """Its fingerprint, if it has one: see `fingerprint.py`."""

    def apply(self, preset: Any) -> Any:
        """The preset with these settings, each read and checked as its flag would be."""
        # A setting that is newer than the file takes its field's default, not the preset's value.
        values = {name: getattr(type(preset), name) for name in preset.PLAYS_WITH}
        if unknown := self.settings.keys() - values.keys():
            raise UserError(f"{self.agent} has no setting {min(unknown)}")
        return flags.override(preset, **values | self.settings)


def model_name(game: str, config: Any) -> str:
    words = [f"{name}-{getattr(config, name)}" for name in config.PLAYS_WITH]
    for name in config.PLAYS_WITH:
        if others := {str(variant[name]) for variant in config.variants() if name in variant}:
            words.append(f"also_{name}-{'_'.join(sorted(others))}")
    return ".".join([game, config.agent, f"v{FORMAT}", *words])


def read_name(name: str) -> Identity | None:
    """None for a name that another project gave."""
    match = re.fullmatch(r"(\w+)\.(.+)\.v(\d+)((?:\.\w+-.+)?)", name)
    if not match:
        return None
    if int(match[3]) > FORMAT:
        raise Refused("was saved by a newer version. Update Arcade Agents.")
    _, *words = re.split(r"\.([A-Za-z_]\w*)-", match[4])  # a value may have a point of its own
    settings = dict(zip(words[::2], words[1::2], strict=True))
    also = [key for key in settings if key.startswith("also_")]
    others = {key.removeprefix("also_"): settings.pop(key).split("_") for key in also}
    return Identity(match[1], match[2], settings, others, settings.pop("check", ""))


def save(model: Any, path: Path) -> None:
    import h5py

    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        if isinstance(model, Table):
            file.attrs["name"] = model.name
            file.create_dataset("q", data=model.values, compression="gzip", shuffle=True)
        else:
            write_network(model, file)
    files.write(path, content.getvalue())


def read_identity(path: Path) -> Identity | None:
    with _reading(path) as content, opened(content) as (file, config):
        return read_name(str((config["config"] if config else file.attrs).get("name")))


def load(path: Path) -> Any:
    """A Keras model or a `Table`."""
    with _reading(path) as content, opened(content) as (file, config):
        if config:
            model = read_network(content, file, config)
        elif "q" in file:
            model = Table(str(file.attrs.get("name")), np.asarray(file["q"], np.float32))
        else:
            raise Refused(
                "holds no network: weights alone do not say what the layers compute. "
                "Save the whole model, with model.save()."
            )
        if not is_finite(model):
            raise ValueError("some of its numbers are NaN or infinite")
    return model


def is_finite(model: Any) -> bool:
    return all(np.isfinite(array).all() for array in model.get_weights())


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[bytes]:
    """A file's content. Whatever goes wrong inside the block is reported as damage to it."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give a model file, such as {path / BEST}.")
    if not path.is_file():
        raise UserError(f"there is no file {path}. Check the path, or train a model with main.py.")
    try:
        check_size(path.stat().st_size)
        if not path.stat().st_size:
            raise ValueError("it is empty")
        yield path.read_bytes()
    except Refused as refusal:
        raise UserError(f"{path} {refusal}") from None
    except PermissionError as error:
        raise UserError(f"cannot read {path}. Close any program that has it open.") from error
    except UserError:
        raise
    except Exception as error:  # h5py and Keras raise a dozen kinds
        reason = str(error).partition("\n")[0][:120]
        raise UserError(f"{path} is damaged: {reason}. Copy or train it again.") from error


def check_shapes(model: Any, inputs: tuple[int, ...], outputs: int) -> None:
    """Refuse a network that does not fit the agent that is to play with it."""
    for side, needed in (("input", inputs), ("output", (outputs,))):
        found = getattr(model, f"{side}_shape", None)
        if found != (None, *needed):
            has = "x".join(map(str, found[1:])) if isinstance(found, tuple) else "another kind of"
            raise UserError(
                f"the model does not fit: it has {has} {side}s, and the agent needs "
                f"{'x'.join(map(str, needed))}. Play it with the game settings and the {side}s "
                "that it was trained with, or train a new one with main.py."
            )
