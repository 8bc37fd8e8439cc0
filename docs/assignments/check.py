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
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from common import UserError, dqn, flags, ppo
from common.backend import keras, tf
from common.script import script
from flappy.agents import pg_classic, qtable

POINTS = 10  # for each assignment, shared among its examples
Example = dict[str, Any]  # a function's arguments, by name


@dataclass(frozen=True)
class Options:
    train: bool = False
    """Train an agent with your answer, whether it is right or not."""
    folder: flags.Folder = Path(__file__).parent
    """Where the answers are."""
    solutions: bool = False
    """Take the project's own functions as the answers."""


class Question(NamedTuple):
    module: Any
    name: str
    """Of the function, both in the answer and in `module`, which has the solution."""
    examples: list[Example]
    mistakes: dict[str, Callable[..., Any]]
    """For each usual mistake, its result. It is given `right`, the solution, and the arguments."""
    uses_tensors: bool = False


def floats(values: Any) -> np.ndarray:
    return np.array(values, np.float32)


def moved(q: np.ndarray, state: int, action: int, value: float) -> np.ndarray:
    q[state, action] = value
    return q


TABLE = {"q": floats([[1, 2], [3, 7], [-4, -6]]), "learning_rate": 0.25, "discount": 0.5}
Q_TABLE = Question(
    qtable,
    "update",
    [
        TABLE | {"state": 0, "action": 1, "reward": 1.0, "next_state": 1, "died": False},
        TABLE | {"state": 1, "action": 1, "reward": 0.0, "next_state": 2, "died": False},
        TABLE | {"state": 2, "action": 0, "reward": -10.0, "next_state": 1, "died": True},
    ],
    {
        "It bootstraps past a death: the next state's value must then count as 0.": (
            lambda right, **a: right(**a | {"died": False})
        ),
        "It leaves out the discount.": lambda right, **a: right(**a | {"discount": 1.0}),
        "It jumps all the way to the TD target. Use the learning rate.": (
            lambda right, **a: right(**a | {"learning_rate": 1.0})
        ),
        "The old value and the TD target have swapped their shares.": (
            lambda right, **a: right(**a | {"learning_rate": 1 - a["learning_rate"]})
        ),
        "It adds the TD target. Add the TD error: the target less the old value.": (
            lambda right, q, state, action, **a: moved(
                q,
                state,
                action,
                right(q=q, state=state, action=action, **a)[state, action]
                + a["learning_rate"] * q[state, action],
            )
        ),
        "It takes the same action's value in the next state, not the highest.": (
            lambda right, q, state, action, **a: moved(
                q,
                state,
                action,
                right(q=q[:, [action] * 2], state=state, action=action, **a)[state, action],
            )
        ),
        "It leaves q as it was. Assign to q[state, action].": lambda right, q, **a: q,
    },
)

FLAGS = {"terminated": np.array([0, 1, 0, 1], bool), "truncated": np.array([0, 0, 1, 1], bool)}
END_EPISODES = Question(
    dqn,
    "end_episodes",
    [FLAGS | {"discounts": floats([0.9, 0.8, 0.7, 0.6])}],
    {
        "It bootstraps past a death: a terminated game's discount must be 0.": (
            lambda right, discounts, **a: (discounts, right(discounts=discounts, **a)[1])
        ),
        "It treats a cap as a death. A truncated game could go on, so it keeps its discount.": (
            lambda right, terminated, truncated, **a: right(
                terminated=terminated | truncated, truncated=truncated, **a
            )
        ),
        "A truncated game must start again too.": (
            lambda right, **a: right(**a | {"truncated": a["terminated"]})
        ),
    },
)

NEXT_Q = floats([[1, 5], [4, 2], [-3, -6]])
STEPS = {
    "rewards": floats([1, 2, -1]),
    "discounts": floats([0.5, 0.5, 0.5]),
    "next_q_target": NEXT_Q,
}
BATCHES = [STEPS, STEPS | {"discounts": floats([0.9, 0, 0.5])}]
TARGET_MISTAKES = {
    "It leaves out the discounts, and so bootstraps past a death.": (
        lambda right, **a: right(**a | {"discounts": floats([1, 1, 1])})
    ),
    "It uses one discount for all steps, and so bootstraps past a death.": (
        lambda right, **a: right(**a | {"discounts": a["discounts"][[0, 0, 0]]})
    ),
    "It discounts the reward too. Only the next state's value comes later.": (
        lambda right, **a: right(**a | {"rewards": a["rewards"] * a["discounts"]})
    ),
    "It leaves out the reward.": lambda right, **a: right(**a | {"rewards": 0 * a["rewards"]}),
}
TD_TARGETS = Question(
    dqn,
    "td_targets",
    BATCHES,
    TARGET_MISTAKES
    | {
        "It takes the highest value of the whole batch. Give axis=1.": (
            lambda right, **a: right(**a | {"next_q_target": 0 * NEXT_Q + NEXT_Q.max()})
        ),
        "It takes the mean of the actions' values, not the highest.": (
            lambda right, **a: right(**a | {"next_q_target": NEXT_Q.mean(1, keepdims=True)})
        ),
    },
    uses_tensors=True,
)

MODELS_Q = floats([[9, 8], [7, 0], [-2, 3]])
DOUBLE_TD_TARGETS = Question(
    dqn,
    "double_td_targets",
    [batch | {"next_q_model": MODELS_Q} for batch in BATCHES],
    TARGET_MISTAKES
    | {
        "This is plain DQN: the target network chooses too. Let the model choose.": (
            lambda right, **a: right(**a | {"next_q_model": NEXT_Q})
        ),
        "The model judges its own choice. Let the target network judge it.": (
            lambda right, **a: right(**a | {"next_q_target": MODELS_Q})
        ),
        "The two networks have swapped their jobs.": (
            lambda right, **a: right(**a | {"next_q_target": MODELS_Q, "next_q_model": NEXT_Q})
        ),
    },
    uses_tensors=True,
)

RETURNS = Question(
    pg_classic,
    "discounted_returns",
    [
        {"rewards": floats([[0], [0], [8]]), "discount": 0.5},
        {"rewards": floats([[0, 1], [1, -1], [2, 0], [-1, 0]]), "discount": 0.9},
        {"rewards": np.array([[0, 1], [1, 0], [-1, 3]]), "discount": 0.5},
    ],
    {
        "It adds up the past. A return is the rewards to come, so go backwards.": (
            lambda right, rewards, **a: right(rewards=rewards[::-1], **a)[::-1]
        ),
        "It is in reverse order.": lambda right, **a: right(**a)[::-1],
        "It leaves out the discount.": lambda right, **a: right(**a | {"discount": 1.0}),
        "It discounts a step's own reward too.": lambda right, **a: a["discount"] * right(**a),
        "It discounts from the game's start. Discount from each step itself.": (
            lambda right, **a: right(**a) * a["discount"] ** np.arange(len(a["rewards"]))[:, None]
        ),
        "It looks only one step ahead. Add the next return, not the next reward.": (
            lambda right, rewards, discount: (
                rewards + discount * np.pad(rewards[1:], [(0, 1), (0, 0)])
            )
        ),
    },
)

ROLLOUT = {
    "rewards": floats([[1, 0], [0, 2], [2, -1]]),
    "values": floats([[1, 4], [2, 3], [3, 1], [10, 6]]),
    "discounts": np.full((3, 2), 0.5, np.float32),
    "gae_lambda": 0.8,
}


def leaking_gae(right: Any, gae_lambda: float, **a: Any) -> np.ndarray:
    advantages = right(gae_lambda=0.0, **a)
    for t in (1, 0):
        advantages[t] += a["discounts"].max() * gae_lambda * advantages[t + 1]
    return advantages


GAE = Question(
    ppo,
    "gae",
    [ROLLOUT, ROLLOUT | {"discounts": floats([[0.9, 0], [0, 0.9], [0.9, 0.9]])}],
    {
        "These are only the TD errors. Add the later ones, going backwards.": (
            lambda right, **a: right(**a | {"gae_lambda": 0.0})
        ),
        "It leaves out lambda.": lambda right, **a: right(**a | {"gae_lambda": 1.0}),
        "It bootstraps past a death. Use each step's own discount.": (
            lambda right, **a: right(**a | {"discounts": np.full((3, 2), a["discounts"].max())})
        ),
        "A new game's advantage leaks back past a death. Use the step's own discount.": leaking_gae,
        "It leaves out the value of the state after the last step.": (
            lambda right, **a: right(**a | {"values": a["values"] * floats([[1], [1], [1], [0]])})
        ),
        "These are the returns. An advantage is a return less the state's value.": (
            lambda right, **a: right(**a) + a["values"][:-1]
        ),
    },
)

OLD = np.log(floats([0.4, 0.4, 0.4, 0.4, 0.4]))
NEW = np.log(floats([0.42, 0.8, 0.6, 0.1, 0.2]))
RATIO, CLIPPED = np.exp(NEW - OLD), np.exp(NEW - OLD).clip(0.8, 1.2)
CLIPPED_LOSS = Question(
    ppo,
    "clipped_loss",
    [
        {"log_probs": NEW, "old_log_probs": OLD, "advantages": floats(advantages), "clip": 0.2}
        for advantages in ([1, -2, 3, -1, 2], [-1, 2, -3, 1, -2])
    ],
    {
        "This is the gain. The loss is minus the gain.": lambda right, **a: -right(**a),
        "It does not clip.": lambda right, advantages, **a: -RATIO * advantages,
        "It always takes the clipped ratio. Take the lower of the two gains.": (
            lambda right, advantages, **a: -CLIPPED * advantages
        ),
        "It takes the higher gain, not the lower.": (
            lambda right, advantages, **a: -np.maximum(RATIO * advantages, CLIPPED * advantages)
        ),
        "It takes the lower ratio, which is wrong for a negative advantage. Multiply first.": (
            lambda right, advantages, **a: -np.minimum(RATIO, CLIPPED) * advantages
        ),
        "The ratio is upside down.": (
            lambda right, **a: right(**a | {"log_probs": OLD, "old_log_probs": NEW})
        ),
        "It divides the logarithms. The ratio is exp(their difference).": (
            lambda right, **a: right(**a | {"log_probs": OLD + np.log(NEW / OLD)})
        ),
    },
    uses_tensors=True,
)

# Each assignment's questions, and the game and settings of the run that it then trains.
SNAKE_DQN = {"agent": "rnn", "board": "6x6", "steps": 3e5, "max_steps": 100}
SNAKE_PPO = {"agent": "ppo", "board": "6x6", "steps": 2e6}
FLAPPY_TABLE = {
    "agent": "qtable",
    "grid": 10,
    "episodes": 6000,
    "search_after": 0,
    "eval_steps": 37_000,
}
FLAPPY_PIXELS = {"agent": "pg-classic", "gap": 240, "hidden": 32, "games": 8, "episodes": 800}
ASSIGNMENTS: dict[str, tuple[list[Question], str, dict[str, Any]]] = {
    "q_table": ([Q_TABLE], "flappy", FLAPPY_TABLE),
    "dqn_target": ([END_EPISODES, TD_TARGETS], "snake", SNAKE_DQN | {"double": False}),
    "double_dqn": ([DOUBLE_TD_TARGETS], "snake", SNAKE_DQN),
    "returns": ([RETURNS], "flappy", FLAPPY_PIXELS | {"learning_rate": 3e-4, "max_frames": 200}),
    "gae": ([GAE], "snake", SNAKE_PPO),
    "clipped_loss": ([CLIPPED_LOSS], "snake", SNAKE_PPO),
}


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
            except (TypeError, AttributeError, NotImplementedError):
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
