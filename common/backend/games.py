"""Finding a game by the name of its folder, for the tools that serve every game."""

import importlib
from pathlib import Path
from typing import Any

from common import UserError, flags
from common.backend.shell import ROOT


def read_game(text: str) -> str:
    """The game that `text` names, also as a shell completes a folder's name."""
    games = sorted(path.parents[1].name for path in ROOT.glob("*/agents/__init__.py"))
    games = [game for game in games if (ROOT / game / "evaluate.py").exists()]
    try:
        return flags.read_choice(Path(text).name, games)
    except ValueError:
        problem = f"there is no game '{text}'" if text else "no game is named"
        raise UserError(f"{problem}. Give one of {', '.join(games)} first.") from None


def part_of(game: str, name: str) -> Any:
    return importlib.import_module(f"{game}.{name}")
