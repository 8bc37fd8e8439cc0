"""What the project stands on: TensorFlow here, and beside it the disk, the console and the shell.

`tf` and `keras` are imported on first use, so that `--help`, bad flags and baselines never wait.
"""

import functools
import importlib
import logging
import os
from typing import TYPE_CHECKING, Any

from common.backend.console import muted_stderr


@functools.cache
def _start() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Independent operations run side by side, but each is too small to be worth splitting.
    os.environ.setdefault("NPROC", os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1"))  # XLA's
    with muted_stderr():  # TensorFlow's C++ greets it before it reads its log level
        tensorflow = importlib.import_module("tensorflow")
        importlib.import_module("keras")
    tensorflow.config.experimental.enable_op_determinism()
    logging.getLogger("absl").setLevel(logging.ERROR)  # it calls every .h5 file "legacy"
    logging.getLogger("tensorflow").setLevel(logging.ERROR)


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        _start()
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)  # so that it is found at once the next time
        return value


if TYPE_CHECKING:
    import keras
    import tensorflow as tf
else:
    keras, tf = _LazyModule("keras"), _LazyModule("tensorflow")

__all__ = ["keras", "tf"]
