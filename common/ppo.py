"""Proximal policy optimisation: the settings, the rollout and the update that its agents share.

A PPO network has one output for each action, its logit, and a last one for the state's value.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numba import njit

from common import UserError, flags
from common.backend import keras, tf
from common.config import RunConfig
from common.dqn import of_actions
from common.network.learner import Learner
from common.run import Run

MAX_ROLLOUT = 2**17


@dataclass(frozen=True)
class PPOConfig(RunConfig):
    games: flags.Count = 512
    """Games played at once."""
    rollout: flags.Count = 32
    """Steps of each game between two rounds of learning."""
    epochs: Annotated[int, flags.whole(1, 100)] = 1
    """Times that each step is learned from."""
    batch_size: flags.BatchSize = 1024
    """Steps in each update."""
    discount: flags.Fraction = 0.99
    """What a reward is worth if it comes one step later."""
    gae_lambda: flags.Fraction = 0.92
    """How far an advantage trusts the rewards that followed (1) over the value network (0)."""
    clip: flags.Fraction = 0.2
    """How far an update may move the chance of an action, as a share of that chance."""
    entropy: flags.Fraction = 0.01
    """The bonus for keeping choices open, at the start. It falls linearly to zero."""
    value_weight: flags.Positive = 0.5
    """The weight of the value's error in the loss."""
    learning_rate: flags.Positive = 2e-3
    """Adam's step size at the start. It falls linearly to zero."""
    max_norm: flags.Positive = 0.5
    """A longer gradient is shortened to this."""

    def __post_init__(self) -> None:
        if not self.batch_size <= self.games * self.rollout <= MAX_ROLLOUT:
            raise UserError(
                f"--games times --rollout is {self.games * self.rollout:,}. It must be at least "
                f"--batch-size ({self.batch_size:,}) and at most {MAX_ROLLOUT:,}."
            )


class Rollout:
    """What happened over some steps of all games, as arrays by [step, game]."""

    def __init__(self, config: PPOConfig, example: np.ndarray) -> None:
        """`example` is one step's states."""
        shape = config.rollout, config.games
        self.states = np.zeros((config.rollout, *example.shape), example.dtype)
        self.actions = np.zeros(shape, np.int32)
        self.log_chances = np.zeros(shape, np.float32)
        self.values = np.zeros(shape, np.float32)
        self.rewards = np.zeros(shape, np.float32)
        self.discounts = np.zeros(shape, np.float32)  # 0 where a game ended

    def act(self, t: int, states: np.ndarray, outputs: np.ndarray, rng: Any) -> np.ndarray:
        """Draw an action for each game from the network's outputs, and note it as step `t`."""
        self.states[t], self.values[t] = states, outputs[:, -1]
        _sample(outputs, rng.random(len(outputs)), self.actions[t], self.log_chances[t])
        return self.actions[t]


@njit(cache=True)
def _sample(
    outputs: np.ndarray, dice: np.ndarray, actions: np.ndarray, log_chances: np.ndarray
) -> None:
    last = outputs.shape[1] - 2
    totals = np.empty(last + 1)
    for i in range(len(outputs)):
        highest, total = outputs[i, : last + 1].max(), 0.0
        for action in range(last + 1):
            total += np.exp(outputs[i, action] - highest)
            totals[action] = total
        action = 0
        while action < last and totals[action] <= dice[i] * total:
            action += 1
        actions[i], log_chances[i] = action, outputs[i, action] - highest - np.log(total)


def advantages(rollout: Rollout, last_values: np.ndarray, gae_lambda: float) -> np.ndarray:
    """How much better than expected each action did (generalised advantage estimation).

    surprise = reward + discount * V(next state) - V(state)
    advantage = surprise + discount * lambda * next advantage
    """
    next_values = np.vstack([rollout.values[1:], last_values])
    result = rollout.rewards + rollout.discounts * next_values - rollout.values
    for t in reversed(range(len(result) - 1)):
        result[t] += rollout.discounts[t] * gae_lambda * result[t + 1]
    return result


def ppo_loss(model: keras.Model, config: PPOConfig, entropy_weight: Any, *batch: Any) -> Any:
    """-min(ratio * A, clipped ratio * A) + value error - entropy bonus, as means over the batch.

    The ratio is an action's chance now over its chance when it was played. Clipping it takes away
    the gain from moving far on the evidence of one rollout.
    """
    states, actions, old_log_chances, advantage, returns = batch
    outputs = model(states, training=True)
    log_chances, values = tf.nn.log_softmax(outputs[:, :-1]), outputs[:, -1]
    ratio = tf.exp(of_actions(log_chances, actions) - old_log_chances)
    clipped = tf.clip_by_value(ratio, 1 - config.clip, 1 + config.clip)
    gain = tf.minimum(ratio * advantage, clipped * advantage)
    entropy = -tf.reduce_sum(tf.exp(log_chances) * log_chances, axis=1)
    value_error = tf.square(values - returns)
    return tf.reduce_mean(-gain + config.value_weight * value_error - entropy_weight * entropy)


def ppo_learner(model: keras.Model, config: PPOConfig) -> Learner:
    return Learner(model, functools.partial(ppo_loss, model, config), config.max_norm)


def improve(
    learner: Learner,
    config: PPOConfig,
    run: Run,
    rollout: Rollout,
    last_values: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """One round of learning. `last_values` are those of the states that follow the rollout."""
    advantage = advantages(rollout, last_values, config.gae_lambda)
    returns = advantage + rollout.values
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    by_step = rollout.states, rollout.actions, rollout.log_chances, advantage, returns
    arrays = [array.reshape(advantage.size, *array.shape[2:]) for array in by_step]
    rate = run.schedule(config.learning_rate, 0)
    entropy_weight = np.array(run.schedule(config.entropy, 0), np.float32)
    for _ in range(config.epochs):
        order = rng.permutation(advantage.size)
        for rows in order[advantage.size % config.batch_size :].reshape(-1, config.batch_size):
            learner.update(rate, entropy_weight, *(array.take(rows, axis=0) for array in arrays))


def output_layer(actions: int) -> Any:
    """Starts with small weights, so that the first policy is about even in every state."""
    return keras.layers.Dense(actions + 1, kernel_initializer=keras.initializers.Orthogonal(0.01))


def softmax(logits: np.ndarray) -> np.ndarray:
    """The chance of each action."""
    weights = np.exp(logits - logits.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)
