"""Gradient descent on a Keras model, one compiled step at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from common.backend import keras, tf
from common.network import compiled, dense_layers


class Learner:
    """Lowers `loss(*batch)` with Adam.

    With a `target` network, each step also moves the target's weights `tau` of the way to the
    model's. `max_norm` clips the gradient's length, and 0 leaves it alone. `fixed_batch` promises
    that every batch has the same size.
    """

    def __init__(
        self,
        model: keras.Model,
        loss: Callable[..., Any],
        max_norm: float = 0,
        target: keras.Model | None = None,
        tau: float = 1,
        fixed_batch: bool = True,
    ) -> None:
        optimizer = keras.optimizers.Adam(global_clipnorm=max_norm or None)
        optimizer.build(model.trainable_variables)
        followers = list(zip(target.weights, model.weights, strict=True)) if target else []
        self._variables = [*model.weights, *optimizer.variables, *(old for old, _ in followers)]

        def step(learning_rate: Any, *batch: Any) -> Any:
            with tf.GradientTape() as tape:
                value = loss(*batch)
            optimizer.learning_rate = learning_rate
            optimizer.apply(tape.gradient(value, model.trainable_variables))
            for old, new in followers:
                old.assign((1 - tau) * old + tau * new)
            return value

        # On a CPU, XLA slows down convolutions and recurrent layers.
        self._xla = fixed_batch and dense_layers(model) is not None
        self._step, self._fixed_batch = step, fixed_batch
        self._graph: Any = None
        self.loss: float | None = None  # of the latest step

    def update(self, learning_rate: float, *batch: np.ndarray) -> None:
        arrays = np.array(learning_rate, np.float32), *batch
        if self._graph is None:
            self._graph = compiled(self._step, [self._spec(array) for array in arrays], self._xla)
        self.loss = float(self._graph(*arrays))

    def _spec(self, array: np.ndarray) -> Any:
        fixed = self._fixed_batch or not array.ndim
        return tf.TensorSpec(array.shape if fixed else (None, *array.shape[1:]), array.dtype)

    def get_state(self) -> list[np.ndarray]:
        loss = np.array([] if self.loss is None else [self.loss])
        return [loss, *(variable.numpy() for variable in self._variables)]

    def set_state(self, state: list[np.ndarray]) -> None:
        self.loss = float(state[0][0]) if len(state[0]) else None
        for variable, value in zip(self._variables, state[1:], strict=True):
            variable.assign(value)
