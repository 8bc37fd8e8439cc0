"""What `check.py` asks of each assignment: examples, and the results of the usual mistakes.

The mistakes give much of the answers away, so read this afterwards.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from common import dqn, ppo
from flappy.agents import pg_classic, qtable

Example = dict[str, Any]  # a function's arguments, by name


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
