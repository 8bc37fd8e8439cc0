"""One training run: its folders, counters, checkpoints, progress bar and best model."""

import json
import math
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from common import UserError, modelfile
from common.backend.files import atomic, writing
from common.backend.shell import command, copy_command
from common.config import RunConfig
from common.evaluation import Player, play
from common.plot import plot_runs
from common.run import checkpoint
from common.run.folders import log_folder, new_folder
from common.run.logbook import EVALUATIONS, PROGRESS, Logbook, Tally
from common.run.settings import to_json
from common.ui.gif import write_gif
from common.ui.monitor import Monitor
from common.ui.playback import Scene

CHECKPOINT_SECONDS = 20
ROWS = 200
SNAPSHOTS = 3
GIF_SECONDS = 5


class Run:
    """An agent's loop calls `keep` once, then `going` and `record` on every pass.

    Use it in a `with` block, which ends with a last checkpoint, the curve and a summary.
    """

    def __init__(self, game: str, config: RunConfig, scenes: Any) -> None:
        self.game, self.config = game, config
        # Seeds from the command line are under 2**32, so no evaluation can meet these games.
        self.training_seed, self.selection_seed = config.seed + 2**32, config.seed + 2**33
        self.steps = self.episodes = 0
        self.best_score: float | None = None
        self._monitor = Monitor(game, scenes) if config.render else None
        self._tally = Tally(config.COUNTS)
        self._parts: dict[str, Any] = {}
        self._model: Any = None
        self._last_at = {"row": 0.0, "evaluation": 0.0, "gif": 0.0}  # as values of `progress`
        self._shown: dict[str, str] = {}
        self._signal = 0
        self._ending = ""
        self._saved_at = -math.inf
        self._started = time.monotonic()

        self.folder = config.resume or new_folder(config.out / "models" / game, config.agent)
        self.best_model = self.folder / modelfile.BEST
        rows = self._resume() if config.resume else {}
        self.log_folder = log_folder(self.folder, game)
        with writing(self.log_folder):
            self.log_folder.mkdir(parents=True, exist_ok=True)
        with atomic(self.log_folder / "config.json") as path:
            path.write_text(json.dumps(to_json(config), indent=2) + "\n")
        self._logbook = Logbook(self.folder, self.log_folder, rows)

    @property
    def progress(self) -> float:
        """How much of the run is done, from 0 to 1."""
        by_episodes = self.episodes / self.config.episodes if self.config.episodes else 0
        return min(max(self.steps / self.config.steps, by_episodes, bool(self._ending)), 1)

    def schedule(self, first: float, last: float, share: float = 1.0) -> float:
        """A value that goes linearly from `first` to `last` over a share of the run, and stays."""
        return first + (last - first) * (min(self.progress / share, 1) if share else 1)

    def keep(self, model: Any, **parts: Any) -> None:
        """Name the model, and all that a checkpoint must hold. On resume, restore it."""
        self._model, self._parts = model, parts
        if self.config.resume:
            checkpoint.restore(self.folder, parts)

    def going(self) -> bool:
        """Whether to train on. Checkpoints are made here, where all is consistent."""
        if self._signal or self.progress >= 1:
            return False
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self._save()
        return True

    def record(self, steps: int, ended: Sequence[np.ndarray], **metrics: float | None) -> None:
        """Count a pass: its steps, the batches of games that ended, and numbers such as a loss."""
        if not all(value is None or math.isfinite(value) for value in metrics.values()):
            raise UserError(
                f"training diverged at step {self.steps:,}: the loss is NaN or infinite. "
                f"What was saved in {self.folder} is whole. Try a lower --learning-rate."
            )
        self.steps += steps
        per_row = self.config.games_per_row
        for games in ended:
            while len(games):
                room = per_row - int(self._tally.totals["games"]) if per_row else len(games)
                some, games = games[:room], games[room:]
                self._tally.add(some)
                self.episodes += len(some)
                if self._tally.totals["games"] == per_row:
                    self._write_row(metrics)
        if self._tally.totals["games"] and self._due("row", 1 if per_row else ROWS):
            self._write_row(metrics)
        self._bar.update(min(self.steps, self.config.steps) - self._bar.n)

    def show(self, name: str, number: float) -> None:
        """Put a number in the progress bar."""
        self._shown[name] = f"{name} {number:,.1f}".removesuffix(".0")
        self._bar.set_postfix_str(", ".join(self._shown.values()), refresh=False)

    def end(self, reason: str) -> None:
        """End the run early, because there is nothing left to learn."""
        self._ending = reason

    def evaluation_due(self) -> bool:
        return self._due("evaluation", self.config.evaluations)

    def evaluate(self, player: Player, scenes: Iterator[Scene]) -> None:
        """Score the model on the selection games, keep it if it is the best, and film it."""
        config = self.config
        games = play(player, config.eval_games, self.selection_seed, config.eval_steps)
        assert games is not None
        score = float(games["score"].mean())
        values = {"eval_score": score, "eval_capped": int(games["capped"].sum())}
        self._logbook.write(EVALUATIONS, self._position(), values)
        self.show("eval", score)
        if not config.PICKS_ITS_BEST:
            self.keep_if_best(score)
        if self._due("gif", config.gifs):
            write_gif(self.log_folder / f"step-{self.steps}.gif", self.game, scenes, GIF_SECONDS)

    def watch(self, make_player: Callable[[], Player]) -> None:
        if self._monitor:
            self._monitor.show(make_player, {"step": self.steps}, [])

    def keep_if_best(self, score: float) -> None:
        """Save the model unless an earlier one scored more."""
        if self.best_score is not None and score < self.best_score:
            return
        self.best_score = score
        snapshot = self.folder / f"score-{round(score, 2):.10g}-step-{self.steps}.h5"
        modelfile.save(self._model, snapshot, self.best_model)
        snapshots = self.folder.glob("score-*-step-*[0-9].h5")
        for old in sorted(snapshots, key=lambda path: path.stat().st_mtime_ns)[:-SNAPSHOTS]:
            old.unlink()

    def __enter__(self) -> "Run":
        self._handlers = {
            number: signal.signal(number, lambda got, _: setattr(self, "_signal", got))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        print(f"Training {self.config.agent} in {self.folder}", flush=True)
        self._bar = _Bar(self)
        return self

    def __exit__(self, kind: Any, error: BaseException | None, _: Any) -> None:
        self._bar.close()
        self._logbook.close()
        try:
            if error is None:
                self._finish()
        except UserError as failure:
            error = failure
            raise
        finally:
            for number, handler in self._handlers.items():
                signal.signal(number, handler)
            if error and isinstance(error.__cause__, OSError) and self._saved_at > -math.inf:
                self._say_how_to_resume()
        if error is None and self.progress < 1:
            sys.exit(128 + self._signal)

    def _finish(self) -> None:
        self._save()
        if self.best_score is None:  # stopped before the first evaluation
            modelfile.save(self._model, self.best_model)
        if any(self._logbook.rows.values()):
            plot_runs([self.log_folder], self.log_folder / "curve.png", self.config.CURVE)
        done = "Finished" if self.progress >= 1 else "Stopped and saved"
        print(f"{done} after {self.steps:,} steps and {self._seconds():,.0f} s. {self._ending}")
        if self.best_score is not None:
            measure = f"the mean of games capped at {self.config.eval_steps:,} steps"
            print(f"Best score: {self.best_score:,.1f}, {self.config.PICKS_ITS_BEST or measure}")
        print(f"Model:      {self.best_model}")
        print(f"Log:        {self.log_folder}")
        print(f"Watch it:   {command(self.game, 'demo', '--model', self.best_model)}")
        print(f"Score it:   {command(self.game, 'evaluate', '--model', self.best_model)}")
        print(f"Keep it:    {copy_command(self.best_model, modelfile.BEST)}")
        if self.progress < 1:
            self._say_how_to_resume()

    def _save(self) -> None:
        self._logbook.flush()
        header = {
            "game": self.game,
            "config": to_json(self.config),
            "steps": self.steps,
            "episodes": self.episodes,
            "seconds": self._seconds(),
            "best_score": self.best_score,
            "last_at": self._last_at,
            "tally": self._tally.totals,
            "rows": self._logbook.rows,
            "progress": self.progress,
            "ending": self._ending,
        }
        checkpoint.save(self.folder, header, self._parts)
        self._saved_at = time.monotonic()

    def _resume(self) -> dict[str, int]:
        header = checkpoint.read_header(self.folder, self.game)
        self.steps, self.episodes = header["steps"], header["episodes"]
        self.best_score, self._tally.totals = header["best_score"], header["tally"]
        self._started -= header["seconds"]
        self._ending = header["ending"]
        if self.progress == header["progress"]:
            self._last_at = header["last_at"]
        else:  # the run has a new length
            self._last_at = dict.fromkeys(self._last_at, self.progress)
        return header["rows"]

    def _due(self, event: str, times: int) -> bool:
        """Whether something that happens `times` times, evenly through the run, happens now."""
        if int(self.progress * times) == int(self._last_at[event] * times):
            return False
        self._last_at[event] = self.progress
        return True

    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _position(self) -> dict[str, Any]:
        return {"step": self.steps, "episode": self.episodes, "seconds": round(self._seconds(), 1)}

    def _write_row(self, metrics: dict[str, float | None]) -> None:
        values = self._tally.take() | metrics
        self._logbook.write(PROGRESS, self._position(), values)
        self.show("score", values["score"] or 0)

    def _say_how_to_resume(self) -> None:
        print(f"Resume it:  {command(self.game, 'main', '--resume', self.folder)}")


class _Bar(tqdm):
    """Counts steps, but takes its length and time left from `Run.progress`."""

    def __init__(self, run: Run) -> None:
        self._run = run
        super().__init__(
            initial=run.steps,
            unit=" steps",
            unit_scale=True,
            smoothing=0,
            dynamic_ncols=True,
            mininterval=0.2 if sys.stderr.isatty() else 10,
            bar_format="{l_bar}{bar}| {elapsed}, {remaining} left, {rate_noinv_fmt}{postfix}",
        )

    @property
    def format_dict(self) -> dict[str, Any]:
        total = self.n / self._run.progress if self._run.progress else self._run.config.steps
        return super().format_dict | {"total": total}
