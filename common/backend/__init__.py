"""What the project stands on: TensorFlow here, and beside it the disk, the console and the shell.

`tf` and `keras` are imported on first use, so that `--help`, bad flags and baselines never wait.
"""

import contextlib
import importlib
import logging
import os
import threading
from typing import TYPE_CHECKING, Any

from common import UserError
from common.backend.console import muted_stderr
from common.backend.machine import CORES

_starting = threading.Lock()
_started = threading.Event()


def start_tensorflow(gpu: bool = False) -> None:
    """Set up TensorFlow and Keras. A process can choose its devices only once."""
    with _starting:
        if not _started.is_set():
            _start(gpu)
            _started.set()
    if gpu and not tf.config.get_visible_devices("GPU"):
        raise UserError(
            "this process already runs TensorFlow on the CPU. Start it again, with the GPU first."
            if tf.config.list_physical_devices("GPU")
            else "TensorFlow finds no GPU. Drop --gpu, or on Linux install tensorflow[and-cuda]."
        )


def _start(gpu: bool) -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Independent operations run side by side, but each is too small to be worth splitting.
    os.environ.setdefault("NPROC", os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1"))  # XLA's
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(CORES + 1))  # one is for acting
    with muted_stderr():  # TensorFlow's C++ greets it before it reads its log level
        tensorflow, keras = map(importlib.import_module, ("tensorflow", "keras"))
        devices = tensorflow.config.list_physical_devices("GPU")
    with contextlib.suppress(RuntimeError):  # the user's own program has chosen already
        tensorflow.config.set_visible_devices(devices if gpu else [], "GPU")
        for device in devices if gpu else []:
            tensorflow.config.experimental.set_memory_growth(device, True)  # not all of it at once
    tensorflow.config.experimental.enable_op_determinism()
    # These three would otherwise come from ~/.keras/keras.json, which other projects edit.
    keras.config.set_floatx("float32")
    keras.config.set_image_data_format("channels_last")
    keras.config.set_epsilon(1e-7)
    keras.config.set_dtype_policy("float32")
    logging.getLogger("absl").setLevel(logging.ERROR)  # it calls every .h5 file "legacy"
    logging.getLogger("tensorflow").setLevel(logging.ERROR)


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        start_tensorflow()
        value = getattr(importlib.import_module(self._name), attribute)
        setattr(self, attribute, value)  # so that it is found at once the next time
        return value


if TYPE_CHECKING:
    import keras
    import tensorflow as tf
else:
    keras, tf = _LazyModule("keras"), _LazyModule("tensorflow")

__all__ = ["keras", "start_tensorflow", "tf"]
