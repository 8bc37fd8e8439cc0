"""One training run: its counters and schedules, and all that happens between two iterations."""

import contextlib
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from common import UserError
from common.backend.console import say
from common.backend.files import atomic, optional, writing
from common.config import RunConfig
from common.evaluation import Player, play
from common.run import checkpoint, folders, initial, sizes
from common.run.bar import Bar
from common.run.best import BestModel
from common.run.logbook import EVALUATIONS, PROGRESS, Logbook, Tally
from common.run.settings import to_json
from common.run.signals import StopRequest
from common.ui.gif import write_gif
from common.ui.playback import Scene

CHECKPOINT_SECONDS = 20
ROWS = 200
GIF_SECONDS = 5


class Run(contextlib.ExitStack):
    """An agent's loop calls `keep` once, then `going` and `record` in every iteration."""

    def __init__(
        self,
        game: str,
        config: RunConfig,
        make_player: Callable[[Any], Player],
        scenes: Callable[..., Iterator[Scene]],
        initial_model: Any = None,
    ) -> None:
        super().__init__()
        self.game, self.config = game, config
        self._make_player, self._scenes, self._initial_model = make_player, scenes, initial_model
        # Seeds from the command line are under 2**32, so no evaluation can meet these games.
        self.training_seed, self.selection_seed = config.seed + 2**32, config.seed + 2**33
        self.steps = self.episodes = 0
        self.stop = StopRequest()
        self.ending = ""
        self.metrics: dict[str, float | None] = {}
        """The latest of each number that was recorded."""
        self.curve: list[tuple[int, float]] = []
        """The step and the mean score of some hundreds of rows of the log."""
        self.saved_at = -math.inf
        self._tally = Tally(config.COUNTS)
        # When each of these last happened, as a value of `progress`. --init is scored at once.
        self._last_at = {"row": 0.0, "evaluation": -1.0 if config.init else 0.0, "gif": 0.0}
        self._started = time.monotonic()

    @property
    def progress(self) -> float:
        """How much of the run is done, from 0 to 1."""
        by_episodes = self.episodes / self.config.episodes if self.config.episodes else 0
        return min(max(self.steps / self.config.steps, by_episodes, bool(self.ending)), 1)

    @property
    def curriculum(self) -> float:
        """How far a curriculum has come, from 0 to 1. A model from --init is past its start."""
        return 1 if self.config.init else self.progress

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def schedule(self, first: float, last: float, share: float = 1.0) -> float:
        """A value that goes linearly from `first` to `last` over a share of the run, and stays."""
        return first + (last - first) * (min(self.progress / share, 1) if share else 1)

    def keep(self, model: Any, **parts: Any) -> None:
        """Name the model, and all else that changes in training, for the checkpoints.

        For --resume, each is restored in place. For --init, each model gets the weights.
        """
        config, self.model = self.config, model
        self._parts = {"model": model, **parts} if hasattr(model, "weights") else parts
        sizes.check_run(config, model, parts.values())
        if self._initial_model is not None:
            others = [part for part in parts.values() if hasattr(part, "weights")]
            initial.copy_weights(self._initial_model, [model, *others])

        self.enter_context(self.stop.listening())
        self.folder = config.resume or folders.new_folder(
            config.out / "models" / self.game, config.agent
        )
        self.enter_context(folders.locked(self.folder))
        header = self._restore() if config.resume else {}
        self.best = BestModel(self.folder, header.get("best"))
        self.log_folder = folders.log_folder(self.folder, self.game)
        with optional(), writing(self.log_folder):
            self.log_folder.mkdir(parents=True, exist_ok=True)
            with atomic(self.log_folder / "config.json") as path:
                path.write_text(json.dumps(to_json(config), indent=2) + "\n")
        self.logbook = Logbook(self.folder, self.log_folder, header.get("rows", {}))
        self.callback(self.logbook.close)
        say(f"Training {config.agent} in {self.folder}")
        self.bar = self.enter_context(contextlib.closing(Bar(self.steps, config.steps)))

    def going(self) -> bool:
        """Whether to train on. Evaluations and checkpoints come here, where all is consistent."""
        if self._due("evaluation", self.config.evaluations) and not self.stop():
            self._evaluate()
        if self.stop() or self.progress >= 1:
            return False
        if time.monotonic() - self.saved_at > CHECKPOINT_SECONDS:
            self.save()
        return True

    def record(self, steps: int, ended: Sequence[np.ndarray], **metrics: float | None) -> None:
        """Count an iteration: its steps, the batches of games that ended, and numbers such as a
        loss. One that is None keeps its last value."""
        for name, value in metrics.items():
            if value is not None and not math.isfinite(value):
                raise UserError(
                    f"training diverged at step {self.steps:,}: the {name} is NaN or infinite. "
                    f"What was saved in {self.folder} is whole. Try a lower --learning-rate."
                )
            self.metrics[name] = self.metrics.get(name) if value is None else value
        self.steps += steps
        per_row = self.config.games_per_row
        for games in ended:
            while len(games):
                room = per_row - int(self._tally.totals["games"]) if per_row else len(games)
                some, games = games[:room], games[room:]
                self._tally.add(some)
                self.episodes += len(some)
                if self._tally.totals["games"] == per_row:
                    self._write_row()
        if self._tally.totals["games"] and self._due("row", 1 if per_row else ROWS):
            self._write_row()
        self.bar.move_to(self.steps, self.progress)

    def show(self, name: str, number: float) -> None:
        """Put a number in the progress bar."""
        self.bar.show(name, number)

    def end(self, reason: str) -> None:
        """End the run early, because there is nothing left to learn."""
        self.ending = reason

    def save(self) -> None:
        self.logbook.flush()
        self.best.update_file()
        header = {
            "game": self.game,
            "config": to_json(self.config),
            "steps": self.steps,
            "episodes": self.episodes,
            "seconds": self.seconds,
            "best": self.best.state,
            "metrics": {k: v if v is None else float(v) for k, v in self.metrics.items()},
            "last_at": self._last_at,
            "tally": self._tally.totals,
            "rows": self.logbook.rows,
            "progress": self.progress,
            "ending": self.ending,
        }
        checkpoint.save(self.folder, header, self._parts)
        self.saved_at = time.monotonic()

    def _restore(self) -> dict[str, Any]:
        header = checkpoint.read_header(self.folder, self.game)
        checkpoint.restore(self.folder, self._parts)
        self.steps, self.episodes = header["steps"], header["episodes"]
        self.metrics, self._tally.totals = header["metrics"], header["tally"]
        self._started -= header["seconds"]
        self.ending = header["ending"]
        if self.progress == header["progress"]:
            self._last_at = header["last_at"]
        else:  # the run has a new length
            self._last_at = dict.fromkeys(self._last_at, self.progress)
        return header

    def _evaluate(self) -> None:
        """Score the model on the selection games, keep it if it is the best, and film it."""
        config, player = self.config, self._make_player(self.model)
        seed = self.selection_seed
        games = play(player, config.eval_games, seed, config.eval_steps, stopped=self.stop)
        if games is None:  # it is still due when the run is resumed
            return
        self._last_at["evaluation"] = self.progress
        score, capped = float(games["score"].mean()), int(games["capped"].sum())
        self.logbook.write(
            EVALUATIONS, self._position(), {"eval_score": score, "eval_capped": capped}
        )
        self.show("eval", score)
        self.best.consider(self.model, games, self.steps)
        if self._due("gif", config.gifs):
            self._last_at["gif"] = self.progress
            path, scenes = self.log_folder / f"step-{self.steps}.gif", self._scenes(player, seed)
            with optional():
                write_gif(path, self.game, scenes, GIF_SECONDS, stopped=self.stop)

    def _due(self, event: str, times: int) -> bool:
        """Whether it is time for something that happens `times` times, evenly through the run."""
        return int(self.progress * times) != int(self._last_at[event] * times)

    def _position(self) -> dict[str, Any]:
        return {"step": self.steps, "episode": self.episodes, "seconds": round(self.seconds, 1)}

    def _write_row(self) -> None:
        values = self._tally.take()
        self.logbook.write(PROGRESS, self._position(), values | self.metrics)
        self.show("score", values["score"])
        if self._due("row", ROWS):
            self.curve.append((self.steps, values["score"]))
        self._last_at["row"] = self.progress
