"""How a script sets up its process, and how it stops. Only scripts change their process."""

import contextlib
import functools
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from common import UserError, files
from common.console import warn

SETTINGS = {
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    # TensorFlow runs separate operations side by side, but ours are too small to split.
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": str((os.cpu_count() or 1) + 1),  # one more is for acting
    "NPROC": os.environ.get("TF_NUM_INTRAOP_THREADS", "1"),  # the same setting, for XLA
}
WITH_GPU = {"TF_FORCE_GPU_ALLOW_GROWTH": "true", "TF_DETERMINISTIC_OPS": "1"}
WITHOUT_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # each system has some of these


def start() -> None:
    """Call this before importing numba, pygame or TensorFlow, which read the environment."""
    signal.signal(signal.SIGINT, _leave)
    for name, value in (SETTINGS | (WITH_GPU if "--gpu" in sys.argv else WITHOUT_GPU)).items():
        os.environ.setdefault(name, value)
    if "--debug" in sys.argv:
        os.environ["NUMBA_DISABLE_JIT"] = "1"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a path may hold letters that the console lacks
            stream.reconfigure(errors="backslashreplace")


def _leave(number: int, _: Any) -> None:
    """Ctrl-C leaves at once. Code that has something to save uses a `StopRequest`."""
    for temporary in list(files.unfinished):
        files.discard(temporary)
    os._exit(128 + number)


def script(main: Callable[[], None]) -> Callable[[], None]:
    """Decorate a script's `main`, so that bad input ends it with a message and no traceback."""
    from numba.core import event

    class CompileNotice(event.Listener):
        told = False

        def on_start(self, _: Any) -> None:
            if not self.told:
                warn("Compiling the game. This takes some seconds, the first time only.")
            self.told = True

        def on_end(self, _: Any) -> None:
            pass

    @functools.wraps(main)
    def guarded() -> None:
        try:
            with event.install_listener("numba:compile", CompileNotice()):
                main()
        except UserError as error:
            sys.exit(f"error: {error}")
        except MemoryError:
            sys.exit("error: out of memory. Close other programs, or use smaller sizes.")
        except Stopped as stop:
            sys.exit(128 + stop.args[0])
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            sys.stdout = None
            sys.exit(141)

    return guarded


class Stopped(KeyboardInterrupt):
    """Work was stopped by a signal, whose number is the argument."""


class StopRequest:
    """Turns Ctrl-C, a kill or a closed terminal into a question to ask: `if stop(): ...`."""

    def __init__(self) -> None:
        self.number, self._since = 0, 0.0

    def __call__(self) -> bool:
        return bool(self.number)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """If a signal comes, the block may finish its work, and then `Stopped` is raised."""
        numbers = [getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)]
        with contextlib.ExitStack() as undo:
            for number in numbers if threading.current_thread() is threading.main_thread() else ():
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # as under nohup
                    undo.callback(signal.signal, number, signal.signal(number, self._note))
            yield
        if self.number:
            raise Stopped(self.number)

    def _note(self, number: int, _: Any) -> None:
        if not self.number:
            self.number, self._since = number, time.monotonic()
        elif number == signal.SIGINT and time.monotonic() - self._since > 5:
            raise Stopped(number)  # a second Ctrl-C does not wait
