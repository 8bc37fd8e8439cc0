"""A sweep's tables and figures, with a row, or a curve, for each setting."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common.backend import tables
from common.backend.console import say
from common.backend.files import atomic
from common.evaluation import interval
from common.plot import EVALUATIONS, PROGRESS, make_logarithmic, new_axes, plain, save
from common.sweep.plan import Trial
from common.sweep.trial import RESULT

POINTS = 50  # in a curve


@dataclass(frozen=True)
class Setting:
    name: str
    trials: list[Trial]
    scores: np.ndarray
    """Each seed's mean over its test games."""
    capped: int

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The 95% interval over seeds. No score is under 0, so it stops there."""
        bounds = interval(self.scores)
        return bounds and (max(bounds[0], 0), bounds[1])


def write_results(trials: list[Trial], folder: Path) -> None:
    settings = []
    for name, group in itertools.groupby(trials, lambda trial: trial.setting):
        seeds = list(group)
        summaries = [json.loads((t.folder / RESULT).read_bytes())["summary"] for t in seeds]
        scores = np.array([summary["mean"] for summary in summaries])
        settings.append(Setting(name, seeds, scores, sum(s["capped"] for s in summaries)))
    readable = [_readable_row(setting) for setting in settings]
    say(tables.markdown(readable, escape=False))
    with atomic(folder / "results.md") as path:
        path.write_text(tables.markdown(readable), encoding="utf-8")
    draw_scores(settings, folder / "results.png")
    draw_curves(settings, EVALUATIONS, "eval_score", "evaluation", folder / "curves.png")
    draw_curves(settings, PROGRESS, "score", "training", folder / "training.png")
    tables.write_csv(folder / "results.csv", [_exact_row(setting) for setting in settings])
    say(f"Wrote results.md, results.csv and the figures in {folder}")


def _readable_row(setting: Setting) -> dict[str, str]:
    bounds = setting.bounds
    return {
        "setting": setting.name,
        "mean": tables.figure(setting.scores.mean()),
        "95% interval": " to ".join(map(tables.figure, bounds)) if bounds else "none",
        "each seed": "; ".join(map(tables.figure, setting.scores)),
        "capped games": f"{setting.capped:,}",
    }


def _exact_row(setting: Setting) -> dict[str, Any]:
    low, high = setting.bounds or (None, None)
    return {
        "setting": setting.name,
        "seeds": len(setting.scores),
        "mean": setting.scores.mean(),
        "low": low,
        "high": high,
        "capped_games": setting.capped,
        "trials": " ".join(trial.folder.name for trial in setting.trials),
        "scores": " ".join(f"{score:.10g}" for score in setting.scores),
    }


def draw_scores(settings: Sequence[Setting], out: Path) -> None:
    axes = new_axes("mean score in the test games", "", min(1.2 + 0.45 * len(settings), 200))
    for row, setting in enumerate(settings):
        seeds = np.full(len(setting.scores), row + 0.18)
        axes.plot(setting.scores, seeds, "o", color="C0", alpha=0.6, clip_on=False, label="a seed")
        axes.plot(setting.scores.mean(), row - 0.1, "Dk", clip_on=False, label="mean")
        if setting.bounds:
            axes.plot(setting.bounds, [row - 0.1] * 2, "|-k", label="95% interval of the mean")
    axes.set_yticks(range(len(settings)), [plain(setting.name) for setting in settings])
    axes.set(xlim=(0, None), ylim=(len(settings) - 0.5, -0.5))
    axes.grid(False, axis="y")
    save(axes, out)


def draw_curves(settings: Sequence[Setting], log: str, column: str, games: str, out: Path) -> None:
    axes = new_axes("step", f"mean score in {games} games")
    axes.set_title("Mean over seeds, in a band from the lowest seed to the highest", size="medium")
    for number, setting in enumerate(settings):
        paths = [trial.folder / log for trial in setting.trials]
        curves = [tables.read_columns(path, "step", column) for path in paths if path.exists()]
        if curves := [curve for curve in curves if len(curve)]:
            steps, scores = align(curves)
            colour, dashes = f"C{number}", ("-", "--", ":")[number // 10 % 3]
            look = {"color": colour, "linestyle": dashes, "marker": "." * (len(steps) <= 20)}
            axes.plot(steps, scores.mean(0), label=plain(setting.name), **look)
            axes.fill_between(steps, scores.min(0), scores.max(0), color=colour, alpha=0.2, lw=0)
    if settings[0].trials[0].config.CURVE.log:
        make_logarithmic(axes)
    axes.set(xlim=(0, None), ylim=(0, None))
    save(axes, out)


def align(curves: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The steps, and each seed's scores there, from curves of (step, score) with different rows.

    Runs that end after some number of games differ in length. Each is stretched to their mean.
    """
    length = np.mean([curve[-1, 0] for curve in curves])
    smooth = []
    for curve in curves:
        groups = np.array_split(curve * [length / curve[-1, 0], 1], min(POINTS, len(curve)))
        smooth.append(np.array([group.mean(0) for group in groups]))
    steps = max(smooth, key=len)[:, 0]
    return steps, np.array([np.interp(steps, *curve.T) for curve in smooth])
