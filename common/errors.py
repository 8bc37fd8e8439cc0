"""How a script fails: one short message that names the cause and the remedy."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event


class UserError(Exception):
    """Something that the user can put right. The message says how."""


class _CompileNotice(event.Listener):
    """Explains the wait, once, when numba finds nothing in its cache."""

    told = False

    def on_start(self, _: Any) -> None:
        if not self.told:
            self.told = True
            print(
                "Compiling the game. This takes some seconds, the first time only.", file=sys.stderr
            )

    def on_end(self, _: Any) -> None:
        pass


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


def script(main: Callable[[], None]) -> Callable[[], None]:
    """Decorate a script's `main`, so that bad input and Ctrl-C end it without a traceback."""

    @functools.wraps(main)
    def guarded() -> None:
        try:
            with event.install_listener("numba:compile", _CompileNotice()):
                main()
        except UserError as error:
            sys.exit(f"error: {error}")
        except MemoryError:
            sys.exit("error: out of memory. Use fewer --games or a smaller --memory.")
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            sys.stdout = None
            sys.exit(141)

    return guarded
