"""Deep Q-learning (DQN), for the agents whose network has one output for each action.

Q(s, a) is the discounted reward to come after action a in state s. The agent plays the action with
the highest Q, or now and then a random one, and stores each step in a replay memory. An update
draws a batch of steps, and moves each Q(s, a) towards

    reward + discount * Q_target(s', best action in s')

The difference between the two is the TD error. The target network is a copy that follows slowly,
so that the goal holds still while it is fitted.

Three settings, all off by default, help where rewards come late and most actions can be undone:
`n_step`, `action_gap` and `temperature`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from common import UserError
from common.backend import keras, tf
from common.config import RunConfig, ranges
from common.network import Forward, copy_of, for_each_batch, forward_pass, side_by_side
from common.replay import ReplayMemory


@dataclass(frozen=True)
class DQNConfig(RunConfig):
    games: ranges.Count = 128
    """Games played at once."""
    discount: ranges.Fraction = 0.99
    """What a reward is worth if it comes one step later."""
    memory: ranges.Capacity = 100_000
    """Steps kept in the replay memory."""
    warm_up: ranges.Capacity = 2_000
    """Steps in the memory before learning starts."""
    batch_size: ranges.BatchSize = 512
    """Steps drawn from the memory for one update."""
    update_every: ranges.Count = 1
    """Steps of the games for each update."""
    updates: ranges.Updates = 1
    """Updates in each iteration. With several, the games go on meanwhile, on another core."""
    learning_rate: ranges.Positive = 1e-3
    """Adam's step size at the start."""
    anneal: bool = True
    """Let the learning rate fall linearly to zero."""
    double: bool = True
    """Use Double DQN. Without it, plain DQN."""
    tau: ranges.Fraction = 0.05
    """How far the target network moves to the network at each update. 1 is no target network."""
    n_step: ranges.Updates = 1
    """Steps of real rewards in a goal, before the target network's value stands in for the rest."""
    action_gap: ranges.Fraction = 0.0
    """Lower each goal by this share of its action's distance from the best (advantage learning)."""
    temperature: ranges.Fraction = 0.0
    """Choose actions in proportion to exp(Q / temperature). 0 chooses the highest."""
    first_epsilon: ranges.Fraction = 1.0
    """The chance of a random action, at the start."""
    epsilon_decay: ranges.Fraction = 0.999
    """It is multiplied by this after each step of the games."""
    final_epsilon: ranges.Fraction = 0.1
    """It falls no lower than this."""
    max_steps: ranges.Limit = 0
    """The cap on a training game, which is not punished as a death. 0 is none."""

    def __post_init__(self) -> None:
        if self.warm_up > self.memory:
            raise UserError(
                f"a --memory of {self.memory:,} never holds the {self.warm_up:,} steps of "
                "--warm-up. Raise the one or lower the other."
            )
        if self.n_step > self.updates * self.update_every:
            raise UserError("--n-step must fit in an iteration. Raise --updates to as many.")

    def fine_tuning(self) -> dict[str, Any]:
        return {"learning_rate": self.learning_rate / 4, "first_epsilon": self.final_epsilon}

    @property
    def steps_an_iteration(self) -> int:
        return self.games * self.update_every * self.updates

    def epsilon(self, steps: int) -> float:
        """The chance of a random action, after this many steps of all games together."""
        decayed = self.first_epsilon * self.epsilon_decay ** (steps // self.games)
        return max(decayed, self.final_epsilon)


@dataclass(frozen=True)
class Task:
    """A batch of games as the learner meets it."""

    games: np.ndarray
    observe: Callable[[np.ndarray], np.ndarray]
    """From games to the network's inputs."""
    step: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    """Plays an action in each game. Returns the rewards and discounts, which are 0 at an end."""
    restart: Callable[[np.ndarray, np.ndarray], None]


class Step(NamedTuple):
    """One step of each game."""

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    discounts: np.ndarray
    next_states: np.ndarray
    done: np.ndarray


def join(path: list[Step]) -> tuple[np.ndarray, ...]:
    """Steps in a row as one long step, for the memory. It stops where its game does."""
    first, last = path[0], path[-1]
    rewards, discounts, next_states = last.rewards, last.discounts, last.next_states
    for step in reversed(path[:-1]):
        rewards = step.rewards + step.discounts * np.where(step.done, 0, rewards)
        discounts = step.discounts * np.where(step.done, 1, discounts)
        next_states = next_states.copy()
        next_states[step.done] = step.next_states[step.done]
    return first.states, first.actions, rewards, discounts, next_states


class DQN:
    def __init__(self, model: keras.Model, config: DQNConfig, task: Task) -> None:
        self.model, self.config, self.task = model, config, task
        self.target = copy_of(model) if config.tau < 1 else model
        self.optimizer = keras.optimizers.Adam(config.learning_rate)
        self.optimizer.build(model.trainable_variables)
        self.rng = np.random.default_rng(config.seed)
        self.memory = ReplayMemory(config.memory)
        states, numbers = task.observe(task.games[:1]), np.zeros(1, np.float32)
        self.memory.reserve(states, np.zeros(1, np.int64), numbers, numbers, states)
        self._learn = for_each_batch(self.update, model)

    def update(
        self, states: Any, actions: Any, rewards: Any, discounts: Any, next_states: Any
    ) -> Any:
        """One step of gradient descent on the mean squared TD error of a batch."""
        model, target, tau = self.model, self.target, self.config.tau

        # The target network's highest value is most often one that it overrates. So Double DQN
        # lets the model choose the next action, and the target network only judge it.
        next_values = target(next_states)
        next_actions = tf.argmax(model(next_states) if self.config.double else next_values, axis=1)
        goals = rewards + discounts * tf.gather(next_values, next_actions, batch_dims=1)

        with tf.GradientTape() as tape:
            values = model(states, training=True)
            taken = tf.reduce_sum(values * tf.one_hot(actions, values.shape[1]), axis=1)
            if gap := self.config.action_gap:  # the best action stays, and stands out from noise
                goals -= gap * tf.stop_gradient(tf.reduce_max(values, axis=1) - taken)
            loss = tf.reduce_mean(tf.square(goals - taken))
        self.optimizer.apply(tape.gradient(loss, model.trainable_variables))

        if target is not model:
            for old, new in zip(target.weights, model.weights, strict=True):
                old.assign((1 - tau) * old + tau * new)
        return loss

    def choose(self, values: np.ndarray, epsilon: float) -> np.ndarray:
        """An action for each game: mostly the best, and now and then one to explore."""
        if self.config.temperature:
            values = values + self.rng.gumbel(0, self.config.temperature, values.shape)
        at_random = self.rng.integers(values.shape[1], size=len(values))
        return np.where(self.rng.random(len(values)) < epsilon, at_random, values.argmax(1))

    def play(self, network: Forward, epsilon: float) -> list[np.ndarray]:
        """Play an iteration's steps, and remember them. Returns the games that ended."""
        task, games, config = self.task, self.task.games, self.config
        states, steps, ended = task.observe(games), [], []
        for _ in range(config.updates * config.update_every):
            actions = self.choose(network(states), epsilon)
            rewards, discounts = task.step(games, actions)
            next_states = task.observe(games)
            done = games["over"] | (games["steps"] == config.max_steps)
            steps.append(Step(states, actions, rewards, discounts, next_states, done))

            states = next_states
            if done.any():
                ended.append(games[done])
                task.restart(games, done)
                states = next_states.copy()
                states[done] = task.observe(games[done])

        for t in range(len(steps)):
            self.memory.add(*join(steps[t : t + config.n_step]))
        return ended

    def iterate(self, epsilon: float, progress: float) -> tuple[float | None, list[np.ndarray]]:
        """Learn and play. Returns the loss and the games that ended. `progress` is 0 to 1."""
        config = self.config
        if len(self.memory) < config.warm_up:
            return None, self.play(forward_pass(self.model), epsilon)

        self.optimizer.learning_rate = config.learning_rate * (1 - progress if config.anneal else 1)
        batches = self.memory.sample((config.updates, config.batch_size), self.rng)
        if config.updates == 1:
            return self._learn(*batches), self.play(forward_pass(self.model), epsilon)
        network = forward_pass(self.model)  # a copy, which plays while the model learns
        loss, ended = side_by_side(
            lambda: self._learn(*batches), lambda: self.play(network, epsilon)
        )
        return loss, ended

    def parts(self) -> dict[str, Any]:
        """All that changes in training, beside the model."""
        names = "target", "optimizer", "memory", "rng"
        return {name: getattr(self, name) for name in names} | {"games": self.task.games}
