"""TensorFlow and Keras, used in ways that leave the caller's process as it was.

`tf` and `keras` are imported on first use, so that `--help`, bad flags and baselines never wait.
"""

import contextlib
import importlib
import os
import random
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from common import UserError
from common.console import muted_stderr

DEBUG = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"  # --debug sets it
if DEBUG:
    np.seterr(over="ignore")  # the games' random numbers overflow on purpose
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# Keras's own defaults, which the caller or ~/.keras/keras.json may have changed.
_KERAS = {"dtype_policy": "float32", "floatx": "float32", "image_data_format": "channels_last"}
# Unless the caller has set them. oneDNN about halves the time of a convolution, but on Linux
# TensorFlow turns it on only for processors with AVX-512, which most laptops lack.
_TENSORFLOW = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "1"}
_one_at_a_time = threading.RLock()  # for a thread that borrows something global


@contextlib.contextmanager
def environment(**variables: str) -> Iterator[None]:
    """Set environment variables for the time of a block."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.update(before)
        for name in os.environ.keys() - before.keys():
            del os.environ[name]


@contextlib.contextmanager
def own_random_numbers() -> Iterator[None]:
    """The block may seed `random` and `np.random`. The caller's streams go on after it."""
    with _one_at_a_time:
        python, numpy = random.getstate(), np.random.get_state()
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)


@contextlib.contextmanager
def seeded(seed: int, gpu: bool = False) -> Iterator[None]:
    """Networks that are built in this block are the same for the same seed, in any program."""
    if gpu and not tf.config.get_visible_devices("GPU"):
        raise UserError("TensorFlow finds no GPU. Drop --gpu, or install tensorflow[and-cuda].")
    with own_random_numbers(), contextlib.ExitStack() as undo:
        for name, value in _KERAS.items():
            set_setting = getattr(keras.config, f"set_{name}")
            undo.callback(set_setting, getattr(keras.config, name)())
            set_setting(value)
        with tf.device("/GPU:0" if gpu else "/CPU:0"):
            random.seed(seed)  # Keras takes each layer's seed from it
            yield


def _import_keras() -> None:
    if "keras" not in sys.modules:
        options = {name: os.environ.get(name, value) for name, value in _TENSORFLOW.items()}
        variables = environment(KERAS_BACKEND="tensorflow", **options)
        with own_random_numbers(), variables, muted_stderr():  # it prints as it starts
            importlib.import_module("keras")
            importlib.import_module("tensorflow").config.list_physical_devices()
    if importlib.import_module("keras").config.backend() != "tensorflow":
        raise UserError("Keras must run on TensorFlow here. Set KERAS_BACKEND=tensorflow.")


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        _import_keras()
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)  # so that it is found at once the next time
        return value


if TYPE_CHECKING:
    import keras
    import tensorflow as tf
else:
    keras, tf = _LazyModule("keras"), _LazyModule("tensorflow")
