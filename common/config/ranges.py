"""Types for settings. Each reads a value as people type it, and checks its range."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any


@dataclass(frozen=True)
class Reader:
    """Annotates a setting. `read` takes its text, and raises ValueError if that is bad."""

    metavar: str
    read: Callable[[str], Any]
    many: bool = False
    """Whether the setting is a list."""


def flag(metavar: str, read: Callable[[str], Any]) -> Reader:
    return Reader(metavar, read)


def read_number(text: str, low: float, high: float, whole: bool) -> Any:
    """Read 1000000, 1e6 or 1_000_000, and 1,000,000 where only a whole number can be meant."""
    grouped = whole and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", text)
    try:
        number = float(text.replace(",", "") if grouped else text)
    except ValueError:
        number = math.nan
    if whole and re.fullmatch(r"-?\d+\.\d{3}", text):
        raise ValueError(f"'{text}' could be a decimal or thousands: write it without the point")
    if not low <= number <= high or (whole and not number.is_integer()):
        kind = "a whole number" if whole else "a number, with a point for decimals,"
        raise ValueError(f"expected {kind} from {low:,} to {high:,}, not '{text}'")
    return int(number) if whole else number


def whole(low: int, high: int) -> Reader:
    return Reader("N", lambda text: read_number(text, low, high, whole=True))


def real(low: float, high: float) -> Reader:
    return Reader("X", lambda text: read_number(text, low, high, whole=False))


def read_choice(text: str, choices: Iterable[str]) -> str:
    """The choice that `text` names, in any case and with `_` or `-`."""
    if text in choices:
        return text
    for name in choices:
        if name.lower().replace("_", "-") == text.strip().lower().replace("_", "-"):
            return name
    raise ValueError(f"'{text}' is not one of {', '.join(choices)}")


def choice(*choices: str) -> Reader:
    return Reader("|".join(choices), lambda text: read_choice(text, choices))


def several(metavar: str, read: Callable[[str], Any], most: int) -> Reader:
    """A list, with spaces or commas between the items."""

    def read_all(text: str) -> tuple[Any, ...]:
        items = text.replace(",", " ").split()
        if not 1 <= len(items) <= most:
            raise ValueError(f"expected from 1 to {most} values, not {len(items)}")
        return tuple(map(read, items))

    return Reader(f"{metavar} [{metavar} ...]", read_all, many=True)


def read_path(text: str) -> Path:
    return Path(text).expanduser()


SEED = whole(0, 2**32 - 1)
Seed = Annotated[int, SEED]
Steps = Annotated[int, whole(1, 10**14)]
Limit = Annotated[int, whole(0, 10**14)]  # 0 is no limit
Episodes = Annotated[int, whole(1, 1_000_000)]
Count = Annotated[int, whole(1, 4096)]
Updates = Annotated[int, whole(1, 64)]
BatchSize = Annotated[int, whole(1, 16_384)]
Capacity = Annotated[int, whole(1, 2_000_000)]
Widths = Annotated[tuple[int, ...], several("N", whole(1, 2048).read, 8)]
Fraction = Annotated[float, real(0, 1)]
Positive = Annotated[float, real(1e-9, 10**6)]
Reward = Annotated[float, real(-(10**6), 10**6)]
Folder = Annotated[Path, flag("DIR", read_path)]
File = Annotated[Path | None, flag("FILE", read_path)]
Name = Annotated[str | None, flag("NAME", str)]
