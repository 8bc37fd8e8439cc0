"""A plain function as a player: `function(observation, info)` gives an action, as in Gymnasium."""

import contextlib
import random
import reprlib
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError
from common.backend import own_random_numbers
from common.evaluation import Player


def read_function(entry: str) -> Callable[..., Any]:
    """Run the file of FILE.py:FUNCTION, as an import would, and take the function from it."""
    file, _, name = entry.rpartition(":")
    if not (file and name.isidentifier()):
        raise UserError(f"'{entry}' names no function. Write it as FILE.py:FUNCTION.")
    path = Path(file).expanduser()
    if not path.is_file():
        raise UserError(f"there is no file {path}. Check the path.")
    sys.path.insert(0, folder := str(path.resolve().parent))  # for the files beside it
    try:
        names = runpy.run_path(str(path), run_name=path.stem + "_policy")
    except (Exception, SystemExit) as error:
        raise _failure(f"{path} failed as it was read", error) from error
    finally:
        sys.path.remove(folder)
    if not callable(names.get(name)):
        raise UserError(f"{path} has no function {name}. Define {name}(observation, info) in it.")
    return names[name]


def _failure(what: str, error: BaseException) -> UserError:
    """Say what the user's code raised, and on which of its lines."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename != "<frozen runpy>"][:1]
    where = "".join(f" (line {frame.lineno} of {Path(frame.filename).name})" for frame in own)
    return UserError(f"{what}{where}: {type(error).__name__}: {error}")


class FunctionPlayer(Player):
    """Each game seeds `random` and `np.random`, so a function that uses them can be replayed."""

    ONE_BY_ONE = True  # the function may remember what it saw

    def __init__(self, config: Any, function: Callable[..., Any]) -> None:
        self._function, self._env = function, config.make_env()
        self._actions = range(self._env.action_space.n)
        self._streams = random.getstate(), np.random.get_state()
        super().__init__(config, self._values, self._env.play)

    def play(self, games: np.ndarray, steps: int) -> None:
        actions, over = np.zeros(1, np.int64), games["over"]
        with self._its_random_numbers():
            for _ in range(min(steps, 1000)):
                actions[0] = self._ask(games)
                self.step(games, actions)
                if over[0]:
                    return

    def _values(self, games: np.ndarray) -> np.ndarray:
        """1 for the action that the function takes, and 0 for the others."""
        with self._its_random_numbers():
            chosen = [self._ask(games[i : i + 1]) for i in range(len(games))]
        return np.eye(len(self._actions))[chosen]

    @contextlib.contextmanager
    def _its_random_numbers(self) -> Iterator[None]:
        with own_random_numbers():
            random.setstate(self._streams[0])
            np.random.set_state(self._streams[1])
            yield
            self._streams = random.getstate(), np.random.get_state()

    def _ask(self, game: np.ndarray) -> int:
        """The function's action for an array of one game."""
        name, step = self.config.agent, game["steps"].item()
        if step == 0:
            random.seed(game["random"].item() >> 32)
            np.random.seed(game["random"].item() >> 32)
        seen, info = self._env.observe(game)
        observation = {k: v[0] for k, v in seen.items()} if isinstance(seen, dict) else seen[0]
        info = {key: batch[0] if batch.ndim > 1 else batch.item() for key, batch in info.items()}
        try:
            answer = self._function(observation, info)
        except (Exception, SystemExit) as error:
            raise _failure(f"{name} failed at step {step:,}", error) from error
        if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
            answer = answer[0]  # as Stable-Baselines3's `predict` gives it
        with contextlib.suppress(ValueError, TypeError, RuntimeError):
            return self._actions.index(np.asarray(answer).item())
        raise UserError(
            f"{name} returned {reprlib.repr(answer)} at step {step:,}. "
            f"Return one action: a whole number from 0 to {self._actions[-1]}."
        )


make_player = FunctionPlayer
