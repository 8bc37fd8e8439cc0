"""Commands that are printed for the user to type."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def quoted(word: str) -> str:
    """One word, safe in a POSIX shell, or on Windows in both cmd and PowerShell."""
    if os.name != "nt":
        return shlex.quote(word)
    if re.fullmatch(r"[\w.:\\/+-]+", word):
        return word
    if re.search(r'[$`%"]', word):  # double quotes would not stop these, so PowerShell's own
        return "'" + word.replace("'", "''") + "'"
    return f'"{word}"'


def shell(*words: Any) -> str:
    return " ".join(quoted(str(word)) for word in words)


def command(game: str, script: str, *arguments: Any) -> str:
    """How to start one of a game's scripts from the current folder."""
    path = ROOT / game / f"{script}.py"
    if path.is_relative_to(Path.cwd().resolve()) and (ROOT / "pyproject.toml").exists():
        return shell("python", path.relative_to(Path.cwd().resolve()), *arguments)
    if (ROOT / "pyproject.toml").exists():  # a checkout, which need not be the installed one
        return shell("python", path, *arguments)
    return shell("python", "-m", f"{game}.{script}", *arguments)


def copy_command(source: Path, target: str) -> str:
    return shell("copy" if os.name == "nt" else "cp", source, target)
