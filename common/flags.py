"""Filling in a dataclass of settings, from keywords or from the command line.

Each field is a flag, its docstring is the help, and its type from `config.py` is the range.
"""

import argparse
import contextlib
import dataclasses
import difflib
import functools
import inspect
import re
import sys
import typing
from typing import Any

import numpy as np

from common import UserError
from common.backend import DEBUG
from common.config import *  # noqa: F403  so that a field reads `games: flags.Count`
from common.config import LIST, Reader, read_choice

SWITCH = Reader("", lambda text: read_choice(text, ("true", "false", "1", "0")) in ("true", "1"))


def spelled(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_words(keywords: dict[str, Any]) -> list[str]:
    """Keywords as they would be typed on a command line."""
    words = []
    for name, value in keywords.items():
        if isinstance(value, bool):
            words.append(spelled(name if value else f"no_{name}"))
        else:
            words += [spelled(name), str(value)]
    return words


def override[T](defaults: T, /, **keywords: Any) -> T:
    """A copy of a dataclass with other values, each read and checked. None leaves one as it is."""
    readers, values = _readers(type(defaults)), {}  # type: ignore[arg-type]
    for name, value in keywords.items():
        if name not in readers:
            close = difflib.get_close_matches(name, readers, 1)
            remedy = f"Did you mean {spelled(close[0])}?" if close else "--help lists them."
            raise UserError(f"there is no flag {spelled(name)} here. {remedy}")
        try:
            if value is not None:
                values[name] = _read(readers[name], value)
        except ValueError as error:
            raise UserError(f"{spelled(name)}: {error}") from None
    if values.get("debug") and not DEBUG:
        raise UserError("to debug from Python, set NUMBA_DISABLE_JIT=1 before Python starts.")
    return dataclasses.replace(defaults, **values)  # type: ignore[type-var]


def parse[T](defaults: T, description: str | None) -> T:
    """A copy of a dataclass, with the command line's flags in place of its values."""
    return override(defaults, **keywords(defaults, description))


def keywords(defaults: Any, description: str | None, argv: list[str] | None = None) -> Any:
    """The flags that were typed, by their fields' names, for `override` to read."""
    typed, others = split(defaults, description, argv)
    if others:
        raise UserError(f"'{others[0]}' belongs to no flag. --help lists them.")
    return typed


def split(
    defaults: Any, description: str | None, argv: list[str] | None = None, strict: bool = True
) -> tuple[dict[str, Any], list[str]]:
    """The same, and the other words. With `strict`, an unknown flag among them is refused."""
    words = [_for_argparse(word) for word in (sys.argv[1:] if argv is None else argv)]
    helps = _docstrings(type(defaults)) if {"-h", "--help"} & set(words) else {}
    parser = argparse.ArgumentParser(
        usage="%(prog)s [flags]",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        add_help=description is not None,
    )
    for name, reader in _readers(type(defaults)).items():  # type: ignore[arg-type]
        default = getattr(defaults, name)
        text = helps.get(name, "") + ("" if default in (None, ()) else f" (default: {default})")
        options: Any = {"metavar": reader.metavar, **reader.options}
        options = {"action": argparse.BooleanOptionalAction} if reader is SWITCH else options
        parser.add_argument(spelled(name), help=text.replace("%", "%%"), **options)
    typed, others = parser.parse_known_args(words)
    for word in others if strict else ():
        if word.startswith("-"):
            override(defaults, **{word.lstrip("-").partition("=")[0].replace("-", "_"): None})
    return vars(typed), others


def _for_argparse(word: str) -> str:
    """argparse would take -1e-3 for a flag, and would not take --max_steps for --max-steps."""
    if re.match(r"-[\d.]", word):
        return " " + word
    return re.sub(r"^--[\w-]+", lambda name: name[0].replace("_", "-"), word)


@functools.cache
def _readers(settings: type) -> dict[str, Reader]:
    hints, readers = typing.get_type_hints(settings, include_extras=True), {}
    for field in dataclasses.fields(settings):
        hint = hints[field.name]
        if hasattr(hint, "__metadata__"):
            readers[field.name] = hint.__metadata__[0]
        elif hint in (bool, bool | None):
            readers[field.name] = SWITCH
        else:
            readers[field.name] = Reader("VALUE", hint if hint in (int, float) else str)
    return readers


def _docstrings(settings: type) -> dict[str, str]:
    """The text under each field of a dataclass, which Python keeps only in the source."""
    source = ""
    for each in reversed(settings.__mro__):
        with contextlib.suppress(OSError, TypeError):  # a class that has no source
            source += inspect.getsource(each)
    return dict(re.findall(r'^    (\w+): .+\n    """([^"]*(?:"[^"]+)*)"""', source, re.MULTILINE))


def _read(reader: Reader, value: Any) -> Any:
    """Values from Python go through the same checks as text. A pair is a size, such as 12x12."""

    def is_list(value: Any) -> bool:
        return isinstance(value, list | tuple | np.ndarray)

    def as_text(value: Any) -> str:
        return "x".join(map(str, value)) if is_list(value) else str(value).strip()

    if LIST.items() <= reader.options.items():
        return reader.read([as_text(item) for item in (value if is_list(value) else [value])])
    return reader.read(as_text(value))
