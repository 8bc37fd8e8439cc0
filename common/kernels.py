"""Tools for numba kernels, which are functions that are compiled to machine code.

numba checks a cached kernel against its own file alone, so it would go on running old rules after
an edit to `game.py`. These decorators file the cache under a hash of the code and constants that
the kernel's file has imported. They hash what is in memory, as the files may have changed since.
"""

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit
from numba.extending import intrinsic, is_jitted

from common.backend import DEBUG

_THIS_FILE = Path(__file__).read_bytes()


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function on its first call, and keep the result on disk."""
    contents = _THIS_FILE + b"".join(_contents(function.__globals__, set()))
    function.__qualname__ += f"_{zlib.crc32(contents):08x}"  # numba names its cache files by this
    try:
        return njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # there is no folder that it may write its cache to
        return njit(nogil=True, **options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """The same, for a small function that is copied into the kernels that call it."""
    return kernel(function, forceinline=True)


def _contents(names: dict[str, Any], seen: set[str]) -> Iterator[bytes]:
    """A module's constants and kernels, and those of each module of kernels that it uses."""
    if names["__name__"] in seen:
        return
    seen.add(names["__name__"])
    for name, value in list(names.items()):
        if isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, int | float | np.dtype) or _is_numbers(value):
            yield f"{name}={value}".encode()
        elif isinstance(value, ModuleType) and any(map(is_jitted, list(vars(value).values()))):
            yield from _contents(vars(value), seen)
        elif is_jitted(value):
            yield from _instructions(value.py_func.__code__)
            yield from _contents(value.py_func.__globals__, seen)


def _is_numbers(value: Any) -> bool:
    return isinstance(value, tuple) and all(isinstance(item, int | float | tuple) for item in value)


def _instructions(code: CodeType) -> Iterator[bytes]:
    yield code.co_code + repr(code.co_names).encode()
    for value in code.co_consts:
        yield from _instructions(value) if isinstance(value, CodeType) else [repr(value).encode()]


# Two operations on 64-bit integers, each of which is one instruction of the processor.


@intrinsic
def count_bits(_typing: Any, integer: Any) -> Any:
    """How many bits are set."""
    return integer(integer), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_typing: Any, integer: Any) -> Any:
    """The number of the lowest bit that is set."""
    false = ir.IntType(1)(0)
    return integer(integer), lambda _context, builder, _, args: builder.cttz(args[0], false)


if DEBUG:  # the same in plain Python

    def count_bits(integer: int) -> np.int64:
        return np.int64((int(integer) % 2**64).bit_count())

    def lowest_bit(integer: int) -> np.int64:
        return np.int64((int(integer) & -int(integer)).bit_length() - 1)
