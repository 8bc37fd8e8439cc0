"""Building Keras networks, and running them quickly."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from common.backend import keras, tf
from common.network.dense import DenseStack, Layer

Forward = Callable[..., np.ndarray]


def relu_layers(widths: Sequence[int]) -> list[Any]:
    return [keras.layers.Dense(width, "relu") for width in widths]


def forward_pass(model: keras.Model) -> Forward:
    """A quick function from a batch of inputs to outputs. Ask again after the weights change."""
    layers = dense_layers(model)
    return DenseStack(layers) if layers else _graph(model)


def compiled(function: Callable[..., Any], specs: Sequence[Any], xla: bool = False) -> Forward:
    """`function` as a TensorFlow graph, which takes arrays that fit `specs` and gives one back."""
    traced = tf.function(function, jit_compile=xla, autograph=False).get_concrete_function(*specs)

    def call(*arrays: np.ndarray) -> np.ndarray:
        # A call to `traced` itself checks its arguments, which can take as long as the graph does.
        tensors = [tf.constant(array) for array in arrays]
        return traced.inference_fn.call_flat(*tensors, *traced.captured_inputs)[0].numpy()

    return call


@functools.lru_cache(maxsize=4)
def _graph(model: keras.Model) -> Forward:
    dtype = model.inputs[0].dtype
    graph = compiled(lambda x: model(x, training=False), [tf.TensorSpec(model.input_shape, dtype)])
    return lambda inputs: graph(inputs.astype(dtype, copy=False))


def dense_layers(model: keras.Model) -> list[Layer] | None:
    """The model's layers, or None if it is more than a stack of Dense and Rescaling layers."""
    if not isinstance(model, keras.Sequential):
        return None
    layers: list[Layer] = []
    scale = None
    for layer in model.layers:
        if type(layer) is keras.layers.Rescaling and scale is None and not np.any(layer.offset):
            scale = np.array(layer.scale, np.float32).reshape(-1, 1)
        elif type(layer) is keras.layers.Dense and layer.use_bias:
            if layer.activation not in (keras.activations.relu, keras.activations.linear):
                return None
            weights, bias = layer.kernel.numpy(), layer.bias.numpy()
            if scale is not None:  # to scale a layer's inputs is to scale the rows of its weights
                weights, scale = weights * scale, None
            layers.append((weights, bias, layer.activation is keras.activations.relu))
        else:
            return None
    return layers if scale is None else None
