"""Filling in a dataclass of settings, from keywords or from the command line.

Each field is a flag, its docstring is the help, and its type from `config/ranges.py` is the range.
A script turns its command line into keywords, so that both meet the same checks.
"""

import dataclasses
import difflib
import functools
import typing
from typing import Annotated, Any, TypeVar

import numpy as np

from common import UserError
from common.config.ranges import *  # noqa: F403  so that a field reads `games: flags.Count`
from common.config.ranges import Reader, read_choice

T = TypeVar("T")


def spelled(name: str) -> str:
    """A field's flag."""
    return "--" + name.replace("_", "-")


def override(defaults: T, /, **keywords: Any) -> T:
    """A copy of a dataclass with other values, each read and checked. None leaves one as it is."""
    hints = _hints(type(defaults))  # type: ignore[arg-type]
    values = {}
    for name, value in keywords.items():
        if name not in hints:
            close = difflib.get_close_matches(name, hints, 1)
            remedy = f"Did you mean {spelled(close[0])}?" if close else "--help lists them."
            raise UserError(f"there is no flag {spelled(name)} here. {remedy}")
        try:
            if value is not None:
                values[name] = _read(hints[name], value)
        except ValueError as error:
            raise UserError(f"{spelled(name)}: {error}") from None
    return dataclasses.replace(defaults, **values)  # type: ignore[type-var]


def parse(defaults: T, description: str | None, argv: list[str] | None = None) -> T:
    """A copy of a dataclass, with the command line's flags in place of its values."""
    return override(defaults, **keywords(defaults, description, argv))


def keywords(defaults: Any, description: str | None, argv: list[str] | None = None) -> Any:
    """The flags that were typed, by their fields' names, for `override` to read."""
    return split(defaults, description, argv, others=False)[0]


def split(
    defaults: Any, description: str | None, argv: list[str] | None = None, others: bool = True
) -> tuple[dict[str, Any], list[str]]:
    """The same, and the words of the command line that belong to no field."""
    import tyro

    hints = _hints(type(defaults))  # type: ignore[arg-type]
    values = {name: getattr(defaults, name) for name in hints}
    as_text = dataclasses.make_dataclass(
        "Flags",
        [(name, _as_text(hint), dataclasses.field(default=None)) for name, hint in hints.items()],
        bases=(type(defaults),),  # where the help is found
        namespace={"__post_init__": lambda _: None},
        frozen=True,
    )
    # An example command is indented, or the help would run them all into one line.
    description = (description or "").replace("\npython ", "\n  python ")
    parse = functools.partial(
        tyro.cli, as_text, default=as_text(**values), description=description, args=argv
    )
    typed, rest = parse(return_unknown_args=True) if others else (parse(), [])
    given = {name: getattr(typed, name) for name in hints}
    return {
        name: value.text if isinstance(value, _Typed) else value
        for name, value in given.items()
        if value != values[name]
    }, rest


@dataclasses.dataclass
class _Typed:
    """A flag's words. It equals no default, so that a flag which repeats one still counts."""

    text: str


@functools.cache
def _hints(settings: type) -> dict[str, Any]:
    hints = typing.get_type_hints(settings, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(settings)}


def _reader(hint: Any) -> Reader | None:
    return next((m for m in getattr(hint, "__metadata__", ()) if isinstance(m, Reader)), None)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _word(value: Any) -> str:
    """A value as it would be typed. A pair is a size, such as 12x12."""
    return "x".join(map(str, value)) if _is_list(value) else str(value).strip()


def _read(hint: Any, value: Any) -> Any:
    if hint in (bool, bool | None):
        return read_choice(str(value), ("true", "false", "1", "0")) in ("true", "1")
    if reader := _reader(hint):
        words = value if reader.many and _is_list(value) else [value]
        return reader.read(" ".join(map(_word, words)))
    return hint(value) if isinstance(value, str) and hint in (int, float) else value


def _as_text(hint: Any) -> Any:
    """The type under which tyro passes on a flag's words unread."""
    from tyro.conf import DisallowNone
    from tyro.constructors import PrimitiveConstructorSpec

    if hint == bool | None:  # --flag or --no-flag, and None if neither is typed
        return DisallowNone[hint]  # type: ignore[misc]
    reader = _reader(hint)
    if reader is None:
        return hint
    spec: Any = PrimitiveConstructorSpec(
        nargs="*" if reader.many else 1,
        metavar=reader.metavar,
        instance_from_str=lambda words: _Typed(" ".join(words)),
        is_instance=lambda _: True,
        str_from_instance=lambda value: [*map(str, value)] if reader.many else [str(value)],
    )
    return Annotated[hint, spec]
