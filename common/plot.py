"""Plot the learning curves of one or several runs, from their CSV files.

python -m common.plot log/tetris/*
python -m common.plot log/tetris/dqn-*/progress.csv --x seconds --y lines --out lines.png
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import tyro

from common import UserError, flags
from common.backend.files import atomic
from common.backend.patterns import expand
from common.backend.script import script
from common.backend.tables import read_columns
from common.config import Style

PROGRESS, EVALUATIONS = "progress.csv", "evaluations.csv"


@dataclass(frozen=True)
class Options(Style):
    runs: tyro.conf.Positional[tuple[Path, ...]] = ()
    """Runs' folders under log/, or CSV files. Default: every run under ./log."""
    out: Annotated[Path, flags.flag("FILE", flags.read_path)] = Path("curves.png")
    """The picture to write: .png, .svg or .pdf."""
    labels: tuple[str, ...] = ()
    """A name for each run in the legend. Default: its folder's name."""


def plot_runs(runs: Sequence[Path], out: Path, style: Style, labels: Sequence[str] = ()) -> None:
    """One colour for each run: a line for its training games, and dots for its evaluations."""
    axes = new_axes(style.x, style.y)
    for number, run in enumerate(runs):
        path = run / PROGRESS if run.is_dir() else run
        name = path.resolve().parent.name if path.name == PROGRESS else path.stem
        name, colour = labels[number] if labels else name, f"C{number}"
        evaluations = path.with_name(EVALUATIONS)
        evaluated = path.name == PROGRESS and style.y == "score" and evaluations.exists()
        if path.exists():
            draw_training(axes, path, style, name, colour, with_dots=len(runs) == 1)
        elif not evaluated:  # in a short run, no training game may have ended
            raise UserError(f"there is no {path}. Give a run's folder under log/, or a CSV file.")
        if evaluated:
            draw_evaluations(axes, evaluations, style, name, colour)
    if style.log:
        make_logarithmic(axes)
    save(axes, out)


def draw_training(
    axes: Any, path: Path, style: Style, name: str, colour: str, with_dots: bool
) -> None:
    points = read_columns(path, style.x, style.y)
    if not len(points):
        raise UserError(f"{path} has no values of '{style.y}' yet. Train for longer.")
    points = points[np.argsort(points[:, 0], kind="stable")]  # a spreadsheet may have sorted them
    if style.window > 1:
        if with_dots:
            axes.plot(*points.T, ".", color=colour, ms=2, alpha=0.1, rasterized=True)
        average = np.median if style.median else np.mean
        groups = np.array_split(points, range(style.window, len(points), style.window))
        points = np.array([average(group, axis=0) for group in groups])
    marker = "." if len(points) == 1 else ""
    axes.plot(*points.T, color=colour, marker=marker, label=plain(f"{name}, in training"))


def draw_evaluations(axes: Any, path: Path, style: Style, name: str, colour: str) -> None:
    rows = read_columns(path, style.x, "eval_score", "eval_capped")
    x, score, capped = rows[np.argsort(rows[:, 0], kind="stable")].T
    axes.plot(x, score, "o--", color=colour, ms=4, label=plain(f"{name}, evaluated"))
    if capped.any():
        marked = x[capped > 0], score[capped > 0]
        axes.plot(*marked, "^", color=colour, ms=9, label="with capped games")


def new_axes(x: str, y: str, height: float = 4.5) -> Any:
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    axes = Figure(figsize=(8, height), dpi=150, layout="constrained").subplots()
    axes.set(xlabel=plain(x), ylabel=plain(y))
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if x == "step" else "{x:,.10g}")
    axes.yaxis.set_major_formatter("{x:,.10g}")
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def make_logarithmic(axes: Any) -> None:
    """The axis is linear near 0, which a score can be, but not where a small loss lies."""
    lowest = axes.dataLim.y0
    near_zero = 10 ** np.floor(np.log10(lowest)) if 0 < lowest < 1 else 1
    axes.set_yscale("symlog", linthresh=near_zero, linscale=0.3)
    axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))
    axes.yaxis.set_major_formatter("{x:,.10g}")


def save(axes: Any, out: Path) -> None:
    """Write the figure, with its legend underneath, where it hides nothing."""
    lines, labels = axes.get_legend_handles_labels()
    legend = dict(zip(labels, lines, strict=True))  # each label once
    if legend:
        width, height = axes.figure.get_size_inches()
        columns = min(max(100 // (max(map(len, legend)) + 6), 1), 4)
        axes.figure.set_size_inches(width, min(height + 0.2 * len(legend) / columns, 200))
        where = {"loc": "outside lower center", "ncols": columns}
        axes.figure.legend(legend.values(), legend, frameon=False, fontsize="small", **where)
    with atomic(out) as temporary:
        axes.figure.savefig(temporary)


def plain(text: str) -> str:
    """Matplotlib would read $ as the start of a formula, and hide a label that begins with _."""
    return text.replace("$", r"\$") if text[:1] != "_" else plain(" " + text)


@script
def main() -> None:
    options = flags.parse(Options(), __doc__)
    runs = [Path(run) for run in expand(options.runs)]
    runs = runs or sorted(path.parent for path in Path("log").rglob(PROGRESS))
    if not runs:
        raise UserError("there are no runs under ./log. Give a run's log folder or a CSV file.")
    if options.labels and len(options.labels) != len(runs):
        raise UserError(f"there are {len(runs)} runs, so --labels needs {len(runs)} names.")
    if options.out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--out should end in .png, .svg or .pdf, and {options.out} does not.")
    plot_runs(runs, options.out, options, options.labels)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
