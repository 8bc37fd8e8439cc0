"""Turning Ctrl-C, a kill or a closed terminal into a request to stop and save."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # the last is Windows' own
PATIENCE = 5  # seconds, after which another Ctrl-C leaves without saving


class Stopped(KeyboardInterrupt):
    """A run was asked to stop. `status` is what a script exits with."""

    def __init__(self, number: int) -> None:
        super().__init__(f"training was stopped by {signal.Signals(number).name}")
        self.status = 128 + number


class StopRequest:
    def __init__(self) -> None:
        self.number = 0
        """The signal that came, if any."""
        self._since = 0.0

    def __call__(self) -> bool:
        return bool(self.number)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Only the main thread can take signals. One that is ignored, as under nohup, stays so."""
        numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
        with contextlib.ExitStack() as stack:
            for number in numbers if threading.current_thread() is threading.main_thread() else ():
                if (before := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    signal.signal(number, self._note)
                    stack.callback(signal.signal, number, before)
            yield

    def _note(self, number: int, _: Any) -> None:
        if not self.number:
            self.number, self._since = number, time.monotonic()
        elif number == signal.SIGINT and time.monotonic() - self._since > PATIENCE:
            raise Stopped(number)
