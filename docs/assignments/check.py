"""Check the assignments, and train a real agent with your answer.

python docs/assignments/check.py                    # all of them
python docs/assignments/check.py gae --train        # one, which then teaches an agent
python docs/assignments/check.py --folder class/ann # a student's files

Your files are run as code. The solutions are the project's own functions.
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    import common.script

    common.script.start()

import importlib
import inspect
import runpy
import traceback
from dataclasses import dataclass
from typing import Any

import numpy as np

from common import UserError, flags
from common.backend import keras, tf
from common.script import script
from docs.assignments.questions import ASSIGNMENTS, Q_TABLE, Example, Question
from flappy.agents import qtable

POINTS = 10  # for each assignment, shared among its examples


@dataclass(frozen=True)
class Options:
    train: bool = False
    """Train an agent with your answer, whether it is right or not."""
    folder: flags.Folder = Path(__file__).parent
    """Where the answers are."""
    solutions: bool = False
    """Take the project's own functions as the answers."""


def solution(question: Question) -> Any:
    function = getattr(question.module, question.name)
    return getattr(function, "py_func", function)  # a kernel's plain Python


def copied(example: Example) -> Example:
    return {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in example.items()}


def call(question: Question, function: Any, example: Example) -> Any:
    """Call an answer as the project does: by position, and with tensors where it uses them."""
    arguments = copied(
        {name: example[name] for name in inspect.signature(solution(question)).parameters}
    )
    values = list(arguments.values())
    if question.uses_tensors:
        values = [tf.constant(v) if isinstance(v, np.ndarray) else v for v in values]
    result = function(*values)
    if question is Q_TABLE:
        return arguments["q"]
    if any(not np.array_equal(arguments[name], example[name]) for name in example):
        raise UserError("It changes its arguments, which the caller still needs. Make a copy.")
    if result is None:
        raise UserError("It returns nothing.")
    return np.asarray(result)


def is_same(one: Any, other: Any) -> bool:
    return np.shape(one) == np.shape(other) and np.allclose(one, other, atol=1e-4)


def fault_in(question: Question, answer: Any, example: Example) -> str:
    """What is wrong with an answer to one example. Empty if nothing is."""

    def right(**arguments: Any) -> Any:
        return call(question, solution(question), arguments)

    expected, got = right(**example), call(question, answer, example)
    if is_same(got, expected):
        if question.uses_tensors:  # training runs it in a graph, where tensors have no values
            tensors = [example[name] for name in inspect.signature(solution(question)).parameters]
            try:
                tf.function(answer, autograph=False)(*tensors)
            except TypeError, AttributeError, NotImplementedError:
                return (
                    "It is right, but cannot be compiled. Use TensorFlow's functions, not NumPy's."
                )
        return ""
    if got.shape != expected.shape:
        cause = "Two shapes were broadcast against each other." * (got.size > expected.size)
        return f"Its result has the shape {got.shape}, and should have {expected.shape}. {cause}"
    for message, mistake in question.mistakes.items():
        if is_same(got, mistake(right, **copied(example))):
            return message
    if got.dtype.kind == "i":
        return "Its result holds integers, which lose the fractions. Use floats."
    given = ", ".join(
        f"{name}={np.asarray(v, float).round(3).tolist()}" for name, v in example.items()
    )
    got, expected = (each.astype(float).round(3).tolist() for each in (got, expected))
    return f"Given {given}, it gives {got}, and should give {expected}."


def describe(error: BaseException, path: Path) -> str:
    if isinstance(error, UserError):
        return str(error)
    if type(error) is NotImplementedError:
        return f"It is not written yet. Fill it in, in {path}."
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    where = f" on line {lines[-1]}" if lines else ""
    return f"It failed{where}, with {type(error).__name__}: {str(error).strip()[:300]}"


def check(name: str, options: Options) -> tuple[float, dict[str, Any]]:
    """Print what is wrong. Returns the points, and the answers by their names."""
    questions, path, faults = ASSIGNMENTS[name][0], options.folder / f"{name}.py", []
    if any(question.uses_tensors for question in questions):
        keras.version()  # starts TensorFlow without its greetings
    try:
        answers = (
            {q.name: solution(q) for q in questions}
            if options.solutions
            else runpy.run_path(str(path))
        )
    except (Exception, SystemExit) as error:
        print(f"{name:13} 0 of {POINTS}\n    {path.name}: {describe(error, path)}")
        return 0, {}
    for question in questions:
        for example in question.examples:
            try:
                fault = fault_in(question, answers[question.name], example)
            except (Exception, SystemExit) as error:
                fault = describe(error, path)
            faults.append(fault and f"{question.name}: {fault}")
    points = POINTS * faults.count("") // len(faults)
    print(f"{name:13} {points} of {POINTS}")
    for fault in filter(None, dict.fromkeys(faults)):
        print(f"    {fault}")
    return points, answers


def train(name: str, answers: dict[str, Any]) -> None:
    """Put the answers in the place of the project's functions, and run the game's `main.py`."""
    questions, game, settings = ASSIGNMENTS[name]
    for question in questions:
        try:
            call(question, answers[question.name], question.examples[0])
        except Exception:
            raise UserError(f"{question.name} does not run yet, so it cannot train.") from None
    for question in questions:
        setattr(question.module, question.name, answers[question.name])
    qtable.sweep = getattr(qtable.sweep, "py_func", qtable.sweep)  # so that it can call Python
    importlib.import_module(f"{game}.main").train(**settings, evaluations=2, gifs=1)


@script
def main() -> None:
    typed, words = flags.split(Options(), f"{__doc__}\nAssignments: {', '.join(ASSIGNMENTS)}.")
    options = flags.override(Options(), **typed)
    try:
        names = [flags.read_choice(Path(word).stem, ASSIGNMENTS) for word in words] or [
            *ASSIGNMENTS
        ]
    except ValueError as error:
        raise UserError(f"unknown assignment: {error}") from None
    if options.train and len(names) > 1:
        raise UserError("name the one assignment to train with.")

    points, answers = zip(*(check(name, options) for name in names), strict=True)
    print(f"Total: {sum(points)} of {POINTS * len(names)}")
    if options.train:
        train(names[0], answers[0])
    elif sum(points) < POINTS * len(names):
        sys.exit(1)


if __name__ == "__main__":
    main()
