"""Finding files, and writing them so that a crash or a full disk never leaves half of one."""

import contextlib
import glob
import os
import time
from collections.abc import Iterator
from pathlib import Path

from common import UserError
from common.console import warn

WAITS = (0.05, 0.1, 0.25, 0.6)  # seconds to wait for a held file. A virus scanner lets go soon
unfinished: set[Path] = set()  # the temporary files of this moment, for Ctrl-C to remove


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
    unfinished.add(temporary)
    try:
        with writing(path):
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            replace(temporary, path)
    finally:
        discard(temporary)


def discard(temporary: Path) -> None:
    unfinished.discard(temporary)
    with contextlib.suppress(OSError):
        temporary.unlink()


def write(path: Path, content: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def replace(new: Path, path: Path) -> None:
    for seconds in WAITS:
        with writing(path), contextlib.suppress(PermissionError):
            new.replace(path)
            return
        time.sleep(seconds)
    raise HeldError(f"cannot replace {path}: another program has it open. Close it there.")


@contextlib.contextmanager
def optional(kind: type[Exception] = Exception) -> Iterator[None]:
    """Turn an error of this kind into a warning, and go on after the block."""
    try:
        yield
    except kind as error:
        warn(f"warning: {error}")


def expand(pattern: str) -> list[str]:
    """The matches of a pattern such as log/*, which the shells of Windows pass on as it is."""
    pattern = os.path.expanduser(pattern)
    if os.path.exists(pattern) or not {"*", "?"} & set(pattern):
        return [pattern]
    if matches := sorted(glob.glob(pattern.replace("[", "[[]"))):
        return matches
    raise UserError(f"nothing matches {pattern}. Check it against the folder {Path.cwd()}.")
