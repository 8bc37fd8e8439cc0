"""Where a run's files go, and the commands that the user is told to type for them."""

import itertools
import os
import shlex
import subprocess
import time
from pathlib import Path
from typing import Any

from common import modelfile
from common.files import writing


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


def shell(*words: Any) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])


def command(game: str, script: str, *arguments: Any) -> str:
    """How to start one of a game's scripts from the current folder."""
    for path in (Path(game, f"{script}.py"), Path(f"{script}.py")):
        if path.resolve() == modelfile.ROOT / game / path.name:
            return shell("python", path, *arguments)
    return shell("python", "-m", f"{game}.{script}", *arguments)


def copy_into_place(model: Path) -> str:
    return shell("copy" if os.name == "nt" else "cp", model, modelfile.BEST)
