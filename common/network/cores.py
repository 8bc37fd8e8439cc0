"""Using more than one core. Threads will do, as kernels and graphs let go of the interpreter."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np

from common.backend.machine import CORES

_pool = ThreadPoolExecutor(CORES + 4, thread_name_prefix="side-by-side")


def side_by_side(*functions: Callable[[], Any]) -> list[Any]:
    """Call the functions at the same time, and return their results when all are done.

    None may change what another reads. Then the results are those of calling them in turn.
    """
    others = [_pool.submit(function) for function in functions[:-1]]
    try:
        last = functions[-1]()
    finally:
        wait(others)
    return [*(other.result() for other in others), last]


def on_all_cores(function: Callable[[np.ndarray], np.ndarray], batch: np.ndarray) -> np.ndarray:
    """`function(batch)`, for a function that treats each row on its own."""
    parts = np.array_split(batch, min(CORES, 4, len(batch)))
    return np.concatenate(side_by_side(*(partial(function, part) for part in parts)))
