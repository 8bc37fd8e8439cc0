"""Replay memory."""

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
            row_bytes = sum(array.itemsize * math.prod(array.shape[1:]) for array in batch)
            if self._capacity * row_bytes > MAX_BYTES:
                raise UserError(
                    f"the replay memory would pass its limit of {MAX_BYTES // 10**9} GB. "
                    f"Use a --memory of at most {MAX_BYTES // row_bytes:,}."
                )
            self._arrays = [np.zeros((self._capacity, *a.shape[1:]), a.dtype) for a in batch]
        rows = np.arange(self._added, self._added + len(batch[0])) % self._capacity
        for stored, new in zip(self._arrays, batch, strict=True):
            stored[rows] = new
        self._added += len(rows)

    def sample(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        rows = rng.integers(len(self), size=count)
        return [stored.take(rows, axis=0) for stored in self._arrays]

    def get_state(self) -> list[np.ndarray]:
        return [np.array(self._added), *(stored[: len(self)] for stored in self._arrays)]

    def set_state(self, state: list[np.ndarray]) -> None:
        self._arrays, self._added = [], 0
        if len(state) > 1:
            self.add(*state[1:])
        self._added = int(state[0])
