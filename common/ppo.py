"""Proximal policy optimisation (PPO).

The network has one output for each action, its logit, and a last one for the state's value. Each
iteration plays a rollout, drawing actions by their probabilities, and then makes those that did
better than the value expected likelier, and the others rarer.

One core learns from a rollout while another plays the next. So a rollout is played by the weights
of one iteration ago, which the ratio in `PPO.update` allows for.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from common import UserError
from common.backend import keras, tf
from common.config import RunConfig, ranges
from common.kernels import kernel
from common.network import Forward, for_each_batch, forward_pass, side_by_side

MAX_ROLLOUT = 2**17


@dataclass(frozen=True)
class PPOConfig(RunConfig):
    games: ranges.Count = 512
    """Games played at once."""
    rollout: ranges.Count = 32
    """Steps of each game in an iteration."""
    epochs: Annotated[int, ranges.whole(1, 100)] = 1
    """Times that each step is learned from."""
    batch_size: ranges.BatchSize = 1024
    """Steps in each update."""
    discount: ranges.Fraction = 0.99
    """What a reward is worth if it comes one step later."""
    gae_lambda: ranges.Fraction = 0.92
    """How far an advantage trusts the rewards that followed (1) over the value network (0)."""
    clip: ranges.Fraction = 0.2
    """How far learning may move an action's probability, as a share of that probability."""
    entropy: ranges.Fraction = 0.01
    """The bonus for keeping choices open, at the start. It falls linearly to zero."""
    value_weight: ranges.Positive = 0.5
    """The weight of the value's error in the loss."""
    learning_rate: ranges.Positive = 2e-3
    """Adam's step size at the start. It falls linearly to zero."""
    max_norm: ranges.Positive = 0.5
    """A longer gradient is shortened to this."""

    def __post_init__(self) -> None:
        if not self.batch_size <= self.steps_an_iteration <= MAX_ROLLOUT:
            raise UserError(
                f"--games times --rollout is {self.steps_an_iteration:,}. It must be at least "
                f"--batch-size ({self.batch_size:,}) and at most {MAX_ROLLOUT:,}."
            )

    def fine_tuning(self) -> dict[str, Any]:
        return {"learning_rate": self.learning_rate / 4, "entropy": self.entropy / 4}

    @property
    def steps_an_iteration(self) -> int:
        return self.games * self.rollout


class Rollout:
    """Some steps of all games, as arrays by [step, game]. The agent adds rewards and discounts."""

    def __init__(self, config: PPOConfig, network: Forward, rng: np.random.Generator) -> None:
        self._network, self._rng = network, rng
        shape = config.rollout, config.games
        self.states = np.empty(0)
        self.actions = np.zeros(shape, np.int32)
        self.log_probabilities = np.zeros(shape, np.float32)
        self.values = np.zeros((config.rollout + 1, config.games), np.float32)
        self.rewards = np.zeros(shape, np.float32)
        self.discounts = np.zeros(shape, np.float32)  # 0 where a game ended

    def act(self, t: int, states: np.ndarray) -> np.ndarray:
        """Draw an action for each game, and note it as step `t`."""
        if t == 0:
            self.states = np.empty((len(self.actions), *states.shape), states.dtype)
        outputs = self._network(states)
        self.states[t], self.values[t] = states, outputs[:, -1]
        _draw(outputs, self._rng.random(len(states)), self.actions[t], self.log_probabilities[t])
        return self.actions[t]

    def finish(self, states: np.ndarray) -> None:
        """Value the states after the last step, which stands in for all the rewards to come."""
        self.values[-1] = self._network(states)[:, -1]

    def advantages(self, gae_lambda: float) -> np.ndarray:
        """How much better than expected each action did (generalised advantage estimation).

        TD error = reward + discount * V(next state) - V(state)
        advantage = TD error + discount * lambda * next advantage
        """
        result = self.rewards + self.discounts * self.values[1:] - self.values[:-1]
        for t in reversed(range(len(result) - 1)):
            result[t] += self.discounts[t] * gae_lambda * result[t + 1]
        return result

    def steps(self, gae_lambda: float) -> list[np.ndarray]:
        """The arguments of `PPO.update`, with a row for each step of each game."""
        advantages = self.advantages(gae_lambda)
        returns = advantages + self.values[:-1]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        by_step = self.states, self.actions, self.log_probabilities, advantages, returns
        return [array.reshape(returns.size, *array.shape[2:]) for array in by_step]


class PPO:
    def __init__(self, model: keras.Model, config: PPOConfig, rng: np.random.Generator) -> None:
        self.model, self.config, self.rng = model, config, rng
        self.optimizer = keras.optimizers.Adam(global_clipnorm=config.max_norm)
        self.optimizer.build(model.trainable_variables)
        self.entropy_weight = tf.Variable(config.entropy, dtype="float32")
        self.waiting: list[np.ndarray] = []  # the last rollout's steps
        self._learn = for_each_batch(self.update, model)

    def update(
        self, states: Any, actions: Any, old_log_probabilities: Any, advantages: Any, returns: Any
    ) -> Any:
        """One step of gradient descent on a batch.

        The ratio is an action's probability now over its probability when it was played. Clipping
        it takes away the gain from moving far on the evidence of one rollout.
        """
        config = self.config
        with tf.GradientTape() as tape:
            outputs = self.model(states, training=True)
            log_probabilities, values = tf.nn.log_softmax(outputs[:, :-1]), outputs[:, -1]
            played = tf.one_hot(actions, log_probabilities.shape[1])
            ratio = tf.exp(tf.reduce_sum(played * log_probabilities, 1) - old_log_probabilities)
            clipped = tf.clip_by_value(ratio, 1 - config.clip, 1 + config.clip)
            gain = tf.minimum(ratio * advantages, clipped * advantages)
            value_error = tf.square(values - returns)
            entropy = -tf.reduce_sum(tf.exp(log_probabilities) * log_probabilities, 1)
            loss = tf.reduce_mean(
                -gain + config.value_weight * value_error - self.entropy_weight * entropy
            )
        self.optimizer.apply(tape.gradient(loss, self.model.trainable_variables))
        return loss

    def learn(self, rng: np.random.Generator) -> float | None:
        """Go through the waiting rollout in shuffled batches. Returns the last epoch's loss."""
        size, loss = self.config.batch_size, None
        for _ in range(self.config.epochs if self.waiting else 0):
            order = rng.permutation(len(self.waiting[0]))
            batches = order[len(order) % size :].reshape(-1, size)
            loss = self._learn(*(array.take(batches, axis=0) for array in self.waiting))
        return loss

    def iterate(
        self, play: Callable[[Rollout], list[np.ndarray]], progress: float
    ) -> tuple[float | None, list[np.ndarray]]:
        """Learn from the last rollout while `play` fills a new one. `progress` goes from 0 to 1.

        Returns the loss, and what `play` does: the games that ended.
        """
        config = self.config
        self.optimizer.learning_rate = config.learning_rate * (1 - progress)
        self.entropy_weight.assign(config.entropy * (1 - progress))
        rollout = Rollout(config, forward_pass(self.model), self.rng)
        shuffler = np.random.default_rng(self.rng.integers(2**63))
        loss, (ended, steps) = side_by_side(
            lambda: self.learn(shuffler), lambda: (play(rollout), rollout.steps(config.gae_lambda))
        )
        self.waiting[:] = steps
        return loss, ended

    def parts(self) -> dict[str, Any]:
        """All that changes in training, beside the model and the games."""
        return {"optimizer": self.optimizer, "waiting": self.waiting, "rng": self.rng}


def output_layer(actions: int, **options: Any) -> Any:
    """Starts with small weights, so that the first policy is about the same in every state."""
    small = keras.initializers.Orthogonal(0.01)
    return keras.layers.Dense(actions + 1, kernel_initializer=small, **options)


def probabilities(outputs: np.ndarray) -> np.ndarray:
    """The softmax of each row's logits."""
    weights = np.exp(outputs[:, :-1] - outputs[:, :-1].max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


@kernel
def _draw(outputs: np.ndarray, dice: np.ndarray, actions: np.ndarray, logs: np.ndarray) -> None:
    """Draw from the softmax of each row's logits, and note the log-probability."""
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
        actions[i], logs[i] = action, outputs[i, action] - highest - np.log(total)
