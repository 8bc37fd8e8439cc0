"""What a model file must pass before any of it is used.

Models get passed around, so a file may not run code, read another file or fill the memory.
"""

import math
from collections.abc import Iterator
from typing import Any

from common.backend import keras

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


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise Refused(
            f"is too large: it declares {size / 2**20:,.0f} MB, and a model may have "
            f"{MOST_BYTES // 2**20} MB. Use a smaller one."
        )


def check_arrays(file: Any) -> int:
    """Look over an HDF5 file without reading its arrays. Returns their longest side."""
    import h5py

    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    elsewhere = Refused("points to another file, which is never read. Save the model as one file.")
    if not all(isinstance(link, h5py.HardLink) for link in links.values()):
        raise elsewhere
    arrays = [item for name in links if isinstance(item := file[name], h5py.Dataset)]
    if any(array.external or array.is_virtual for array in arrays):
        raise elsewhere
    check_size(sum(max(a.size, math.prod(a.chunks or ())) * a.dtype.itemsize for a in arrays))
    if any(array.dtype.hasobject for array in arrays):
        raise ValueError("it has an array that is not of numbers")
    return max((side for array in arrays for side in array.shape), default=0)


def check_layers(config: Any, longest_side: int) -> None:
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
