"""Where a run's files go, and the commands that the user is told to type for them."""

import itertools
import time
from pathlib import Path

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
