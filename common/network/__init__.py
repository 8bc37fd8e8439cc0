"""Running Keras networks quickly. What each of these gives does not depend on how it is done."""

from collections.abc import Sequence
from typing import Any

from common.backend import keras
from common.network.cores import on_all_cores, side_by_side
from common.network.forward import Forward, forward_pass
from common.network.graphs import for_each_batch

__all__ = [
    "Forward",
    "copy_of",
    "for_each_batch",
    "forward_pass",
    "on_all_cores",
    "relu_layers",
    "side_by_side",
]


def relu_layers(widths: Sequence[int]) -> list[Any]:
    return [keras.layers.Dense(width, "relu") for width in widths]


def copy_of(model: Any) -> Any:
    """A second model with the same layers and, for now, the same weights."""
    copy = keras.models.clone_model(model)
    copy.set_weights(model.get_weights())
    return copy
