"""The ResidualCNN, which `rescnn` runs over six numbers and `grid` over the whole board."""

from collections.abc import Sequence
from typing import Any

from common.backend import keras


def _convolve(x: Any, width: int, size: int, stride: int, batch_norm: bool) -> Any:
    x = keras.layers.Conv2D(width, size, stride, "same")(x)
    return keras.layers.BatchNormalization()(x) if batch_norm else x


def _block(x: Any, width: int, stride: int, batch_norm: bool) -> Any:
    """ReLU(x + two convolutions of x): the block has only to learn a correction to its input."""
    y = keras.layers.ReLU()(_convolve(x, width, 3, stride, batch_norm))
    y = _convolve(y, width, 3, 1, batch_norm)
    if x.shape != y.shape:
        x = _convolve(x, width, 1, stride, batch_norm)
    return keras.layers.ReLU()(keras.layers.Add()([x, y]))


def residual_cnn(
    x: Any, widths: Sequence[int], blocks: int, stride: int, batch_norm: bool = True
) -> Any:
    """A convolution, then `blocks` blocks at each width, flattened.

    The first convolution, and the first block of each later width, move by `stride`.
    """
    x = keras.layers.ReLU()(_convolve(x, widths[0], 3, stride, batch_norm))
    for stage, width in enumerate(widths):
        for block in range(blocks):
            x = _block(x, width, stride if stage and not block else 1, batch_norm)
    return keras.layers.Flatten()(x)
