"""Plot the learning curves of one or several runs, from their CSV files.

python -m common.plot log/tetris/*
python -m common.plot log/tetris/dqn-*/progress.csv --x seconds --y lines --out lines.png
"""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import tyro

from common import UserError, flags
from common.backend.files import atomic
from common.backend.script import script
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


def read_columns(path: Path, x: str, y: str) -> np.ndarray:
    """Two columns of a log, as rows of (x, y). The file may have been through a spreadsheet."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(
            f"cannot read {path}: {error.strerror}. Give a run's log folder."
        ) from error
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it again as 'CSV UTF-8'.") from error
    wanted = [x.strip().lower(), y.strip().lower()]
    for delimiter in ",;\t|":
        table = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        names = ([cell.strip().lower() for cell in row] for row in table)
        if header := next((row for row in names if set(wanted) <= set(row)), None):
            break
    else:
        first = text.strip().partition("\n")[0][:120]
        raise UserError(f"{path} has no columns '{x}' and '{y}'. Its first line is: {first!r}")
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise UserError(f"{path} has two columns '{twice[0]}'. Rename one.")
    columns = [header.index(name) for name in wanted]
    points = []
    for row in table:
        if not "".join(row).strip():
            continue
        try:
            if len(row) <= max(columns) or "".join(row[len(header) :]).strip():
                raise ValueError(f"it has {len(row)} cells, and the header has {len(header)}")
            cells = [row[column].strip() for column in columns]
            if all(cells):  # a loss is empty until learning starts
                points.append([_number(cell) for cell in cells])
        except ValueError as error:
            raise UserError(f"{path}, line {table.line_num}: {error}.") from None
    return np.array(points).reshape(-1, 2)


def _number(cell: str) -> float:
    if "," in cell:
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell):
            raise ValueError(f"'{cell}' could be a decimal or thousands: save it with no comma")
        grouped = re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d*)?", cell) and not cell.startswith("0")
        return _number(cell.replace(",", "" if grouped else "."))
    try:
        return float(cell)
    except ValueError:
        raise ValueError(f"'{cell}' is not a plain number: format the column as General") from None


def plot_runs(runs: Sequence[Path], out: Path, style: Style, labels: Sequence[str] = ()) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    for number, run in enumerate(runs):
        path = run / PROGRESS if run.is_dir() else run
        name = path.resolve().parent.name if path.name == PROGRESS else path.stem
        name, colour = labels[number] if labels else name, f"C{number}"
        evaluations = path.with_name(EVALUATIONS)
        evaluated = path.name == PROGRESS and style.y == "score" and evaluations.exists()
        if path.exists() or not evaluated:  # in a short run, no training game may have ended
            points = read_columns(path, style.x, style.y)
            if not len(points):
                raise UserError(f"{path} has no values of '{style.y}' yet. Train for longer.")
            if style.window > 1:
                if len(runs) == 1:
                    axes.plot(*points.T, ".", color=colour, ms=2, alpha=0.1, rasterized=True)
                average = np.median if style.median else np.mean
                groups = np.array_split(points, range(style.window, len(points), style.window))
                points = np.array([average(group, axis=0) for group in groups])
            marker = "." if len(points) == 1 else ""
            axes.plot(*points.T, color=colour, marker=marker, label=f"{name}, in training")
        if evaluated:
            points = read_columns(evaluations, style.x, "eval_score")
            axes.plot(*points.T, "o--", color=colour, markersize=4, label=f"{name}, evaluated")
            capped = points[read_columns(evaluations, style.x, "eval_capped")[:, 1] > 0]
            if len(capped):
                axes.plot(*capped.T, "^", color=colour, markersize=9, label="with capped games")
    if style.log:
        axes.set_yscale("symlog", linthresh=1, linscale=0.3)  # a score can be 0
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))
    axes.set(xlabel=style.x, ylabel=style.y)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize="small")
    with atomic(out) as temporary:
        figure.savefig(temporary)


@script
def main() -> None:
    options = flags.parse(Options(), __doc__)
    runs = options.runs or sorted(path.parent for path in Path("log").rglob(PROGRESS))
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
