"""A plain function as a player: `function(observation, info)` gives an action, as in Gymnasium."""

import contextlib
import operator
import random
import re
import reprlib
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common import UserError
from common.evaluation.player import Player

Policy = Callable[[Any, dict[str, Any]], Any]


def is_function(model: Any) -> bool:
    """A Keras model can be called too, but does not say what it is to be shown."""
    return callable(model) and not hasattr(model, "get_weights")


def names_a_function(entry: str) -> bool:
    """Whether this is FILE.py:FUNCTION, or a FILE.py that was meant as one."""
    return bool(re.search(r"\.py(:[^\\/]*)?$", entry, re.IGNORECASE))


def read_function(entry: str) -> Policy:
    """Run the file of FILE.py:FUNCTION, as an import would, and take the function from it."""
    file, _, name = entry.rpartition(":")
    if not (file and name.isidentifier()):
        raise UserError(f"'{entry}' names no function. Write it as FILE.py:FUNCTION.")
    path = Path(file).expanduser()
    if not path.is_file():
        raise UserError(f"there is no file {path}. Check the path.")
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)  # for the files beside it
    try:
        names = runpy.run_path(str(path), run_name=path.stem + "_policy")
    except (Exception, SystemExit) as error:
        raise _failure(str(path), error, "as it was read") from error
    finally:
        sys.path.remove(folder)
    if not callable(names.get(name)):
        raise UserError(f"{path} has no function {name}. Define {name}(observation, info) in it.")
    return names[name]


def _failure(culprit: str, error: BaseException, when: str) -> UserError:
    """Say what the user's code raised, and on which of its lines."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename != "<frozen runpy>"][:1]
    where = "".join(f" (line {frame.lineno} of {Path(frame.filename).name})" for frame in own)
    return UserError(f"{culprit} failed {when}{where}: {type(error).__name__}: {error}")


class _Caller:
    """Asks a function for actions, one game at a time.

    `random` and `np.random` are seeded by each game while it is asked, and then put back. So a
    function that draws from them plays the same game in the evaluator and in the demo.
    """

    def __init__(self, name: str, function: Policy, env: Any) -> None:
        self._name, self._function, self._env = name, function, env
        self._actions = int(env.action_space.n)
        self._generators = random.getstate(), np.random.get_state()

    @contextlib.contextmanager
    def own_generators(self) -> Iterator[None]:
        self._swap_generators()
        try:
            yield
        finally:
            self._swap_generators()

    def _swap_generators(self) -> None:
        python, numpy = self._generators
        self._generators = random.getstate(), np.random.get_state()
        random.setstate(python)
        np.random.set_state(numpy)

    def values(self, games: np.ndarray) -> np.ndarray:
        """1 for the action that the function takes, and 0 for the others."""
        with self.own_generators():
            chosen = [self.action(games[i : i + 1]) for i in range(len(games))]
        return np.eye(self._actions)[chosen]

    def action(self, game: np.ndarray) -> int:
        """The action for an array of one game."""
        step = game["steps"].item()
        if step == 0:
            seed = game["random"].item() >> 32
            random.seed(seed)
            np.random.seed(seed)
        seen, info = self._env.observe(game)
        observation = {k: v[0] for k, v in seen.items()} if isinstance(seen, dict) else seen[0]
        info = {key: batch[0] if batch.ndim > 1 else batch.item() for key, batch in info.items()}
        try:
            answer = self._function(observation, info)
        except (Exception, SystemExit) as error:
            raise _failure(self._name, error, f"at step {step:,}") from error
        return self._checked(answer, step)

    def _checked(self, answer: Any, step: int) -> int:
        try:
            action = operator.index(answer)
        except TypeError:
            action = _as_number(answer)
        if action not in range(self._actions):
            raise UserError(
                f"{self._name} returned {reprlib.repr(answer)} at step {step:,}. "
                f"Return one action: a whole number from 0 to {self._actions - 1}."
            )
        return int(action)


def _as_number(answer: Any) -> Any:
    """The number in an array of one, or in the (action, None) of Stable-Baselines3's `predict`."""
    if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
        answer = answer[0]
    with contextlib.suppress(ValueError, TypeError, RuntimeError):
        return np.asarray(answer).item()
    return None


@dataclass(frozen=True)
class FunctionPlayer(Player):
    """Plays each game to its end before the next, since the function may remember what it saw."""

    caller: _Caller

    def play(self, games: np.ndarray, steps: int) -> None:
        actions = np.zeros(1, np.int64)
        with self.caller.own_generators():
            for i in range(len(games)):
                game = games[i : i + 1]
                over = game["over"]
                for _ in range(steps):
                    actions[0] = self.caller.action(game)
                    self.step(game, actions)
                    if over[0]:
                        break
                else:
                    return


def function_player(config: Any, function: Policy, env: Any, step: Callable[..., Any]) -> Player:
    """`env` is the game's Gymnasium environment, which says what the function sees."""
    caller = _Caller(config.agent, function, env)
    return FunctionPlayer(config, caller.values, step, caller, games_per_thread=sys.maxsize)
