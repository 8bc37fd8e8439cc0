"""Replay memory.

Steps that follow each other are nearly alike, and a network that learned from them in order would
forget all else. So they are stored, and learned from in random batches.
"""

import math

import numpy as np

from common import UserError

MAX_BYTES = 4 * 10**9


class ReplayMemory:
    """The latest `capacity` rows of some arrays that belong together, to be sampled at random."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._arrays: list[np.ndarray] = []
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, *batch: np.ndarray) -> None:
        """Add the rows of a batch, over the oldest ones if the memory is full."""
        if not self._arrays:
            self.reserve(*batch)
        rows = np.arange(self._added, self._added + len(batch[0])) % self._capacity
        for stored, new in zip(self._arrays, batch, strict=True):
            stored[rows] = new
        self._added += len(rows)

    def sample(self, count: int | tuple[int, int], rng: np.random.Generator) -> list[np.ndarray]:
        """`count` random rows of each array, or for (batches, rows) that many batches of them."""
        rows = rng.integers(len(self), size=count)
        return [stored.take(rows, axis=0) for stored in self._arrays]

    def reserve(self, *batch: np.ndarray) -> None:
        """Make room for rows like these. The first `add` does, if nothing has yet."""
        row_bytes = sum(array.itemsize * math.prod(array.shape[1:]) for array in batch)
        if self._capacity * row_bytes > MAX_BYTES:
            raise UserError(
                f"the replay memory would pass its limit of {MAX_BYTES // 10**9} GB. "
                f"Use a --memory of at most {MAX_BYTES // row_bytes:,}."
            )
        self._arrays = [np.zeros((self._capacity, *a.shape[1:]), a.dtype) for a in batch]

    @property
    def nbytes(self) -> int:
        return sum(stored.nbytes for stored in self._arrays)

    def get_state(self) -> list[np.ndarray]:
        return [np.array(self._added), *(stored[: len(self)] for stored in self._arrays)]

    def set_state(self, state: list[np.ndarray]) -> None:
        self._added = 0
        if len(state) > 1:
            self.add(*state[1:])
        self._added = int(state[0])
