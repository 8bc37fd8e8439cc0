"""Running Keras networks quickly. What each of these gives does not depend on how it is done."""

import functools
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from common import UserError
from common.backend import CORES, DEBUG, keras, tf
from common.dense import DenseStack, Layer

Forward = Callable[[np.ndarray], np.ndarray]
MAX_WEIGHTS = 10**8  # in one layer


def dense_layers(x: Any, widths: Sequence[int]) -> Any:
    """Apply a Dense layer with a ReLU for each width."""
    for width in widths:
        if x.shape[-1] * width > MAX_WEIGHTS:
            raise UserError(
                f"the network would have a layer of over {MAX_WEIGHTS:,} weights. "
                "Use narrower layers, or a smaller game."
            )
        x = keras.layers.Dense(width, "relu")(x)
    return x


def copy_of(model: keras.Model) -> keras.Model:
    """A second model with the same layers and, for now, the same weights."""
    copy = keras.models.clone_model(model)
    copy.set_weights(model.get_weights())
    return copy


def in_background(function: Callable[..., Any], *arguments: Any) -> Future:
    """Start a function on another core. Its `.result()` waits for it.

    Until then, neither side may change what the other reads. Under --debug it runs at once.
    """
    if not DEBUG:
        return _threads(os.getpid()).submit(function, *arguments)
    done: Future = Future()
    done.set_result(function(*arguments))
    return done


@functools.cache
def _threads(_process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so each process makes its own."""
    return ThreadPoolExecutor(CORES + 4)


def side_by_side(*functions: Callable[[], Any]) -> list[Any]:
    """Call the functions at the same time, and return their results."""
    others = [in_background(function) for function in functions[:-1]]
    last = functions[-1]()
    return [*(other.result() for other in others), last]


def for_each_batch(update: Callable[..., Any], model: keras.Model) -> Callable[..., float]:
    """`update`, which trains `model` on one batch and returns its loss, in a compiled loop:

        def learn(*batches):    # arrays by [batch, row, ...]
            return mean([update(*batch) for batch in zip(*batches)])

    That saves time, because each call into TensorFlow takes as long as a small update does.
    """
    convolves = any(len(weight.shape) > 2 for weight in model.weights)  # XLA is slow at that
    xla = not convolves and "CPU" in _device(model)

    def loop(*batches: Any) -> Any:
        count = batches[0].shape[0]
        _, total = tf.while_loop(
            lambda i, _: i < count,
            lambda i, total: (i + 1, total + update(*(array[i] for array in batches))),
            (0, 0.0),
            parallel_iterations=1,
        )
        return total / count

    @functools.cache
    def graph(*specs: Any) -> Any:
        return tf.function(loop, jit_compile=xla, autograph=False).get_concrete_function(*specs)

    def learn(*batches: np.ndarray) -> float:
        with tf.device(_device(model)):
            tensors = [tf.constant(array) for array in batches]
            if DEBUG or tf.config.functions_run_eagerly():
                return float(loop(*tensors))
            return float(graph(*map(tf.TensorSpec.from_tensor, tensors))(*tensors))

    return learn


def forward_pass(model: Any) -> Forward:
    """`model(inputs)` as a quick function on arrays, with the weights that the model has now.

    It is a copy: later training does not change it, so it can play while the model learns.
    Anything but a Keras model, such as a Q-table, is such a function already.
    """
    return _copier(model)() if hasattr(model, "layers") else model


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
    specs = tf.TensorSpec(model.input_shape, dtype), tf.TensorSpec([sum(sizes) + 1])
    graph = _graph(forward, *specs)

    def copy() -> Forward:
        gathered = gather()
        return lambda inputs: graph(tf.constant(inputs.astype(dtype, copy=False)), gathered).numpy()

    return copy


def _device(model: keras.Model) -> str:
    return model.weights[0].value.device if model.weights else "/CPU:0"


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
