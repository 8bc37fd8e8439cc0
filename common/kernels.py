"""Tools for numba kernels that call kernels in other files.

numba checks a cached kernel against its own file alone, so it would go on running old rules after
an edit to `game.py`. These decorators file the cache under a hash of all the game's kernel files.
"""

import functools
import hashlib
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import intrinsic


@functools.cache
def _fingerprint(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.rglob("*.py")))
    with_kernels = [
        text for text in sources if re.search(rb"^@(kernel|inlined|njit|intrinsic)", text, re.M)
    ]
    return hashlib.sha256(b"".join(with_kernels)).hexdigest()[:8]


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    folder = Path(inspect.getfile(function)).parent
    game_folder = folder.parent if folder.name == "agents" else folder
    function.__qualname__ += "_" + _fingerprint(game_folder)  # numba names its cache files by this
    try:
        return njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # there is no folder that it may write its cache to
        return njit(nogil=True, **options)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on its first call, and keep the result on disk."""
    return _compile(function)


def inlined(function: Callable[..., Any]) -> Any:
    """The same, for a small function that is copied into the kernels that call it."""
    return _compile(function, forceinline=True)


@intrinsic
def count_bits(_typing: Any, integer: Any) -> Any:
    """The number of set bits, as one processor instruction."""
    return integer(integer), lambda _context, builder, _signature, args: builder.ctpop(args[0])
