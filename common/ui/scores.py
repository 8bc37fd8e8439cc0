"""Best scores by hand, in the user's data folder.

The file is only ever added to, a line for each new best. So two windows cannot lose each other's
scores, and whatever is in a damaged file stays there.
"""

import os
import re
from pathlib import Path

import platformdirs

from common.console import warn


def scores_file() -> Path:
    usual = platformdirs.user_data_dir("arcade-agents", appauthor=False)
    return Path(os.environ.get("ARCADE_AGENTS_DATA") or usual) / "best-scores.txt"


class BestScore:
    """The best score under a name such as "snake --board 12x12 --speed 7"."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.score = 0
        self.refresh()

    def refresh(self) -> None:
        """Take in what the file holds now, which another window may have added to."""
        lines = re.findall(rf"(?m)^{re.escape(self._name)}: (\d{{1,18}})\s*$", self._read())
        self.score = max([self.score, *map(int, lines)])

    def offer(self, score: int) -> bool:
        """Keep a score if it is a new best, and say whether it is."""
        if score > self.score:
            self.refresh()
        if score <= self.score:
            return False
        self.score, path = score, scores_file()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write(f"\n{self._name}: {score}")  # the line before may have been cut short
        except OSError as error:
            warn(
                f"This best score is not saved: cannot write {path}: {error.strerror}. "
                "Set ARCADE_AGENTS_DATA to a folder that you can write to."
            )
        return True

    def _read(self) -> str:
        try:
            return scores_file().read_text(encoding="utf-8-sig", errors="replace")
        except OSError:
            return ""
