"""One training run: its counters and schedules, and the tools that `main.py`'s loop calls."""

import contextlib
import itertools
import json
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError, checkpoint, files, fingerprint, modelfile, plot, settings
from common.agents import KEPT_FILE, Agent, Catalog
from common.backend import DEBUG
from common.best import BestModel
from common.config import mixed_games
from common.console import command, copy_command, progress_bar, say
from common.evaluation import Player, play
from common.log import EVALUATIONS, PROGRESS, Log, Tally
from common.script import StopRequest
from common.ui.scenes import Gif, endless

CHECKPOINT_SECONDS = 20
LAST_EVALUATION_SECONDS = 10  # that a stopped run may spend on scoring its last model
ROWS = 200
EARLY = [2**-power for power in range(1, 9)]  # shares of the run, for the first evaluations
GIF_SECONDS, GIF_GAIN = 5, 5  # a model that scores this many times the last one filmed is filmed
BAR = "{l_bar}{bar}| {elapsed}, {remaining} left, {rate_noinv_fmt}{postfix}"
SAVED = ("steps", "episodes", "ending", "metrics", "last_at", "scored_at", "filmed_score")


class Run(contextlib.ExitStack):
    def __init__(self, catalog: Catalog, config: Any, initial: Agent | None = None) -> None:
        super().__init__()
        self.catalog, self.config, self._initial = catalog, config, initial
        # Seeds from the command line are under 2**32, so no evaluation can meet these games.
        self.training_seed, self._selection_seed = config.seed + 2**32, config.seed + 2**33
        self.steps = self.episodes = 0
        self.ending = ""  # why it ended early
        self.metrics: dict[str, float | None] = {}  # the latest of each number that was recorded
        self._tally = Tally(config.COUNTS)
        self.last_at = {"row": 0.0, "evaluation": -1.0}  # as values of `progress`
        self.scored_at = -1  # the step of the last evaluation
        self.score = self.filmed_score = 0.0  # of the last evaluation, and of the last one filmed
        self.stop = StopRequest()
        self._started, self._saved_at = time.monotonic(), -math.inf
        self._shown: dict[str, str] = {}

    # What an agent's `train` uses.

    @property
    def progress(self) -> float:
        """How much of the run is done, from 0 to 1."""
        by_episodes = self.episodes / self.config.episodes if self.config.episodes else 0
        return min(max(self.steps / self.config.steps, by_episodes, bool(self.ending)), 1)

    @property
    def curriculum(self) -> float:
        """How far a curriculum has come, from 0 to 1. A model from --init is past its start."""
        return 1 if self.config.init else self.progress

    def schedule(self, first: float, last: float, share: float = 1.0) -> float:
        """A value that goes linearly from `first` to `last` over a share of the run, and stays."""
        return first + (last - first) * (min(self.progress / share, 1) if share else 1)

    def going(self) -> bool:
        """Whether to train on."""
        return self.progress < 1 and not self.stop()

    def keep(self, model: Any, **parts: Any) -> None:
        """Name the model, and all else that changes in training. This opens the run's files.

        For --resume, each part is restored in place. For --init, each network gets the weights.
        """
        config, file = self.config, self.catalog.files[self.config.agent]
        self.model = model
        self._parts = {"model": model, **parts} if hasattr(model, "layers") else parts
        settings.check_memory(config, model, parts.values())
        if self._initial:
            settings.copy_weights(self._initial, [model, *parts.values()])
        self._check = fingerprint.fingerprint(file, config, model)
        model.name += self._check and f".check-{self._check}"

        self.enter_context(self.stop.listening())
        self.folder = config.resume or _new_folder(
            config.out / "models" / self.catalog.game, config
        )
        self.enter_context(_lock(self.folder))
        header = self._restore(file) if config.resume else {}
        others = {
            str(each): each for each in config.variants() if replace(config, **each) != config
        }
        self._variants = header.get("variants", list(others.values()))
        self.best = BestModel(self.folder, header.get("best", {}))
        self.log = Log(
            self.folder, _log_folder(self.folder, self.catalog.game), header.get("rows", {})
        )
        with files.optional(), files.writing(self.log.folder):
            if not (self.folder / KEPT_FILE).exists():
                files.write(self.folder / KEPT_FILE, Path(str(file.__file__)).read_bytes())
            self.log.folder.mkdir(parents=True, exist_ok=True)
            text = json.dumps(settings.to_json(config), indent=2) + "\n"
            files.write(self.log.folder / "config.json", text.encode())
        say(f"Training {config.agent} in {self.folder}")
        self.push(self._say_how_to_resume)
        options = {"unit": " steps", "unit_scale": True, "smoothing": 0, "bar_format": BAR}
        self._bar = progress_bar(initial=self.steps, total=config.steps, disable=DEBUG, **options)
        self.callback(self._bar.close)

    def record(self, steps: int, ended: Sequence[np.ndarray], **metrics: float | None) -> None:
        """Count an iteration: its steps, the batches of games that ended, and numbers such as a
        loss. One that is None keeps its last value. `reward` is the mean that a step was paid."""
        for name, value in metrics.items():
            if value is not None and not math.isfinite(value):
                raise self._diverged(f"the {name}")
            self.metrics[name] = self.metrics.get(name) if value is None else float(value)
        self.steps += int(steps)
        self._tally.add_steps(int(steps), self.metrics.get("reward") or 0)
        per_row = self.config.games_per_row
        for games in ended:
            while len(games):
                room = per_row - self._tally.games if per_row else len(games)
                some, games = games[:room], games[room:]
                self._tally.add_games(some)
                self.episodes += len(some)
                if self._tally.games == per_row:
                    self._write_row()
        if self._tally.games and self._is_due("row", 1 if per_row else ROWS):
            self._write_row()
        self._bar.total = self.steps / self.progress if self.progress else self._bar.total
        self._bar.update(steps)

    def show(self, name: str, number: float) -> None:
        """Put a number in the progress bar."""
        self._shown[name] = f"{name} {number:,.1f}".removesuffix(".0")
        self._bar.set_postfix_str(", ".join(self._shown.values()), refresh=False)

    def end(self, reason: str) -> None:
        """End the run early, as a finished one."""
        self.ending = reason

    # What the loop in `main.py` uses.

    def evaluation_is_due(self) -> bool:
        """At step 0, often while the agent is a beginner, and then at even intervals."""
        times, last = self.config.evaluations, self.last_at["evaluation"]
        progress = self.progress
        early = progress < 1 / times and any(last < share <= progress for share in EARLY)
        return (early or self._is_due("evaluation", times)) and self.scored_at != self.steps

    def evaluate(self, player: Player, stopped: Any = None) -> np.ndarray | None:
        """Play the same games as in every evaluation, and log their score. None after Ctrl-C.

        If it also trains on other kinds of game, as many games again are of those kinds.
        """
        self._check_weights()
        config, count, seed = self.config, self.config.eval_games, self._selection_seed
        games = config.new_games(count, seed)
        if self._variants:
            games = np.concatenate([games, mixed_games(config, self._variants, count, seed)])
        if not play(player, games, config.eval_steps, stopped or self.stop):
            return None
        self.last_at["evaluation"], self.scored_at = self.progress, self.steps
        self.score = float(games["score"][:count].mean())
        row = {"eval_score": self.score, "eval_capped": int((~games["over"][:count]).sum())}
        self.log.add(EVALUATIONS, self._position() | row | config.measure(games[:count]))
        self.show("eval", self.score)
        return games

    def keep_if_best(self, games: np.ndarray) -> None:
        self.best.consider(self.model, games, self.score, self.steps)

    def gif_is_due(self) -> bool:
        """After the first and last evaluations, and between them when the agent has leapt ahead."""
        gifs, filmed = self.config.gifs, len(list(self.log.folder.glob("step-*.gif")))
        if self.progress >= 1 or filmed >= gifs - 1:
            return self.progress >= 1 and gifs > 0
        leapt = self.score >= GIF_GAIN * max(self.filmed_score, 1)
        return leapt or self.progress >= filmed / (gifs - 1)

    def save_gif(self, player: Player, draw: Any) -> None:
        """`draw` is the game's `watch.scenes`."""
        self.filmed_score = self.score
        path = self.log.folder / f"step-{self.steps}.gif"
        with files.optional(), Gif(path, self.catalog.game, GIF_SECONDS) as gif:
            for scenes in endless(player, draw, self._selection_seed):
                gif.show(scenes)
                if not gif.open or self.stop():
                    break

    def checkpoint_is_due(self) -> bool:
        return time.monotonic() - self._saved_at > CHECKPOINT_SECONDS

    def save_checkpoint(self) -> None:
        self._check_weights()
        header = {name: getattr(self, name) for name in SAVED} | {
            "game": self.catalog.game,
            "config": settings.to_json(self.config),
            "seconds": time.monotonic() - self._started,
            "progress": self.progress,
            "tally": self._tally.totals,
            "check": self._check,
            "variants": self._variants,
            "best": self.best.state,
            "rows": self.log.save(),
        }
        checkpoint.save(self.folder, header, self._parts)
        self._saved_at = time.monotonic()
        self.best.update_file()
        self.best.remove_old_snapshots()

    def finish(self, player: Player) -> None:
        """Save, and score the last model if the run was stopped between two evaluations.

        That comes after the checkpoint, so a resumed run goes on as if it had never stopped.
        """
        self._bar.close()
        self._check_weights()
        with files.optional(files.HeldError):
            modelfile.save(self.model, self.folder / modelfile.FINAL)
        self.save_checkpoint()
        if self.scored_at != self.steps:
            say("Saved. Scoring the last model.")
            deadline = time.monotonic() + LAST_EVALUATION_SECONDS
            games = self.evaluate(player, lambda: time.monotonic() > deadline)
            if games is not None:
                self.keep_if_best(games)
            self.log.flush()
        if not self.best.update_file().exists():  # the last model is the only one
            modelfile.save(self.model, self.folder / modelfile.BEST)

    def save_curve(self) -> None:
        with files.optional():
            figure = plot.learning_curve(self.log.folder, self.config.CURVE)
            plot.save(figure, self.log.folder / "curve.png")

    def print_summary(self) -> None:
        game, best, score = self.catalog.game, self.best.update_file(), self.best.state["score"]
        done = "Stopped and saved" if self.stop() else "Finished"
        seconds = self._position()["seconds"]
        say(f"{done} after {self.steps:,} steps and {seconds:,.0f} s. {self.ending}")
        if score is not None:
            cap = self.config.eval_steps
            say(f"Best score: {score:,.1f}, the mean of games capped at {cap:,} steps")
        say(f"Model:      {best}")
        unscored = " (too slow to score now: it may be better)" * (self.scored_at != self.steps)
        say(f"Last model: {self.folder / modelfile.FINAL}{unscored}")
        say(f"Log:        {self.log.folder}")
        say(f"Watch it:   {command(game, 'demo', '--model', best)}")
        say(f"Score it:   {command(game, 'evaluate', '--model', best)}")
        say(f"Keep it:    {copy_command(best, modelfile.BEST)}")

    def best_agent(self) -> Agent:
        return replace(self.catalog.load(self.best.update_file()), folder=self.folder)

    # The rest is private.

    def _check_weights(self) -> None:
        """A ReLU can turn NaN into 0, so a finite loss does not show that the weights are whole."""
        if not modelfile.is_finite(self.model):
            raise self._diverged("a weight")

    def _diverged(self, what: str) -> UserError:
        return UserError(
            f"training diverged at step {self.steps:,}: {what} is NaN or infinite. "
            f"What was saved in {self.folder} is whole. Try a lower --learning-rate."
        )

    def _say_how_to_resume(self, _kind: Any, error: BaseException | None, _trace: Any) -> None:
        cannot_write = isinstance(getattr(error, "__cause__", None), OSError)
        if (self.stop() or cannot_write) and (self.folder / checkpoint.FILE).exists():
            say(f"Resume it:  {command(self.catalog.game, 'main', '--resume', self.folder)}")

    def _restore(self, file: Any) -> dict[str, Any]:
        header = checkpoint.read_header(self.folder, self.catalog.game)
        if changes := fingerprint.changes(header["check"], file, self.config, self.model):
            raise UserError(
                f"{changes} changed since this run began. Undo the edit, or start a new run "
                f"from its weights, with --init {self.folder / modelfile.BEST}."
            )
        checkpoint.restore(self.folder, self._parts)
        for name in SAVED:
            setattr(self, name, header[name])
        self._tally.totals = header["tally"]
        self._started -= header["seconds"]
        if self.config.target_score != header["config"].get("target_score"):
            self.ending = ""
        if self.progress != header["progress"]:  # the run has a new length
            self.last_at = dict.fromkeys(self.last_at, self.progress)
        return header

    def _is_due(self, event: str, times: int) -> bool:
        """Whether it is time for something that happens `times` times, evenly through the run."""
        return int(self.progress * times) != int(self.last_at[event] * times)

    def _position(self) -> dict[str, Any]:
        seconds = round(time.monotonic() - self._started, 1)
        return {"step": self.steps, "episode": self.episodes, "seconds": seconds}

    def _write_row(self) -> None:
        row = self._tally.take_row(self.metrics)
        self.log.add(PROGRESS, self._position() | row)
        self.show("score", row["score"])
        self.last_at["row"] = self.progress


def _new_folder(parent: Path, config: Any) -> Path:
    name = f"{config.agent}-{time.strftime('%Y%m%d-%H%M%S')}"
    with files.writing(parent):
        parent.mkdir(parents=True, exist_ok=True)
        for attempt in itertools.count(1):
            folder = parent / (name if attempt == 1 else f"{name}-{attempt}")
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


def _log_folder(folder: Path, game: str) -> Path:
    """log/<game>/<run> beside models/<game>/<run>, or inside a run that was moved elsewhere."""
    for path in (folder, folder.resolve()):
        if path.parent.parts[-2:] == ("models", game):
            return path.parents[2] / "log" / game / path.name
    return folder / "log"


def _lock(folder: Path) -> Any:
    """Keeps other processes out of a run. The system frees the lock if this one dies."""
    import filelock

    with files.writing(folder):
        try:
            return filelock.FileLock(folder / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(f"another process is training in {folder}. Stop it first.") from None
