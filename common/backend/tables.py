"""Reading numbers from a CSV file that a spreadsheet may have saved, and writing result tables."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError
from common.backend.files import atomic

WHOLE = ("step", "episode")  # columns that count, so that 20.096 in one cannot be a fraction
TITLE_LINES = 50  # how far down the header may be

# A number with a decimal point, and one with a decimal comma. Its thousands may be set apart.
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)([{mark}]\d*)?(e[-+]?\d+)?", re.I
    )
    for mark, other in (".,", ",.")
}


class Sheet:
    """A CSV file, from the first line that names the `wanted` columns."""

    def __init__(self, path: Path, *wanted: str) -> None:
        self.path = path
        self._marks: dict[int, str | None] = {}
        lines = list(itertools.islice(self._lines(), TITLE_LINES))
        headers = (n for n, line in enumerate(lines) if set(wanted) <= set(_split(line)[1]))
        self._skip = next(headers, -1)
        if self._skip < 0:
            rows = [_split(line)[1] for line in lines if not line.startswith("#")]
            found = [name for name in max(rows, key=_words, default=[]) if name]
            missing = " or ".join(f"'{name}'" for name in wanted if name not in found)
            rest = f"Its columns are: {', '.join(found)[:400]}." if found else "It is empty."
            raise UserError(f"{path} has no column {missing}. {rest}")
        self._delimiter, self.columns = _split(lines[self._skip])
        if twice := [name for name in wanted if self.columns.count(name) > 1]:
            raise UserError(f"{path} has two columns '{twice[0]}'. Rename one.")

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and the cells of each row that is not blank."""
        lines = itertools.islice(self._lines(), self._skip + 1, None)
        table = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        for cells in table:
            if "".join(cells).strip():
                yield self._skip + 1 + table.line_num, [cell.strip() for cell in cells]

    def number(self, cell: str, column: int) -> float:
        """A cell's value. One such as 1.234 is read as the numbers around it are written."""
        if cell.isdecimal():
            return float(cell)
        readings = _readings(cell)
        if not readings:
            raise ValueError(f"'{cell}' is not a plain number: format the column as General")
        if len(set(readings.values())) == 1:
            return readings.popitem()[1]
        if column not in self._marks:
            self._marks[column] = self._mark([column]) or self._mark(range(len(self.columns)))
        mark = self._marks[column] or ("." if self._delimiter == "," and "." in cell else None)
        if not mark:
            raise ValueError(f"'{cell}' could be a decimal or thousands: format it as General")
        return readings[mark]

    def _mark(self, columns: Sequence[int]) -> str | None:
        """The decimal mark, from the first cell of these columns that can be read only one way."""
        for _, cells in self.rows():
            for column in (column for column in columns if column < len(cells)):
                whole = self.columns[column] in WHOLE
                readings = _readings(cells[column]).items()
                marks = [mark for mark, value in readings if not whole or value.is_integer()]
                if len(marks) == 1:
                    return marks[0]
        return None

    def _lines(self) -> Iterator[str]:
        try:
            with self.path.open(encoding="utf-8-sig", newline="") as file:
                yield from file
        except OSError as error:
            raise UserError(f"cannot read {self.path}: {error.strerror}.") from error
        except UnicodeError as error:
            raise UserError(f"{self.path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error


def _split(line: str) -> tuple[str, list[str]]:
    """A line's delimiter, and its cells as names of columns."""
    line = line[:10_000].strip("\r\n")
    try:
        delimiter = csv.Sniffer().sniff(line, ",;\t|").delimiter
    except csv.Error:  # it has one cell
        delimiter = ","
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return delimiter, [cell.lstrip("#").strip().lower() for cell in cells]


def _words(cells: list[str]) -> int:
    return sum(bool(cell) and not _readings(cell) for cell in cells)


def _readings(cell: str) -> dict[str, float]:
    """What a cell is worth, under each decimal mark with which it is a number."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    return {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", cell).replace(mark, "."))
        for mark, pattern in _NUMBERS.items()
        if pattern.fullmatch(cell) and re.match(r"[-+]?[.,]?\d", cell)
    }


def read_columns(path: Path, *names: str) -> np.ndarray:
    """Some columns of a CSV file, as [row, column]. A row that lacks one of them is left out."""
    names = tuple(name.strip().lower() for name in names)
    sheet = Sheet(path, *names)
    columns, width = [sheet.columns.index(name) for name in names], len(sheet.columns)

    def numbers() -> Iterator[float]:
        for line, cells in sheet.rows():
            try:
                if len(cells) <= max(columns) or any(cells[width:]):
                    raise ValueError(f"it has {len(cells)} cells, and the header has {width}")
                if all(cells[column].lower() not in ("", "nan") for column in columns):
                    yield from (sheet.number(cells[column], column) for column in columns)
            except ValueError as error:
                raise UserError(f"{path}, line {line}: {error}.") from None

    try:
        return np.fromiter(numbers(), float).reshape(-1, len(names))
    except csv.Error as error:
        raise UserError(f"{path} is not a CSV table: {error}. Look for a stray quote.") from None


def write_csv(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    """Text that a spreadsheet would take for a formula gets its mark for text, an apostrophe."""

    def cell(value: Any) -> Any:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    # Excel needs the byte-order mark in order to read accents, and other programs trip over it.
    encoding = "utf-8" if str(rows).isascii() else "utf-8-sig"
    with (
        atomic(path) as new,
        new.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows([list(rows[0]), *(map(cell, row.values()) for row in rows)])


def figure(number: float) -> str:
    """A score for people to read."""
    return f"{number:,.{2 if abs(number) < 10 else 1 if abs(number) < 1000 else 0}f}"


def markdown(rows: Sequence[dict[str, str]], escape: bool = True) -> str:
    """A table with even columns. Without `escape` it is for a terminal, not for a renderer."""

    def cell(text: str) -> str:
        text = "".join(letter if letter.isprintable() else " " for letter in text)
        return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text) if escape else text

    table = [list(rows[0]), *([cell(text) for text in row.values()] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in table)
