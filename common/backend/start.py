"""A script imports this before all else, so that from then on Ctrl-C ends it with no traceback."""

import io
import os
import signal
import sys
import traceback
from typing import Any

# Code that turns a KeyboardInterrupt into another error, or prints it and carries on.
_FRAGILE = ("importlib._bootstrap", f"{os.sep}numba{os.sep}", f"{os.sep}llvmlite{os.sep}")


def _interrupt(number: int, frame: Any) -> None:
    files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
    if any(part in file for file in files for part in _FRAGILE):
        os._exit(128 + number)
    sys.exit(128 + number)


signal.signal(signal.SIGINT, _interrupt)
for _stream in (sys.stdout, sys.stderr):
    if isinstance(_stream, io.TextIOWrapper):  # a path may hold letters that the console lacks
        _stream.reconfigure(errors="backslashreplace")
