"""A run's numbers, written as they come to CSV files and TensorBoard.

Each table's rows are added to a journal, which is a CSV file beside the checkpoint. The files under
log/ are made from the journals, so they may be held, edited or deleted, and no row is lost.
"""

import contextlib
import csv
import io
import itertools
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError, files, tables
from common.console import warn
from common.tables import Row

PROGRESS, EVALUATIONS = "progress.csv", "evaluations.csv"
WRITE_SECONDS = 0.25  # rows that come faster than this are written together


class Tally:
    """Totals since the last row of progress.csv."""

    def __init__(self, counts: Sequence[str]) -> None:
        """`counts` are the fields of a game, beside its score and steps, whose mean is a column."""
        self._fields = {"score": "score", "duration": "steps"} | {name: name for name in counts}
        self.totals: dict[str, Any] = {}

    @property
    def games(self) -> int:
        return self.totals.get("games", 0)

    def add_steps(self, steps: int, mean_reward: float) -> None:
        self._add({"steps": steps, "paid": steps * mean_reward})

    def add_games(self, games: np.ndarray) -> None:
        sums = {column: int(games[field].sum()) for column, field in self._fields.items()}
        self._add({"games": len(games), **sums})
        scores = games["score"].tolist()
        self.totals["min_score"] = min(self.totals.get("min_score", scores[0]), *scores)
        self.totals["max_score"] = max(self.totals.get("max_score", scores[0]), *scores)

    def take_row(self, metrics: Row) -> Row:
        """The totals start again."""
        totals, self.totals = self.totals, {}
        row = {column: totals[column] / totals["games"] for column in self._fields}
        row |= {"min_score": totals["min_score"], "max_score": totals["max_score"], **metrics}
        if "reward" in row and totals.get("steps"):
            row["reward"] = totals["paid"] / totals["steps"]
        return row

    def _add(self, amounts: Row) -> None:
        for name, amount in amounts.items():
            self.totals[name] = self.totals.get(name, 0) + amount


class Journal:
    def __init__(self, path: Path, copy: Path, count: int, waiting: Iterable[Row]) -> None:
        """Rows after the first `count` came after the checkpoint, and will be written again."""
        self.path, self.copy, self.count, self.waiting = path, copy, count, list(waiting)
        self._size = self._copied_at = 0
        found, rows = sum(1 for _ in self.rows()), self.rows(count)
        if found < count and len(copied := self._rows_of_copy()) > found:
            rows = iter(copied[:count])
        self._rewrite(rows, [])

    def rows(self, count: int | None = None) -> Iterator[Row]:
        """The file is closed after the last of them. Windows cannot replace it while it is open."""
        if self.path.exists():
            with self.path.open(encoding="utf-8", errors="replace", newline="") as file:
                whole_lines = (line for line in file if line.endswith("\n"))
                yield from itertools.islice(csv.DictReader(whole_lines), count)

    def save(self) -> list[Row]:
        """Move the waiting rows to the file, and return them."""
        columns = list(dict.fromkeys(itertools.chain(self._columns, *self.waiting)))
        if columns != self._columns:
            self._rewrite(self.rows(self.count), columns)
        csv.DictWriter(text := io.StringIO(), columns, lineterminator="\n").writerows(self.waiting)
        with files.writing(self.path), self.path.open("ab") as file:
            file.truncate(self._size)  # a full disk may have left half a row
            file.write(text.getvalue().encode())
        saved, self.waiting = self.waiting, []
        self._size, self.count = self.path.stat().st_size, self.count + len(saved)
        return saved

    def update_copy(self) -> None:
        """Add what the copy lacks. If somebody has edited it, theirs is kept under another name."""
        if (
            self.copy.exists()
            and self.copy.stat().st_mtime_ns != self._copied_at
            and self._edited()
        ):
            kept = self.copy.rename(
                self.copy.with_stem(f"{self.copy.stem}-edited-{time.time_ns()}")
            )
            warn(f"{self.copy} was changed by another program. That version is now {kept.name}.")
        if self.count:
            with self.copy.open("ab") as copy, self.path.open("rb") as journal:
                journal.seek(copy.tell())
                shutil.copyfileobj(journal, copy)
            self._copied_at = self.copy.stat().st_mtime_ns

    def _edited(self) -> bool:
        return not self.path.read_bytes().startswith(self.copy.read_bytes())

    def _rewrite(self, rows: Iterator[Row], columns: list[str]) -> None:
        first = list(itertools.islice(rows, 1))
        self._columns, count = columns or [name for row in first for name in row], 0
        with files.atomic(self.path) as new, new.open("w", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, self._columns, lineterminator="\n")
            if self._columns:
                table.writeheader()
            for count, row in enumerate(itertools.chain(first, rows), 1):  # noqa: B007
                table.writerow(row)
            with contextlib.suppress(OSError):
                if not self._edited():
                    self.copy.unlink()
        self._size, self.count, self._copied_at = self.path.stat().st_size, count, 0

    def _rows_of_copy(self) -> list[Row]:
        """For a run with no journal, as in format version 1. A spreadsheet may have saved it."""
        rows = []
        with contextlib.suppress(UserError):
            for _, delimiter, cells in tables.read_rows(self.copy, "step"):
                rows.append(row := dict.fromkeys(filter(None, cells), ""))
                for name in row:
                    with contextlib.suppress(ValueError):
                        row[name] = f"{tables.read_number(cells[name] or '', delimiter):.15g}"
        rows = [row for row in rows if row["step"]]
        return sorted(rows, key=lambda row: (float(row["step"]), float(row.get("episode") or 0)))


class Log:
    def __init__(self, run_folder: Path, folder: Path, saved: dict[str, Any]) -> None:
        """`saved` is what `save` returned for the checkpoint, or empty."""
        self.folder, self._journals = folder, {}
        for name in (PROGRESS, EVALUATIONS):
            path, waiting = (run_folder / name).with_suffix(".journal"), saved.get("waiting", {})
            self._journals[name] = Journal(
                path, folder / name, saved.get(name, 0), waiting.get(name, ())
            )
        self._events: Path | None = None  # TensorBoard's file, while it has every saved row
        self._written_at, self._warned = 0.0, False

    def add(self, name: str, row: Row) -> None:
        """Add a row of numbers to a table. None is an empty cell."""
        self._journals[name].waiting.append({column: _cell(value) for column, value in row.items()})
        if time.monotonic() - self._written_at > WRITE_SECONDS:
            self.flush()

    def flush(self) -> None:
        """Bring the files up to date. Trouble gets one warning, and the rows wait."""
        events, self._events = self._events, None
        try:
            rows = [row for journal in self._journals.values() for row in journal.save()]
            self.folder.mkdir(parents=True, exist_ok=True)
            is_whole = events and events.exists()
            self._events = _add_events(events, rows) if events and is_whole else self._new_events()
            for journal in self._journals.values():
                journal.update_copy()
        except (OSError, UserError) as error:
            if not self._warned:
                warn(f"warning: the log waits ({error}). The run's *.journal files keep its rows.")
            self._warned = True
        self._written_at = time.monotonic()

    def save(self) -> dict[str, int]:
        """For a checkpoint: put the rows safely on the disk, and return how many there are."""
        self.flush()
        for journal in self._journals.values():
            journal.save()
            with files.writing(journal.path), journal.path.open("rb+") as file:
                os.fsync(file.fileno())
        return {name: journal.count for name, journal in self._journals.items()}

    def _new_events(self) -> Path:
        """Write TensorBoard's file anew, so that it has no step that a crash has undone."""
        for old in self.folder.glob("events.out.tfevents.*"):
            with contextlib.suppress(OSError):  # on Windows, TensorBoard may hold it
                old.unlink()
        rows = itertools.chain(*(journal.rows() for journal in self._journals.values()))
        return _add_events(self.folder / f"events.out.tfevents.{time.time_ns()}", rows)


def _cell(value: Any) -> str:
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.8g}"


def _add_events(path: Path, rows: Iterable[Row]) -> Path:
    # TensorBoard's own writer would import TensorFlow, and dies in a thread on a full disk.
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    with path.open("ab") as file:
        writer = RecordWriter(file)
        if not file.tell():  # at a second START, an open TensorBoard forgets what it has read
            start = Event(session_log={"status": "START"})
            for event in (Event(file_version="brain.Event:2"), start, start):
                writer.write(event.SerializeToString())
        for row in rows:
            event = Event(wall_time=time.time(), step=int(float(row["step"])))
            for name, cell in row.items():
                if cell and name not in ("step", "episode", "seconds"):
                    tag = "avg_score" if name == "score" else name
                    event.summary.value.add(tag=tag, simple_value=float(cell))
            writer.write(event.SerializeToString())
    return path
