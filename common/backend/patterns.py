"""Patterns such as log/tetris/*, which the shells of Windows pass on as they were typed."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from common import UserError


def expand(words: Iterable[str | Path]) -> list[str]:
    """Each pattern's matches, in order. Other words stay as they are."""
    expanded = []
    for word in map(os.path.expanduser, words):
        if os.path.exists(word) or not re.search(r"[*?]", word):
            expanded.append(word)
        elif matches := sorted(glob.glob(word.replace("[", "[[]"))):
            expanded += matches
        else:
            raise UserError(f"nothing matches {word}. Check it against the folder {Path.cwd()}.")
    return expanded
