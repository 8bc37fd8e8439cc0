"""Text for the user: messages, progress bars, and commands to type."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import ROOT


class SafeStream:
    """A stream that drops a write that fails, so that a closed terminal ends no work."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:  # what is left in its buffer would fail again when Python exits
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        except ValueError, AttributeError:  # it is closed, or there never was one
            pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def say(text: str) -> None:
    SafeStream(sys.stdout).write(text + "\n")


def warn(text: str) -> None:
    SafeStream(sys.stderr).write(text + "\n")


def progress_bar(**options: Any) -> Any:
    """A tqdm bar, for a terminal or a notebook. In a file it is written only now and then."""
    from tqdm import tqdm

    live = "ipykernel" in sys.modules or sys.stderr and sys.stderr.isatty()
    interval = 0.2 if live else 10
    return tqdm(file=SafeStream(sys.stderr), dynamic_ncols=True, mininterval=interval, **options)


@contextlib.contextmanager
def muted_stderr() -> Iterator[None]:
    """Discard what a C library writes to standard error. Exceptions still come through."""
    stderr = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def quoted(word: str) -> str:
    """One word, safe in a POSIX shell, or on Windows in both cmd and PowerShell."""
    if os.name != "nt":
        return shlex.quote(word)
    if re.search(r'[$`%"]', word):  # double quotes would not stop these, so PowerShell's own
        return "'" + word.replace("'", "''") + "'"
    return word if re.fullmatch(r"[\w.:\\/+-]+", word) else f'"{word}"'


def command(game: str, script: str, *arguments: Any) -> str:
    """How to start one of a game's scripts from the current folder."""
    path, here = ROOT / game / f"{script}.py", Path.cwd().resolve()
    start = [path.relative_to(here) if path.is_relative_to(here) else path]
    installed = not (ROOT / "pyproject.toml").exists()
    words = ["python", *(["-m", f"{game}.{script}"] if installed else start), *arguments]
    return " ".join(quoted(str(word)) for word in words)


def copy_command(source: Path, target: str) -> str:
    return f"{'copy' if os.name == 'nt' else 'cp'} {quoted(str(source))} {target}"
