"""How a script fails: one short message that names the cause and the remedy."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from numba.core import event

from common import UserError
from common.backend.console import warn


class _CompileNotice(event.Listener):
    """Explains the wait, once, when numba finds nothing in its cache."""

    told = False

    def on_start(self, _: Any) -> None:
        if not self.told:
            self.told = True
            warn("Compiling the game. This takes some seconds, the first time only.")

    def on_end(self, _: Any) -> None:
        pass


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
            sys.exit("error: out of memory. Close other programs, or use smaller sizes.")
        except KeyboardInterrupt as stop:
            sys.exit(getattr(stop, "status", 130))
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            sys.stdout = None
            sys.exit(141)

    return guarded
