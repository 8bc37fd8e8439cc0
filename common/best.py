"""Which of a run's models is the best, and the files that hold it.

An evaluation is a few games, so the highest score is often luck. Training tends to improve a model,
so the best is the latest one that is not clearly worse than the record: the highest-scoring one.
"""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np

from common import files, modelfile

SNAPSHOTS = 3  # that are kept, beside the record's
CLEARLY = 1.645  # standard errors, which chance passes one time in twenty
LARGEST_LOSS = 0.25  # of the record's score. A few games cannot show that more than this is luck


def clearly_worse(games: dict[str, Any], record: dict[str, Any]) -> bool:
    """Compare two evaluations game by game. Where both reached the cap, neither did better."""
    losses = np.subtract(record["score"], games["score"])
    losses[np.logical_and(games["capped"], record["capped"])] = 0
    luck = CLEARLY * losses.std(ddof=1) / len(losses) ** 0.5 if len(losses) > 1 else 0
    return bool(losses.mean() > min(luck, LARGEST_LOSS * abs(np.mean(record["score"]))))


class BestModel:
    """Each model that was the best has a snapshot, and best_model.h5 is a copy of the latest."""

    def __init__(self, folder: Path, state: dict[str, Any]) -> None:
        self.folder = folder
        self.state: Any = {"score": None, "record": None, "step": None} | state
        """For a checkpoint: the best model's score and step, and the record's games."""
        if self.state["step"] is None and self.state["record"]:  # before format version 3
            self.state["step"] = max(self._snapshots(), default=None)

    def consider(self, model: Any, games: np.ndarray, score: float, step: int) -> None:
        """Keep a model that has just played these games, if it is the best."""
        played = {"score": games["score"].tolist(), "capped": (~games["over"]).tolist()}
        record = self.state["record"]
        if record and clearly_worse(played, record):
            return
        with files.optional(files.HeldError):
            modelfile.save(model, self.folder / f"score-{round(score, 2):.10g}-step-{step}.h5")
        self.state.update(score=score, step=step)
        if not record or games["score"].mean() >= np.mean(record["score"]):
            self.state["record"] = played | {"step": step}
        self.update_file()

    def update_file(self) -> Path:
        """Bring best_model.h5 up to date if it is free, and return a file that has the best."""
        path = self.folder / modelfile.BEST
        if snapshot := self._snapshots().get(self.state["step"]):
            with files.optional(files.HeldError):
                if not path.exists() or path.read_bytes() != snapshot.read_bytes():
                    files.write(path, snapshot.read_bytes())
                return path
        return snapshot or path

    def remove_old_snapshots(self) -> None:
        snapshots, best = self._snapshots(), self.state["step"] or 0
        for step in sorted(step for step in snapshots if step <= best)[:-SNAPSHOTS]:
            if step != self.state["record"].get("step"):
                with contextlib.suppress(OSError):
                    snapshots[step].unlink()

    def _snapshots(self) -> dict[Any, Path]:
        steps = {path.stem.rpartition("-")[2]: path for path in self.folder.glob("score-*.h5")}
        return {int(step): path for step, path in steps.items() if step.isdecimal()}
