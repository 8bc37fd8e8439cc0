"""Types for command-line flags: each reads a value as people type it, and checks its range."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import tyro
from tyro.constructors import PrimitiveConstructorSpec

T = TypeVar("T")


def flag(metavar: str, read: Callable[[str], Any], show: Callable[[Any], str] = str) -> Any:
    """A flag that takes one word. `read` raises ValueError, with the reason, for a bad one."""
    return PrimitiveConstructorSpec(
        nargs=1,
        metavar=metavar,
        instance_from_str=lambda words: read(words[0].strip()),
        is_instance=lambda _: True,
        str_from_instance=lambda value: [show(value)],
    )


def read_number(text: str, low: float, high: float, whole: bool) -> Any:
    """Read 1000000, 1e6 or 1_000_000, and 1,000,000 where only a whole number can be meant."""
    grouped = whole and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text)
    try:
        number = float(text.replace(",", "") if grouped else text)
    except ValueError:
        number = math.nan
    if whole and re.fullmatch(r"\d+\.\d{3}", text):
        raise ValueError(f"'{text}' could be a decimal or thousands: write it without the point")
    if not low <= number <= high or (whole and not number.is_integer()):
        kind = "a whole number" if whole else "a number, with a point for decimals,"
        raise ValueError(f"expected {kind} from {low:,} to {high:,}, not '{text}'")
    return int(number) if whole else number


def whole(low: int, high: int) -> Any:
    return flag("N", lambda text: read_number(text, low, high, whole=True))


def real(low: float, high: float) -> Any:
    return flag("X", lambda text: read_number(text, low, high, whole=False))


def read_choice(text: str, choices: Any) -> str:
    name = text.strip().lower().replace("_", "-")
    if name not in choices:
        raise ValueError(f"'{text}' is not one of {', '.join(choices)}")
    return name


def choice(*choices: str) -> Any:
    return flag("|".join(choices), lambda text: read_choice(text, choices))


def several(metavar: str, read: Callable[[str], Any], most: int) -> Any:
    """A flag that takes a list, with spaces or commas between the items."""

    def read_all(words: list[str]) -> tuple[Any, ...]:
        items = " ".join(words).replace(",", " ").split()
        if not 1 <= len(items) <= most:
            raise ValueError(f"expected from 1 to {most} values, not {len(items)}")
        return tuple(map(read, items))

    return PrimitiveConstructorSpec(
        nargs="*",
        metavar=f"{metavar} [{metavar} ...]",
        instance_from_str=read_all,
        is_instance=lambda _: True,
        str_from_instance=lambda values: [str(value) for value in values],
    )


def read_path(text: str) -> Path:
    return Path(text).expanduser()


SEED = whole(0, 2**32 - 1)
Seed = Annotated[int, SEED]
Steps = Annotated[int, whole(1, 10**14)]
Limit = Annotated[int, whole(0, 10**14)]  # 0 is no limit
Episodes = Annotated[int, whole(1, 1_000_000)]
Count = Annotated[int, whole(1, 4096)]
BatchSize = Annotated[int, whole(1, 16_384)]
Capacity = Annotated[int, whole(1, 2_000_000)]
Widths = Annotated[tuple[int, ...], several("N", lambda text: read_number(text, 1, 2048, True), 8)]
Fraction = Annotated[float, real(0, 1)]
Positive = Annotated[float, real(1e-9, 10**6)]
Reward = Annotated[float, real(-(10**6), 10**6)]
Folder = Annotated[Path, flag("DIR", read_path)]
File = Annotated[Path | None, flag("FILE", read_path)]
Name = Annotated[str | None, flag("NAME", str)]


def parse(defaults: T, description: str | None, argv: list[str] | None = None) -> T:
    """A copy of a dataclass, with the command line's flags in place of its values."""
    return tyro.cli(type(defaults), default=defaults, description=laid_out(description), args=argv)


def laid_out(docstring: str | None) -> str:
    """Indent a script's example commands, or the help would run them into one line."""
    return (docstring or "").replace("\npython ", "\n  python ")
