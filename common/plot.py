"""Plot the learning curves of one or several runs, from their CSV files.

python -m common.plot log/tetris/*
python -m common.plot log/tetris/dqn-*/progress.csv --x seconds --y lines --out lines.png
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.script

    common.script.start()

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from common import UserError, files, flags
from common.config import Style
from common.log import EVALUATIONS, PROGRESS
from common.script import script
from common.tables import read_columns, read_rows


@dataclass(frozen=True)
class Options(Style):
    out: Annotated[Path, flags.flag("FILE", flags.read_path)] = Path("curves.png")
    """The picture to write: .png, .svg or .pdf."""
    labels: Annotated[tuple[str, ...], flags.flag("NAME", tuple, flags.LIST)] = ()
    """A name for each run in the legend. Default: its folder's name."""


def learning_curve(folder: Path, style: Style, height: float = 4.5) -> Any:
    """A run's scores. Beside them, the last column of its evaluations, which no cap flattens."""
    *_, (_, _, last_row) = read_rows(folder / EVALUATIONS, "step")
    measure = list(last_row)[-1]
    rows = read_columns(folder / EVALUATIONS, "step", measure, "eval_capped")
    scores, *others = new_figure(height, 2 if len(rows) else 1).axes
    draw_run(scores, folder, style, "", "C0", with_dots=True)
    label_axes(scores, style.x, style.y, style.log)
    for axes in others:
        draw_evaluations(axes, rows, "evaluated", "C0")
        label_axes(axes, "step", measure.replace("_", " "), style.log)
    steps = max(float(last_row["step"]), 1)
    ticks = 10.0 ** (round(np.log10(steps) - 0.5) - np.arange(3))
    for axes in [scores] * (style.x == "step") + others:  # most is learned early: spread that out
        axes.set_xscale("symlog", linthresh=ticks[-1], linscale=0.3)
        axes.set(xticks=[0, *ticks], xlim=(0, 1.2 * steps))
        axes.xaxis.set_major_formatter(_short_numbers())
    return scores.figure


def draw_run(axes: Any, run: Path, style: Style, name: str, colour: str, with_dots: bool) -> None:
    """A line for its training games, and dots for its evaluations."""
    path = run / PROGRESS if run.is_dir() else run
    evaluations = path.with_name(EVALUATIONS)
    is_evaluated = path.name == PROGRESS and evaluations.exists()
    if path.exists() or not is_evaluated:  # in a short run, no training game may have ended
        points = read_columns(path, style.x, style.y)
        if not len(points):
            raise UserError(f"{path} has no values of '{style.y}' yet. Train for longer.")
        draw_training(axes, points, style, plain(f"{name}in training"), colour, with_dots)
    if is_evaluated and style.y == "score":
        rows = read_columns(evaluations, style.x, "eval_score", "eval_capped")
        draw_evaluations(axes, rows, plain(f"{name}evaluated"), colour)


def draw_training(
    axes: Any, points: np.ndarray, style: Style, label: str, colour: str, with_dots: bool
) -> None:
    points = points[np.argsort(points[:, 0], kind="stable")]  # a spreadsheet may have sorted them
    if style.window > 1:
        if with_dots:
            axes.plot(*points.T, ".", color=colour, ms=2, alpha=0.1, rasterized=True)
        average = np.median if style.median else np.mean
        groups = np.array_split(points, range(style.window, len(points), style.window))
        points = np.array([average(group, axis=0) for group in groups])
    axes.plot(*points.T, color=colour, marker="." if len(points) == 1 else "", label=label)


def draw_evaluations(axes: Any, rows: np.ndarray, label: str, colour: str) -> None:
    x, y, capped = rows[np.argsort(rows[:, 0], kind="stable")].T
    axes.plot(x, y, "o--", color=colour, ms=4, label=label)
    if capped.any():
        axes.plot(x[capped > 0], y[capped > 0], "^", color=colour, ms=9, label="with capped games")


def new_figure(height: float = 4.5, panels: int = 1) -> Any:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5 + 3 * panels, height), dpi=150, layout="constrained")
    figure.subplots(1, panels)
    return figure


def label_axes(axes: Any, x: str, y: str, log: bool = False) -> None:
    """Call it after drawing."""
    if log:  # linear near 0, which a score can be, but not where a small loss lies
        lowest = axes.dataLim.y0
        near_zero = 10 ** np.floor(np.log10(lowest)) if 0 < lowest < 1 else 1
        axes.set_yscale("symlog", linthresh=near_zero, linscale=0.3)
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))
    axes.set(xlabel=plain(x), ylabel=plain(y))
    axes.xaxis.set_major_formatter(_short_numbers() if x == "step" else "{x:,.10g}")
    axes.yaxis.set_major_formatter("{x:,.10g}")
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def _short_numbers() -> Any:
    from matplotlib.ticker import EngFormatter

    return EngFormatter(sep="")


def save(figure: Any, out: Path) -> None:
    """Write the figure, with its legend underneath, where it hides nothing."""
    lines, labels = figure.axes[0].get_legend_handles_labels()
    if legend := dict(zip(labels, lines, strict=True)):  # each label once
        columns = min(max(100 // (max(map(len, legend)) + 6), 1), 4)
        figure.set_figheight(min(figure.get_figheight() + 0.2 * len(legend) / columns, 200))
        where = {"loc": "outside lower center", "ncols": columns}
        figure.legend(legend.values(), legend, frameon=False, fontsize="small", **where)
    with files.atomic(out) as temporary:
        figure.savefig(temporary)


def plain(text: str) -> str:
    """Matplotlib would read $ as the start of a formula, and hide a label that begins with _."""
    return text.replace("$", r"\$") if text[:1] != "_" else plain(" " + text)


@script
def main() -> None:
    typed, words = flags.split(Options(), f"{__doc__}\nWith no runs, it plots all under ./log.")
    options = flags.override(Options(), **typed)
    runs = [Path(run) for word in words for run in files.expand(word)]
    runs = runs or sorted(path.parent for path in Path("log").rglob(PROGRESS))
    if not runs:
        raise UserError("there are no runs under ./log. Give a run's log folder or a CSV file.")
    if options.labels and len(options.labels) != len(runs):
        raise UserError(f"there are {len(runs)} runs, so --labels needs {len(runs)} names.")
    if options.out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--out should end in .png, .svg or .pdf, and {options.out} does not.")

    [axes] = new_figure().axes
    for number, run in enumerate(runs):
        name = (run.resolve().parent if run.name == PROGRESS else run.resolve()).name
        name = options.labels[number] if options.labels else name.removesuffix(".csv")
        draw_run(axes, run, options, f"{name}, ", f"C{number}", with_dots=len(runs) == 1)
    label_axes(axes, options.x, options.y, options.log)
    save(axes.figure, options.out)
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
