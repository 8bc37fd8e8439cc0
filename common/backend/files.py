"""Writing files so that a crash or a full disk never leaves half of one."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from common import UserError
from common.backend.console import warn

PATIENCE = (0.05, 0.1, 0.25, 0.6)  # seconds to wait for a held file. A virus scanner lets go soon


class HeldError(UserError):
    """Another program has the file open, which on Windows keeps it from being replaced."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into a message for the user."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else str(error)
        raise UserError(
            f"cannot write {path}: {reason}. Use a folder that you can write to, with space free."
        ) from error


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path to write, which then takes the place of `path` in one step."""
    temporary = path.parent / f".{path.stem}.tmp{path.suffix}"  # libraries go by the extension
    try:
        with writing(path):
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            replace(temporary, path)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def replace(new: Path, path: Path) -> None:
    """Put `new` in the place of `path`, in one step."""
    with writing(path):
        for seconds in PATIENCE:
            try:
                new.replace(path)
                return
            except PermissionError:
                time.sleep(seconds)
    raise HeldError(f"cannot replace {path}: another program has it open. Close it there.")


@contextlib.contextmanager
def unless_held() -> Iterator[None]:
    """Go on with a warning, if a file is held."""
    try:
        yield
    except HeldError as error:
        warn(f"warning: {error}")


@contextlib.contextmanager
def optional() -> Iterator[None]:
    """Go on with a warning, whatever happens to a file that the work can do without."""
    try:
        yield
    except Exception as error:
        warn(f"warning: {error}")
