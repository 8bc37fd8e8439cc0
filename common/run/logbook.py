"""A run's numbers, written as they come to CSV files and TensorBoard."""

import csv
import itertools
import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from common.backend.files import atomic, writing
from common.plot import EVALUATIONS, PROGRESS

_TAGS = {"score": "avg_score"}  # TensorBoard's name for a column, where it differs


class Tally:
    """Totals over the games that have ended since the last row of the log."""

    # Columns of the log, and the field of a game whose mean they hold, if the game has it.
    MEANS = {"score": "score", "duration": "steps", "lines": "lines", "won": "won"}

    def __init__(self) -> None:
        self.totals: dict[str, float] = {"games": 0}

    def add(self, games: np.ndarray) -> None:
        totals, scores = self.totals, games["score"]
        totals["games"] += len(games)
        totals["min_score"] = min(totals.get("min_score", math.inf), int(scores.min()))
        totals["max_score"] = max(totals.get("max_score", -math.inf), int(scores.max()))
        for column, field in self.MEANS.items():
            if field in (games.dtype.names or ()):
                totals[column] = totals.get(column, 0) + int(games[field].sum())

    def take(self) -> dict[str, float]:
        """The row's columns. The totals start again."""
        totals, self.totals = self.totals, {"games": 0}
        means = {name: totals[name] / totals["games"] for name in self.MEANS if name in totals}
        return {**means, "min_score": totals["min_score"], "max_score": totals["max_score"]}


class Logbook:
    def __init__(self, folder: Path, rows: Mapping[str, int]) -> None:
        """`rows` says how many rows of each file to keep: a resumed run writes the rest again."""
        self.folder = folder
        self.rows = {PROGRESS: 0, EVALUATIONS: 0}
        for name, keep in rows.items():
            if (folder / name).exists():
                with (
                    atomic(folder / name) as path,
                    path.open("wb") as new,
                    (folder / name).open("rb") as old,
                ):
                    new.writelines(itertools.islice(old, keep + 1 if keep else 0))
                self.rows[name] = keep
        self._events = folder / f"events.out.tfevents.{time.time_ns()}"
        self._add_event(file_version="brain.Event:2")

    def write(self, name: str, position: dict[str, Any], values: dict[str, Any]) -> None:
        """Add a row to a CSV file, and its `values` to TensorBoard. None is an empty cell."""
        row = position | values
        with writing(self.folder / name), (self.folder / name).open("a", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            if not self.rows[name]:
                table.writerow(row)
            table.writerow(f"{v:.8g}" if isinstance(v, float) else v for v in row.values())
        self.rows[name] += 1
        scalars = [
            {"tag": _TAGS.get(column, column), "simple_value": value}
            for column, value in values.items()
            if value is not None
        ]
        self._add_event(step=position["step"], summary={"value": scalars})

    def _add_event(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with writing(self._events), self._events.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
