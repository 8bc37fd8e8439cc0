"""Deep Q-learning: the settings, the update and the exploration that its agents share."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from common import UserError, flags
from common.backend import keras, tf
from common.config import RunConfig
from common.network.learner import Learner
from common.run import Run


@dataclass(frozen=True)
class DQNConfig(RunConfig):
    games: flags.Count = 128
    """Games played at once."""
    discount: flags.Fraction = 0.99
    """What a reward is worth if it comes one step later."""
    memory: flags.Capacity = 100_000
    """Steps kept in the replay memory."""
    warm_up: flags.Capacity = 2_000
    """Steps in the memory before learning starts."""
    batch_size: flags.BatchSize = 512
    """Steps drawn from the memory for one update."""
    learning_rate: flags.Positive = 1e-3
    """Adam's step size at the start."""
    anneal: bool = True
    """Let the learning rate fall linearly to zero."""
    tau: flags.Fraction = 0.05
    """How far the target network moves to the network at each update. 1 is no target network."""
    final_epsilon: flags.Fraction = 0.1
    """The chance of a random action falls from 1 to this."""

    def __post_init__(self) -> None:
        if self.warm_up > self.memory:
            raise UserError(
                f"a --memory of {self.memory:,} never holds the {self.warm_up:,} steps of "
                "--warm-up. Raise the one or lower the other."
            )

    def rate(self, run: Run) -> float:
        """The learning rate at this point of the run."""
        return run.schedule(self.learning_rate, 0) if self.anneal else self.learning_rate


def q_learner(model: keras.Model, tau: float, double: bool = False, max_norm: float = 0) -> Learner:
    """A learner whose batch is (states, actions, rewards, discounts, next states)."""
    target = None
    if tau < 1:
        target = keras.models.clone_model(model)
        target.set_weights(model.get_weights())
    loss = functools.partial(td_loss, model, target or model, double)
    return Learner(model, loss, max_norm, target, tau)


def td_loss(model: keras.Model, target: keras.Model, double: bool, *batch: Any) -> Any:
    """The mean of (reward + discount * Q_target(s', a') - Q(s, a))^2.

    DQN takes for a' the action that the target network likes best, so that the target's errors
    upwards are the ones it picks. Double DQN lets the model choose a' and the target judge it.

    Each step has its own discount, which is 0 where the game ended: nothing comes after a death.
    """
    states, actions, rewards, discounts, next_states = batch
    next_values = target(next_states)
    next_actions = tf.argmax(model(next_states) if double else next_values, axis=1)
    goal = rewards + discounts * of_actions(next_values, next_actions)
    predicted = of_actions(model(states, training=True), actions)
    return tf.reduce_mean(tf.square(tf.stop_gradient(goal) - predicted))


def of_actions(values: Any, actions: Any) -> Any:
    """values[i, actions[i]] for each row i."""
    return tf.reduce_sum(values * tf.one_hot(actions, values.shape[1]), axis=1)


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """Each row's best action or, with chance epsilon, any whose value is not minus infinity."""
    actions = values.argmax(1)
    exploring = np.flatnonzero(rng.random(len(values)) < epsilon)
    allowed = values[exploring] > -np.inf
    actions[exploring] = (rng.random(allowed.shape) + allowed).argmax(1)
    return actions
