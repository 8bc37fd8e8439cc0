"""Many updates in one call. Each call into TensorFlow takes as long as a small update does."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from common.backend import keras, tf


def for_each_batch(update: Callable[..., Any], model: keras.Model) -> Callable[..., float]:
    """`update`, which trains `model` on one batch and returns its loss, in a compiled loop:

        def learn(*batches):    # arrays by [batch, row, ...]
            return mean([update(*batch) for batch in zip(*batches)])

    Under `tf.config.run_functions_eagerly(True)` it is that Python loop, for a debugger to enter.
    """
    convolves = any(len(weight.shape) > 2 for weight in model.weights)  # XLA is slow at that
    xla = not convolves and not tf.config.get_visible_devices("GPU")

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
        tensors = [tf.constant(array) for array in batches]
        if tf.config.functions_run_eagerly():
            return float(loop(*tensors))
        return float(graph(*map(tf.TensorSpec.from_tensor, tensors))(*tensors))

    return learn
