"""Noticing that the code has changed since a model was trained.

A fingerprint sums up how the code behaves in some fixed positions: what the rules do there, what
the agent sees, and what it chooses given fixed outputs of its network. So a comment, a refactor or
new weights leave it as it is.
"""

import contextlib
import io
import zlib
from typing import Any

import numpy as np

from common.backend import DEBUG, environment

STEPS = 24  # that each position is played on, at random
SHOWN = 64  # positions that the agent is shown


class StandIn:
    """Takes a model's place. It notes its inputs, and gives outputs that do not depend on them."""

    def __init__(self, model: Any) -> None:
        self._model, self._rng = model, np.random.RandomState(0)
        self.inputs: list[np.ndarray] = []
        for name in ("name", "input_shape", "output_shape", "values"):
            setattr(self, name, getattr(model, name, None))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        self.inputs.append(inputs)
        shape = getattr(self._model, "output_shape", None) or self._model.values.shape
        return self._rng.random_sample((len(inputs), shape[-1])).astype(np.float32)


def fingerprint(file: Any, config: Any, model: Any) -> str:
    """Five numbers, for a model's name. Empty if the agent does more with a model than call it."""
    try:
        return "_".join(f"{number:.9g}".replace("+", "") for number in _probe(file, config, model))
    except AttributeError, TypeError:
        return ""


def changes(saved: str, file: Any, config: Any, model: Any) -> str:
    """What has changed since the fingerprint `saved` was taken, in words. Empty if nothing has."""
    now = saved and fingerprint(file, config, model)
    if not now or saved.count("_") != now.count("_"):
        return ""
    before, after = (np.array(text.split("_"), float) for text in (saved, now))
    # Inputs are compared with some room, as another machine may round or draw them differently.
    room = getattr(config, "INPUT_NOISE", 1e-5) * after[2]
    if before[0] != after[0]:
        return "the game's rules have"
    if np.abs(before[2:] - after[2:]).max() > room:
        return "what it sees has"
    return "how it chooses has" if before[1] != after[1] else ""


def _probe(file: Any, config: Any, model: Any) -> list[float]:
    """Checksums of the rules and the choices. Then the length of the inputs, and two weighted sums.

    RandomState gives the same numbers in every version of NumPy.
    """
    rng, stand_in = np.random.RandomState(0), StandIn(model)
    with contextlib.ExitStack() as stack:
        if DEBUG:  # these are not the games that the user wants to print or stop in
            stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
            stack.enter_context(environment(PYTHONBREAKPOINT="0"))
        games = config.sample_games(rng)
        player = file.make_player(config, stand_in)
        values = player.values(games[:SHOWN].copy())
        choices, history = values.argmax(1).tolist(), []
        for _ in range(STEPS):
            player.step(games, rng.randint(values.shape[1], size=len(games)).astype(np.int64))
            history.append([games["score"].tolist(), games["over"].tolist()])
    inputs = np.concatenate([np.ravel(batch) for batch in stand_in.inputs], dtype=float)
    sums = [(inputs * rng.uniform(-1, 1, len(inputs))).sum() for _ in range(2)]
    checksums = [zlib.crc32(str(each).encode()) % 10**6 for each in (history, choices)]
    return [*checksums, np.sqrt(np.square(inputs).sum()), *sums]
