"""A quick copy of a network, to act with."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from common.backend import keras, tf
from common.network.dense import DenseStack, Layer

Forward = Callable[[np.ndarray], np.ndarray]


def forward_pass(model: keras.Model) -> Forward:
    """`model(inputs)` as a quick function on arrays, with the weights that the model has now.

    It is a copy, whatever the layers: later training does not change it, so it can play meanwhile.
    """
    return _copier(model)()


@functools.lru_cache(maxsize=8)
def _copier(model: keras.Model) -> Callable[[], Forward]:
    """The slow part, done once for each model. All weights then travel as one tensor."""
    weights = [weight for weight in model.weights if weight.dtype == "float32"]
    sizes = [math.prod(weight.shape) for weight in weights]
    gather = _graph(lambda: tf.concat([*(tf.reshape(w, [-1]) for w in weights), [0.0]], 0))
    if _is_dense_stack(model):
        return lambda: DenseStack(_layers(model, np.split(gather().numpy(), np.cumsum(sizes))))

    def forward(inputs: Any, gathered: Any) -> Any:
        pieces = zip(weights, tf.split(gathered, [*sizes, 1]), strict=False)
        with keras.StatelessScope([(w, tf.reshape(piece, w.shape)) for w, piece in pieces]):
            return tf.cast(model(inputs, training=False), "float32")

    dtype = model.inputs[0].dtype
    graph = _graph(
        forward, tf.TensorSpec(model.input_shape, dtype), tf.TensorSpec([sum(sizes) + 1])
    )

    def copy() -> Forward:
        gathered = gather()
        return lambda inputs: graph(tf.constant(inputs.astype(dtype, copy=False)), gathered).numpy()

    return copy


def _graph(function: Callable[..., Any], *specs: Any) -> Callable[..., Any]:
    """Its operations run one after another, which leaves the other cores to learning."""
    executor = "" if tf.config.get_visible_devices("GPU") else "SINGLE_THREADED_EXECUTOR"
    with tf.experimental.function_executor_type(executor):
        traced = tf.function(function, autograph=False).get_concrete_function(*specs)

    def call(*tensors: Any) -> Any:
        with tf.experimental.function_executor_type(executor):
            return traced(*tensors)

    return call


def _is_dense_stack(model: keras.Model) -> bool:
    """Whether it is linear or ReLU Dense layers, after at most a Rescaling with no offset."""
    if type(model) is not keras.Sequential or len(model.input_shape) != 2:
        return False
    layers = list(model.layers)
    if any(layer.dtype_policy.name != "float32" for layer in layers):
        return False
    if layers and type(layers[0]) is keras.layers.Rescaling and not np.any(layers[0].offset):
        del layers[0]
    plain = keras.activations.relu, keras.activations.linear
    return (
        model.inputs[0].dtype == "float32"
        and len(model.weights) == 2 * len(layers) > 0
        and all(
            type(layer) is keras.layers.Dense and layer.use_bias and layer.activation in plain
            for layer in layers
        )
    )


def _layers(model: keras.Model, arrays: list[np.ndarray]) -> list[Layer]:
    first, values = model.layers[0], iter(arrays)
    scale = np.reshape(np.float32(getattr(first, "scale", 1)), (-1, 1))
    layers: list[Layer] = []
    for layer in model.layers:
        if type(layer) is keras.layers.Dense:
            weights, bias = next(values).reshape(-1, layer.units), next(values)
            # To scale the inputs is to scale the rows of the first weights.
            weights = weights if layers else weights * scale
            layers.append((weights, bias, layer.activation is keras.activations.relu))
    return layers
