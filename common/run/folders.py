"""Where a run's files go."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from common import UserError
from common.backend.files import writing


def new_folder(parent: Path, agent: str) -> Path:
    name = f"{agent}-{time.strftime('%Y%m%d-%H%M%S')}"
    with writing(parent):
        parent.mkdir(parents=True, exist_ok=True)
        for attempt in itertools.count(1):
            folder = parent / (name if attempt == 1 else f"{name}-{attempt}")
            try:
                folder.mkdir()
                break
            except FileExistsError:
                continue
    return folder


def log_folder(folder: Path, game: str) -> Path:
    """log/<game>/<run> beside models/<game>/<run>, or inside a run that was moved elsewhere."""
    if folder.parent.parts[-2:] != ("models", game):
        folder = folder.resolve()
    if folder.parent.parts[-2:] == ("models", game):
        return folder.parents[2] / "log" / game / folder.name
    return folder / "log"


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of a run. The system frees the lock if this one dies."""
    import filelock

    lock = filelock.FileLock(folder / ".lock", blocking=False)
    with writing(folder):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise UserError(
                f"another process is training in {folder}. Stop it first, or resume a copy."
            ) from None
    try:
        yield
    finally:
        lock.release()
