"""A run's numbers, written as they come to CSV files and TensorBoard."""

import contextlib
import csv
import itertools
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError
from common.backend.console import warn
from common.plot import EVALUATIONS, PROGRESS
from common.run.journal import Journal, Row

WRITE_SECONDS = 0.25  # rows that come faster than this are written together
MAX_WAITING = 100_000  # rows kept in memory while the disk is full
_POSITION = ("step", "episode", "seconds")
_TAGS = {"score": "avg_score"}  # TensorBoard's name for a column, where it differs
_TROUBLE = (OSError, UserError, csv.Error, ValueError)


class Tally:
    """Totals over the games that have ended since the last row of the log."""

    def __init__(self, counts: Sequence[str]) -> None:
        """`counts` are the fields of a game, beside its score and steps, whose mean is a column."""
        self._fields = {"score": "score", "duration": "steps"} | {name: name for name in counts}
        self.totals: dict[str, float] = {"games": 0}

    def add(self, games: np.ndarray) -> None:
        totals, scores = self.totals, games["score"]
        totals["games"] += len(games)
        totals["min_score"] = min(totals.get("min_score", math.inf), int(scores.min()))
        totals["max_score"] = max(totals.get("max_score", -math.inf), int(scores.max()))
        for column, field in self._fields.items():
            totals[column] = totals.get(column, 0) + int(games[field].sum())

    def take(self) -> dict[str, float]:
        """The row's columns. The totals start again."""
        totals, self.totals = self.totals, {"games": 0}
        means = {name: totals[name] / totals["games"] for name in self._fields}
        return {**means, "min_score": totals["min_score"], "max_score": totals["max_score"]}


class Logbook:
    """Trouble with a file never raises: it gets one warning, and the rows wait."""

    def __init__(self, run_folder: Path, log_folder: Path, rows: Mapping[str, Any]) -> None:
        """`rows` is what the attribute of that name was at the checkpoint, or empty."""
        self.folder = log_folder
        self._journals = {
            name: Journal(
                (run_folder / name).with_suffix(".journal"),
                log_folder / name,
                rows.get(name, 0),
                rows.get("waiting", {}).get(name, ()),
            )
            for name in (PROGRESS, EVALUATIONS)
        }
        self._events: Path | None = None  # TensorBoard's file, while it has every saved row
        self._warned: set[Path | str] = set()
        self.flush()

    @property
    def rows(self) -> dict[str, Any]:
        """For a checkpoint: how many rows each file has, and any that could not be saved yet."""
        counts = {name: journal.count for name, journal in self._journals.items()}
        waiting = {name: list(j.waiting) for name, j in self._journals.items() if j.waiting}
        return {**counts, "waiting": waiting} if waiting else counts

    def write(self, name: str, position: dict[str, Any], values: dict[str, Any]) -> None:
        """Add a row to a CSV file, and its `values` to TensorBoard. None is an empty cell."""
        waiting = self._journals[name].waiting
        if len(waiting) < MAX_WAITING:
            waiting.append({column: _cell(value) for column, value in (position | values).items()})
        else:
            self._warn_once(name, f"{MAX_WAITING:,} rows are waiting, so {name} will have a gap.")
        if time.monotonic() - self._written_at > WRITE_SECONDS:
            self._write()

    def flush(self) -> None:
        """Bring every file up to date. Call it before a checkpoint."""
        self._write()
        with self._forgiven(self.folder):
            if not self._events:
                self._restart_events()
        for journal in self._journals.values():
            with self._forgiven(journal.path):
                journal.sync()

    def close(self) -> None:
        """A file that is still held gets its rows under another name."""
        self.flush()
        for journal in self._journals.values():
            try:
                journal.update_copy()
            except _TROUBLE:
                with contextlib.suppress(*_TROUBLE):
                    warn(f"{journal.copy} lacks rows. All are in {journal.copy_elsewhere().name}.")

    def _write(self) -> None:
        for journal in self._journals.values():
            saved = []
            with self._forgiven(journal.path):
                saved = journal.save()
                with self._forgiven(journal.copy):
                    journal.update_copy()
            events, self._events = self._events, None
            with self._forgiven(self.folder):
                if events and events.exists():
                    _append(events, self._as_events(saved))
                    self._events = events
        self._written_at = time.monotonic()

    def _restart_events(self) -> None:
        """Write TensorBoard's file anew, so that it has no step that a crash has undone."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for old in self.folder.glob("events.out.tfevents.*"):
            with contextlib.suppress(OSError):  # on Windows, TensorBoard may hold it
                old.unlink()

        def rows() -> Iterator[Row]:
            for journal in self._journals.values():
                yield from itertools.islice(journal.rows(), journal.count)

        self._began = time.time() - max((float(r.get("seconds") or 0) for r in rows()), default=0)
        # TensorBoard forgets all that it has read when it meets a START, unless that is its first.
        start = {"wall_time": self._began, "session_log": {"status": "START"}}
        opening = [{"wall_time": self._began, "file_version": "brain.Event:2"}, start, start]
        events = self.folder / f"events.out.tfevents.{time.time_ns()}"
        _append(events, itertools.chain(opening, self._as_events(rows())))
        self._events = events

    def _as_events(self, rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
        for row in rows:
            scalars = [
                {"tag": _TAGS.get(column, column), "simple_value": float(cell)}
                for column, cell in row.items()
                if cell and column not in _POSITION
            ]
            when = self._began + float(row.get("seconds") or 0)
            yield {
                "wall_time": when,
                "step": int(float(row["step"])),
                "summary": {"value": scalars},
            }

    @contextlib.contextmanager
    def _forgiven(self, path: Path) -> Iterator[None]:
        try:
            yield
        except _TROUBLE as error:
            reason = getattr(error.__cause__ or error, "strerror", None) or error
            self._warn_once(path, f"cannot update {path}: {reason}. Its rows will wait for it.")

    def _warn_once(self, about: Path | str, text: str) -> None:
        if about not in self._warned:
            self._warned.add(about)
            warn(f"warning: {text}")


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return str(int(value)) if isinstance(value, int | np.integer) else f"{float(value):.8g}"


def _append(path: Path, events: Iterable[dict[str, Any]]) -> None:
    # TensorBoard's EventFileWriter would import TensorFlow, and dies in a thread on a full disk.
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    with path.open("ab") as file:
        writer = RecordWriter(file)
        for event in events:
            writer.write(Event(**event).SerializeToString())
