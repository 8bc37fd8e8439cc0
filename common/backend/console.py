"""Standard output and error, which serve the work and must never end it."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any


class Forgiving:
    """A stream on which a write that fails, as to a closed terminal or pipe, is dropped."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with self._forgiven():
            self._stream.write(text)

    def flush(self) -> None:
        with self._forgiven():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextlib.contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except OSError:  # what is left in its buffer would fail again when Python exits
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        except (ValueError, AttributeError):  # it is closed, or there never was one
            pass


def say(text: str) -> None:
    print(text, file=Forgiving(sys.stdout), flush=True)


def warn(text: str) -> None:
    print(text, file=Forgiving(sys.stderr), flush=True)


def progress_bar(**options: Any) -> Any:
    """A tqdm bar, for a terminal or a notebook. In a file it is written only now and then."""
    from tqdm import tqdm

    stream = Forgiving(sys.stderr)
    live = "ipykernel" in sys.modules or sys.stderr and sys.stderr.isatty()
    return tqdm(file=stream, dynamic_ncols=True, mininterval=0.2 if live else 10, **options)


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
