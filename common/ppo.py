"""Proximal policy optimisation (PPO).

The network has one output for each action, its logit, and a last one for the state's value. Each
iteration plays a rollout: some steps of every game, with actions drawn by their probabilities. An
action's advantage is how much better it did than the value expected. The update makes actions with
a positive advantage likelier, and the others rarer.

One core learns from a rollout while another plays the next. So a rollout is played by the weights
of one iteration ago, which the ratio in `clipped_loss` allows for.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from common import UserError
from common.backend import keras, seeded, tf
from common.config import BatchSize, Count, Fraction, Positive, RunConfig, whole
from common.kernels import kernel
from common.network import Forward, for_each_batch, forward_pass, in_background

MAX_ROLLOUT = 2**17


@dataclass(frozen=True)
class PPOConfig(RunConfig):
    games: Count = 512
    """Games played at once."""
    rollout: Count = 32
    """Steps of each game in an iteration."""
    epochs: Annotated[int, whole(1, 100)] = 1
    """Times that each step is learned from."""
    batch_size: BatchSize = 1024
    """Steps in each update."""
    discount: Fraction = 0.99
    """What a reward is worth if it comes one step later."""
    gae_lambda: Fraction = 0.92
    """How far an advantage trusts the rewards that followed (1) over the value network (0)."""
    clip: Fraction = 0.2
    """How far learning may move an action's probability, as a share of that probability."""
    entropy: Fraction = 0.01
    """The bonus for keeping choices open, at the start. It falls linearly to zero."""
    value_weight: Positive = 0.5
    """The weight of the value's error in the loss."""
    learning_rate: Positive = 2e-3
    """Adam's step size at the start. It falls linearly to zero."""
    max_norm: Positive = 0.5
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


def gae(rewards: np.ndarray, discounts: np.ndarray, values: np.ndarray, gae_lambda: float) -> Any:
    """The advantages, by generalised advantage estimation (GAE). Arrays are by [step, game].

        TD error = reward + discount * V(next state) - V(state)
        advantage = TD error + discount * lambda * next advantage

    `values` has one more step than the others. A discount is 0 where an episode ended.
    """
    advantages = rewards + discounts * values[1:] - values[:-1]
    for t in reversed(range(len(advantages) - 1)):
        advantages[t] += discounts[t] * gae_lambda * advantages[t + 1]
    return advantages


def clipped_loss(log_probs: Any, old_log_probs: Any, advantages: Any, clip: float) -> Any:
    """PPO's loss for each step, from the log-probabilities of the action that was played.

    The ratio is the action's probability now over its probability when it was played. Clipping it
    takes away the gain from moving far on the evidence of one rollout.
    """
    ratio = tf.exp(log_probs - old_log_probs)
    clipped = tf.clip_by_value(ratio, 1 - clip, 1 + clip)
    return -tf.minimum(ratio * advantages, clipped * advantages)


class Rollout:
    """Some steps of all games, as arrays by [step, game]. The agent adds rewards and discounts."""

    def __init__(self, config: PPOConfig, network: Forward, rng: np.random.Generator) -> None:
        self.network, self._rng = network, rng
        shape = config.rollout, config.games
        self.states = np.empty(0)
        self.actions = np.zeros(shape, np.int32)
        self.log_probs = np.zeros(shape, np.float32)
        self.values = np.zeros((config.rollout + 1, config.games), np.float32)
        self.rewards = np.zeros(shape, np.float32)
        self.discounts = np.zeros(shape, np.float32)  # 0 where an episode ended

    def act(self, t: int, states: np.ndarray) -> np.ndarray:
        """Draw an action for each game, and note it as step `t`."""
        if t == 0:
            self.states = np.empty((len(self.actions), *states.shape), states.dtype)
        outputs = self.network(states)
        self.states[t], self.values[t] = states, outputs[:, -1]
        _draw(outputs, self._rng.random(len(states)), self.actions[t], self.log_probs[t])
        return self.actions[t]

    def finish(self, states: np.ndarray) -> None:
        """Value the states after the last step, which stands in for all the rewards to come."""
        self.values[-1] = self.network(states)[:, -1]

    def steps(self, gae_lambda: float) -> list[np.ndarray]:
        """The arguments of `PPO.update`, with a row for each step of each game."""
        advantages = gae(self.rewards, self.discounts, self.values, gae_lambda)
        returns = advantages + self.values[:-1]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        by_step = self.states, self.actions, self.log_probs, advantages, returns
        return [array.reshape(returns.size, *array.shape[2:]) for array in by_step]


class PPO:
    def __init__(self, model: keras.Model, config: PPOConfig, rng: np.random.Generator) -> None:
        self.model, self.config, self.rng = model, config, rng
        with seeded(config.seed, config.gpu):
            self.optimizer = keras.optimizers.Adam(global_clipnorm=config.max_norm)
            self.optimizer.build(model.trainable_variables)
            self.entropy_weight = tf.Variable(config.entropy, dtype="float32")
        self.last_steps: list[np.ndarray] = []  # of the rollout that is to be learned from next
        self.mean_reward = self.entropy = 0.0  # of that rollout
        self._update_on_each = for_each_batch(self.update, model)

    def update(
        self, states: Any, actions: Any, old_log_probs: Any, advantages: Any, returns: Any
    ) -> Any:
        """One step of gradient descent on a batch."""
        config = self.config
        with tf.GradientTape() as tape:
            outputs = self.model(states, training=True)
            log_probs, values = tf.nn.log_softmax(outputs[:, :-1]), outputs[:, -1]
            played = tf.reduce_sum(tf.one_hot(actions, log_probs.shape[1]) * log_probs, 1)
            policy_loss = clipped_loss(played, old_log_probs, advantages, config.clip)
            value_loss = tf.square(values - returns)
            entropy = -tf.reduce_sum(tf.exp(log_probs) * log_probs, 1)
            loss = tf.reduce_mean(
                policy_loss + config.value_weight * value_loss - self.entropy_weight * entropy
            )
        self.optimizer.apply(tape.gradient(loss, self.model.trainable_variables))
        return loss

    def learn(self, steps: list[np.ndarray], rng: np.random.Generator) -> float | None:
        """Go through a rollout's steps in shuffled batches. Returns the last epoch's loss."""
        if not steps:  # the first rollout is still being played
            return None
        for _ in range(self.config.epochs):
            order = rng.permutation(len(steps[0]))
            left_over = len(order) % self.config.batch_size
            batches = order[left_over:].reshape(-1, self.config.batch_size)
            loss = self._update_on_each(*(array.take(batches, axis=0) for array in steps))
        return loss

    def iterate(
        self, play: Callable[[Rollout], list[np.ndarray]], progress: float
    ) -> tuple[float | None, list[np.ndarray]]:
        """Learn from the last rollout while `play` fills a new one. `progress` goes from 0 to 1.

        Returns the loss, and what `play` returns: the games that ended.
        """
        config = self.config
        self.optimizer.learning_rate = config.learning_rate * (1 - progress)
        self.entropy_weight.assign(config.entropy * (1 - progress))
        rollout = Rollout(config, forward_pass(self.model), self.rng)  # with a copy of the model
        shuffler = np.random.default_rng(self.rng.integers(2**63))

        learning = in_background(self.learn, self.last_steps, shuffler)
        ended = play(rollout)
        new_steps = rollout.steps(config.gae_lambda)
        loss = learning.result()

        self.last_steps[:] = new_steps
        self.mean_reward = float(rollout.rewards.mean())
        self.entropy = float(-rollout.log_probs.mean())
        return loss, ended

    def parts(self) -> dict[str, Any]:
        """All that changes in training, beside the model and the games."""
        return {"optimizer": self.optimizer, "waiting": self.last_steps, "rng": self.rng}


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
    """Draw from the softmax of each row's logits, and note the log-probability.

    The actions divide the range from 0 to `total` between them, and `dice` picks a point in it.
    """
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
