"""One table of a run's log, kept twice: as a journal beside the checkpoint, and as a copy to open.

Both are the same CSV text. Only the journal counts, and the copy is always made from it. So the
copy may be held by a spreadsheet, edited or deleted, and no row is lost.
"""

import contextlib
import csv
import io
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from common import UserError
from common.backend.console import warn
from common.backend.files import atomic
from common.backend.tables import Sheet

Row = dict[str, str]


class Journal:
    def __init__(self, path: Path, copy: Path, count: int, waiting: Iterable[Row]) -> None:
        """Rows after the first `count` came after the checkpoint, and will be written again."""
        self.path, self.copy, self.count = path, copy, count
        self.waiting = list(waiting)  # rows that are not in the file yet
        self._columns: list[str] = []
        self._size: int | None = None  # of the `count` rows, in bytes, once they have been found
        self._copied: tuple[int, int] | None = None  # the copy's stamp, as it was last left

    def rows(self) -> Iterator[Row]:
        """The rows in the file. One that a crash cut short is left out."""
        if self.path.exists():
            with self.path.open(encoding="utf-8", errors="replace", newline="") as file:
                yield from csv.DictReader(line for line in file if line.endswith("\n"))

    def save(self) -> list[Row]:
        """Move the waiting rows to the file, and return them."""
        if self._size is None or _stamp(self.path)[0] < self._size:
            self._recover()
        if not self.waiting:
            return []
        columns = list(dict.fromkeys(itertools.chain(self._columns, *self.waiting)))
        if columns != self._columns:
            self._rewrite(itertools.islice(self.rows(), self.count), columns)
        text = io.StringIO()
        csv.DictWriter(text, columns, lineterminator="\n").writerows(self.waiting)
        with self.path.open("ab") as file:
            file.truncate(self._size)  # a full disk may have left half a row
            file.write(text.getvalue().encode())
        self._size = self.path.stat().st_size
        saved, self.waiting = self.waiting, []
        self.count += len(saved)
        return saved

    def sync(self) -> None:
        """Make the saved rows outlast a power cut."""
        if self._size:
            with self.path.open("rb+") as file:
                os.fsync(file.fileno())

    def update_copy(self) -> None:
        """Add what the copy lacks. If somebody has edited it, theirs is kept under another name."""
        if self._size is None:
            return
        if _stamp(self.copy) != self._copied and self._edited():
            kept = self.copy.rename(self._spare_name("edited"))
            warn(f"{self.copy} was changed by another program. That version is now {kept.name}.")
        if _stamp(self.copy)[0] < self._size:
            self.copy.parent.mkdir(parents=True, exist_ok=True)
            with self.copy.open("ab") as copy, self.path.open("rb") as journal:
                journal.seek(copy.tell())
                shutil.copyfileobj(journal, copy)
        self._copied = _stamp(self.copy)

    def copy_elsewhere(self) -> Path:
        with atomic(spare := self._spare_name("complete")) as path:
            shutil.copyfile(self.path, path)
        return spare

    def _spare_name(self, word: str) -> Path:
        names = (self.copy.with_stem(f"{self.copy.stem}-{word}-{n}") for n in itertools.count(1))
        return next(name for name in names if not name.exists())

    def _edited(self) -> bool:
        """Whether the copy is anything but the journal's beginning."""
        if not _stamp(self.copy)[0] or not self.path.exists():
            return bool(_stamp(self.copy)[0])
        with self.copy.open("rb") as copy, self.path.open("rb") as journal:
            chunks = iter(lambda: copy.read(2**20), b"")
            return any(chunk != journal.read(len(chunk)) for chunk in chunks)

    def _recover(self) -> None:
        """Cut the file to `count` rows. A run from version 1 has only the copy to go by."""
        found = sum(1 for _ in self.rows())
        if found < self.count and len(rows := _salvage(self.copy)) > found:
            self._rewrite(rows, list(rows[0]))
            found = len(rows)
        self.count = min(self.count, found)
        if self.path.exists():
            columns = [name for name in next(self.rows(), {}) if name and self.count]
            self._rewrite(itertools.islice(self.rows(), self.count), columns)
        else:
            self._size, self._columns = 0, []

    def _rewrite(self, rows: Iterable[Row], columns: list[str]) -> None:
        with atomic(self.path) as path:
            with path.open("w", encoding="utf-8", newline="") as file:
                table = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
                if columns:
                    table.writeheader()
                table.writerows(rows)
            with contextlib.suppress(OSError):
                if not self._edited():
                    self.copy.unlink()
        self._size, self._columns, self._copied = self.path.stat().st_size, columns, None


def _stamp(path: Path) -> tuple[int, int]:
    """A file's size and the time of its last change."""
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else (0, 0)


def _salvage(path: Path) -> list[Row]:
    """The numbers in a log that may have been through a spreadsheet, in the order of training."""
    rows = []
    with contextlib.suppress(UserError, csv.Error):
        sheet = Sheet(path, "step")
        for _, cells in sheet.rows():
            row = {name: "" for name in sheet.columns if name}
            for column, (name, cell) in enumerate(zip(sheet.columns, cells, strict=False)):
                with contextlib.suppress(ValueError):
                    number = sheet.number(cell, column)
                    row[name] = cell if cell == f"{number:.8g}" else f"{number:.15g}"
            if row["step"]:
                rows.append({name: cell for name, cell in row.items() if name})
    return sorted(rows, key=lambda row: (float(row["step"]), float(row.get("episode") or 0)))
