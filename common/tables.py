"""Reading numbers from a CSV file that a spreadsheet may have saved, and writing result tables."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError, files

Row = dict[str, Any]
# A number with a decimal point, and one with a decimal comma. Its thousands may be set apart.
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def read_rows(path: Path, *wanted: str) -> Iterator[tuple[int, str, Row]]:
    """The line number, delimiter and cells of each row under the first line that names `wanted`."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            found: list[str] = []
            for above, line in enumerate(itertools.islice(file, 50), 1):  # noqa: B007
                delimiter = max(",;\t|", key=line.count)
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                names = [cell.lstrip("#").strip().lower() for cell in cells]
                if set(wanted) <= set(names):
                    break
                found = max(found, [name for name in names if name.isidentifier()], key=len)
            else:
                missing = " or ".join(f"'{name}'" for name in wanted if name not in found)
                rest = f"Its columns are: {', '.join(found)[:400]}." if found else "It is empty."
                raise UserError(f"{path} has no column {missing}. {rest}")
            if twice := [name for name in wanted if names.count(name) > 1]:
                raise UserError(f"{path} has two columns '{twice[0]}'. Rename one.")
            table = csv.DictReader(file, names, delimiter=delimiter, skipinitialspace=True)
            for row in table:
                yield above + table.line_num, delimiter, row
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}.") from error
    except (UnicodeError, csv.Error) as error:
        raise UserError(f"{path} is not a table in UTF-8. Save it as 'CSV UTF-8'.") from error


def read_number(cell: str, delimiter: str) -> float:
    """A cell's value. Between commas, a point is a decimal point. Elsewhere 1.234 is refused."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    if cell.isdecimal() or delimiter == "," and cell.replace(".", "", 1).isdecimal():
        return float(cell)
    readings = {
        float(re.sub(rf"[^-+\deE{mark}]", "", cell).replace(mark, "."))
        for mark, pattern in _NUMBERS.items()
        if pattern.fullmatch(cell) and re.match(r"[-+]?[.,]?\d", cell)
    }
    if len(readings) > 1 and delimiter == "," and "." in cell:
        return float(cell)
    if len(readings) != 1:
        problem = "could be a decimal or thousands" if readings else "is not a plain number"
        raise ValueError(f"'{cell}' {problem}: save the file with commas and decimal points")
    return readings.pop()


def read_columns(path: Path, *names: str) -> np.ndarray:
    """Some columns of a CSV file, as [row, column]. A row that lacks one of them is left out."""
    names = tuple(name.strip().lower() for name in names)

    def numbers() -> Iterator[float]:
        for line, delimiter, row in read_rows(path, *names):
            cells = [row[name] or "" for name in names]
            try:
                if any(row.get(None, ())):  # type: ignore[call-overload]
                    raise ValueError("it has more cells than the header")
                if all(cell.strip().lower() not in ("", "nan") for cell in cells):
                    yield from (read_number(cell, delimiter) for cell in cells)
            except ValueError as error:
                raise UserError(f"{path}, line {line}: {error}.") from None

    return np.fromiter(numbers(), float).reshape(-1, len(names))


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """Text that a spreadsheet would take for a formula gets its mark for text, an apostrophe."""

    def cell(value: Any) -> Any:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    csv.writer(text := io.StringIO()).writerows([rows[0], *(map(cell, r.values()) for r in rows)])
    # Excel needs the byte-order mark in order to read accents, and other programs trip over it.
    encoding = "utf-8" if text.getvalue().isascii() else "utf-8-sig"
    files.write(path, text.getvalue().encode(encoding, errors="replace"))


def markdown(rows: Sequence[Row], escape: bool = True) -> str:
    """A table for people. Without `escape` it is for a terminal, not for a renderer."""

    def cell(value: Any) -> str:
        if isinstance(value, tuple):  # an interval
            return " to ".join(filter(None, map(cell, value)))
        if isinstance(value, float):
            return f"{value:,.{2 if abs(value) < 10 else 1 if abs(value) < 1000 else 0}f}"
        if isinstance(value, list):
            return "; ".join(map(cell, value))
        text = "".join(c if c.isprintable() else " " for c in ("" if value is None else str(value)))
        return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text) if escape else text

    table = [list(rows[0]), *([cell(value) for value in row.values()] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    padded = [map(str.ljust, row, widths, strict=True) for row in table]
    return "".join(f"| {' | '.join(row)} |\n" for row in padded)
