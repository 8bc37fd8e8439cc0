"""Which of a run's models is the best, and the files that hold the models.

An evaluation is a few games, so the highest score is often luck. Training tends to improve a model,
so the best is the latest one that is not clearly worse than the one with the highest score.
"""

import contextlib
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from common import modelfile
from common.backend.files import atomic, unless_held

FINAL = "final_model.h5"
SNAPSHOTS = 3
CLEARLY = 1.645  # standard errors, which chance passes one time in twenty


def clearly_worse(games: dict[str, list], record: dict[str, list]) -> bool:
    """Compare two evaluations game by game. Where both reached the cap, neither did better."""
    gains = np.subtract(games["score"], record["score"])
    gains[np.logical_and(games["capped"], record["capped"])] = 0
    return len(gains) > 1 and gains.mean() < -CLEARLY * gains.std(ddof=1) / len(gains) ** 0.5


class BestModel:
    def __init__(self, folder: Path, state: dict[str, Any] | None) -> None:
        self.path = folder / modelfile.BEST
        self.state = state or {"score": None, "record": None, "outdated": False}
        """For a checkpoint: the best model's score, the games of the highest score, and whether
        best_model.h5 still has an earlier model, because another program holds it."""

    def consider(self, model: Any, games: np.ndarray, steps: int) -> None:
        """Keep a model that has just played these games, if it is the best."""
        played = {
            "score": games["score"].astype(float).tolist(),
            "capped": games["capped"].tolist(),
        }
        score, record = float(games["score"].mean()), self.state["record"]
        if record and clearly_worse(played, record):
            return
        self.state["score"] = score
        if not record or score >= np.mean(record["score"]):
            self.state["record"] = played
        with unless_held():
            modelfile.save(
                model, self.path.with_name(f"score-{round(score, 2):.10g}-step-{steps}.h5")
            )
        self.state["outdated"] = True
        self.update_file()
        for old in self._snapshots()[:-SNAPSHOTS]:
            with contextlib.suppress(OSError):
                old.unlink()

    def update_file(self) -> None:
        """Make best_model.h5 a copy of the latest snapshot, if it is missing or outdated."""
        snapshots = self._snapshots()
        if snapshots and (self.state["outdated"] or not self.path.exists()):
            with unless_held():
                with atomic(self.path) as temporary:
                    shutil.copyfile(snapshots[-1], temporary)
                self.state["outdated"] = False

    def finish(self, model: Any) -> Path:
        """Save the model as it now is, and return the file that has the best one."""
        self.update_file()
        if not self.path.exists() and not self._snapshots():  # it is the only one left
            self.state.update(score=None, record=None, outdated=False)
        for name in [FINAL] if self.state["record"] else [FINAL, modelfile.BEST]:
            with unless_held():
                modelfile.save(model, self.path.with_name(name))
        return self._snapshots()[-1] if self.state["outdated"] and self._snapshots() else self.path

    def _snapshots(self) -> list[Path]:
        """The models that were the best, oldest first."""
        steps = {path: path.stem.rpartition("-")[2] for path in self.path.parent.glob("score-*.h5")}
        return sorted((p for p in steps if steps[p].isdecimal()), key=lambda p: int(steps[p]))
