"""Keras's file formats, read and written in memory, and what a file must pass first.

Models get passed around, so a file may not run code, read another file or fill the memory.

`keras.saving` chooses a format by a file's extension, and lets HDF5 write to the disk, which
crashes the process if that is full. So this file calls the three private functions behind it,
which take an open file.
"""

import contextlib
import importlib
import io
import json
import math
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from common.backend import keras, seeded

HDF5, ARCHIVE = "keras.src.legacy.saving.legacy_h5_format", "keras.src.saving.saving_lib"
MOST_BYTES = 2**29  # of a file, and of the numbers that it declares
MOST_INPUTS = 10**6
WIDTHS = ("units", "filters", "input_dim", "output_dim")

# Keras's own layers that hold code, or that can name a file.
UNSAFE = {
    *("Lambda", "__lambda__", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"),
    *("StringLookup", "IntegerLookup", "TextVectorization"),
}
CONTAINERS = {
    *("Sequential", "Functional", "Model"),
    *("__keras_tensor__", "__tensor__", "__numpy__", "__tuple__", "__slice__", "__ellipsis__"),
}
STOCK = (  # modules of Keras
    *("layers", "activations", "initializers", "regularizers", "constraints", "dtype_policies"),
    *("quantizers", "optimizers", "losses", "metrics"),
)
OPERATIONS = ("keras.src.ops.numpy", "keras.src.ops.nn")  # such as the `a + b` of a .keras file


class Refused(Exception):
    """The message goes on from the file's name."""


def write_network(model: Any, file: Any) -> None:
    importlib.import_module(HDF5).save_model_to_hdf5(model, file, include_optimizer=False)


@contextlib.contextmanager
def opened(content: bytes) -> Iterator[tuple[Any, Any]]:
    """An HDF5 file or a .keras archive as the HDF5 file of its arrays, and its layers, if any."""
    import h5py

    with contextlib.ExitStack() as stack:
        if content.startswith(b"PK"):
            archive = stack.enter_context(zipfile.ZipFile(io.BytesIO(content)))
            check_size(sum(member.file_size for member in archive.infolist()))
            file = stack.enter_context(h5py.File(io.BytesIO(archive.read("model.weights.h5"))))
            config = json.loads(archive.read("config.json")) | {"compile_config": None}
        elif b"\x89HDF" in content[:4100]:
            file = stack.enter_context(h5py.File(io.BytesIO(content), "r+"))  # only this copy
            config = json.loads(file.attrs.get("model_config", "null"))
        else:
            raise Refused("is not an .h5 model or a .keras one. Give a file such as best_model.h5.")
        _check_arrays(file)
        if config and isinstance(config["config"], list):  # before Keras 2.2.3
            config["config"] = {"name": "sequential", "layers": config["config"]}
        yield file, config


def read_network(content: bytes, file: Any, config: Any) -> Any:
    """The Keras model, from what `opened` gave."""
    is_archive = content.startswith(b"PK")
    if config["class_name"] == "Sequential" and not is_archive:
        _update_keras_2(config["config"]["layers"])
    _check_layers(config, max((side for a in _arrays(file) for side in a.shape), default=0))
    options = {"compile": False, "safe_mode": True}
    with seeded(0), warnings.catch_warnings(action="ignore"):  # advice for the file's maker
        if is_archive:
            return importlib.import_module(ARCHIVE).load_model(io.BytesIO(content), **options)
        file.attrs["model_config"] = json.dumps(config)
        return importlib.import_module(HDF5).load_model_from_hdf5(file, **options)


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


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise Refused(
            f"is too large: it declares {size / 2**20:,.0f} MB, and a model may have "
            f"{MOST_BYTES // 2**20} MB. Use a smaller one."
        )


def _arrays(file: Any) -> list[Any]:
    items: dict[str, Any] = {}
    file.visititems(items.__setitem__)
    return [item for item in items.values() if hasattr(item, "shape")]


def _check_arrays(file: Any) -> None:
    """Look over an HDF5 file without reading its arrays."""
    import h5py

    has_link = file.visititems_links(lambda _, link: not isinstance(link, h5py.HardLink) or None)
    arrays = _arrays(file)
    if has_link or any(array.external or array.is_virtual for array in arrays):
        raise Refused("points to another file, which is never read. Save the model as one file.")
    check_size(sum(max(a.size, math.prod(a.chunks or ())) * a.dtype.itemsize for a in arrays))
    if any(array.dtype.hasobject for array in arrays):
        raise ValueError("it has an array that is not of numbers")


def _check_layers(config: Any, longest_side: int) -> None:
    """Allow only Keras's own parts, at any depth, and none wider than the file has weights for."""
    for part in _dictionaries(config):
        if "class_name" in part:
            _check_class(part)
        widths = [part[key] for key in WIDTHS if isinstance(part.get(key), int)]
        inputs = [side for side in part.get("batch_shape") or () if isinstance(side, int)]
        if max(widths, default=0) > longest_side or math.prod(inputs) > MOST_INPUTS:
            raise ValueError(f"its layer {part.get('name')} is larger than its weights")


def _dictionaries(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _dictionaries(item)


def _check_class(part: dict[str, Any]) -> None:
    name = str(part.get("config") if part["class_name"] == "function" else part["class_name"])
    module = part.get("module") or "keras"
    if name in UNSAFE:
        raise Refused(f"has a {name} layer, which would run code or read a file. Use stock layers.")
    if keras.saving.get_registered_object(part.get("registered_name") or name):
        return  # this program has registered it, so it is not the file's code
    stock = name in CONTAINERS or any(name in dir(getattr(keras, kind)) for kind in STOCK)
    if not (stock and module.split(".")[0] in ("keras", "builtins") or module in OPERATIONS):
        raise Refused(
            f"needs {name}, which is not a stock part of Keras and would run code. "
            "Build the network from stock layers."
        )
