"""Keras's file formats, read and written in memory.

`keras.saving` chooses a format by a file's extension, and lets HDF5 write to the disk, which
crashes the process if that is full. So this file calls the three private functions behind it,
which take an open file.
"""

import contextlib
import importlib
import io
import json
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from common.backend import keras
from common.modelfile.checks import Refused, check_arrays, check_layers, check_size

HDF5, ARCHIVE = "keras.src.legacy.saving.legacy_h5_format", "keras.src.saving.saving_lib"


@dataclass
class Table:
    """A Q-table, which is saved and named as a Keras model is."""

    name: str
    values: np.ndarray


def _private(module: str) -> Any:
    keras.version()  # starts Keras the project's way
    return importlib.import_module(module)


def to_bytes(model: Any) -> bytes:
    import h5py

    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        if isinstance(model, Table):
            file.attrs["name"] = model.name
            file.create_dataset("q", data=model.values, compression="gzip", shuffle=True)
        else:
            _private(HDF5).save_model_to_hdf5(model, file, include_optimizer=False)
    return content.getvalue()


@contextlib.contextmanager
def opened(content: bytes) -> Iterator["Saved"]:
    """Open an HDF5 file or a .keras archive, whatever the file was called."""
    import h5py

    if not content.startswith(b"PK"):
        with h5py.File(io.BytesIO(content), "r+") as file:  # changes only this copy
            yield Saved(file, file.attrs.get("model_config", "null"), archive=None)
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        with h5py.File(io.BytesIO(archive.read("model.weights.h5"))) as file:
            yield Saved(file, archive.read("config.json"), archive=content)


class Saved:
    """A model that is not loaded yet: an HDF5 file of its arrays, and its layers as JSON."""

    def __init__(self, file: Any, config: str | bytes, archive: bytes | None) -> None:
        self._file, self._config, self._archive = file, json.loads(config), archive
        self._longest_side = check_arrays(file)
        if self._config and isinstance(self._config["config"], list):  # before Keras 2.2.3
            self._config["config"] = {"name": "sequential", "layers": self._config["config"]}

    @property
    def name(self) -> str:
        return str((self._config["config"] if self._config else self._file.attrs).get("name"))

    def model(self) -> Any:
        if self._config:
            with warnings.catch_warnings(action="ignore"):  # advice for whoever made the file
                return self._network()
        if "q" in self._file:
            values = self._file["q"][...]
            return Table(self.name, values.astype(np.result_type(values, np.float32), copy=False))
        raise Refused(
            "holds no network: weights alone do not say what the layers compute. "
            "Save the whole model, with model.save()."
        )

    def _network(self) -> Any:
        if self._archive:
            check_layers(self._config | {"compile_config": None}, self._longest_side)
            return _private(ARCHIVE).load_model(
                io.BytesIO(self._archive), compile=False, safe_mode=True
            )
        if self._config["class_name"] == "Sequential":
            _update_keras_2(self._config["config"]["layers"])
        check_layers(self._config, self._longest_side)
        self._file.attrs["model_config"] = json.dumps(self._config)
        return _private(HDF5).load_model_from_hdf5(self._file, compile=False, safe_mode=True)


def _update_keras_2(layers: list[dict[str, Any]]) -> None:
    """Keras 2 gave the input's shape to the first layer, where Keras 3 misreads it."""
    shape = layers[0]["config"].get("batch_input_shape")
    if shape is None:
        return
    if layers[0]["class_name"] == "InputLayer":
        del layers[0]
    for layer in layers:  # its initializers have old arguments, and loading needs none of them
        layer["config"] = {
            key: value
            for key, value in layer["config"].items()
            if key != "batch_input_shape" and not key.endswith("_initializer")
        }
    layers.insert(0, {"class_name": "InputLayer", "config": {"batch_shape": shape}})
