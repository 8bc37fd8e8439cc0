"""Deep Q-learning (DQN), for the agents whose network has one output for each action.

Q(s, a) is the discounted reward to come after action a in state s. The agent plays the action with
the highest Q, or now and then a random one, and stores each step in a replay memory. An update
draws a batch of steps, and moves each Q(s, a) towards its TD target:

    reward + discount * Q_target(next state, best action there)

The difference between the two is the TD error. The target network is a copy that follows slowly,
so that the TD targets hold still while the network is fitted to them.

Three settings, all off by default, help where rewards come late and most actions can be undone:
`n_step`, `action_gap` and `temperature`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from common import UserError
from common.backend import keras, seeded, tf
from common.config import BatchSize, Capacity, Count, Fraction, Limit, Positive, RunConfig, Updates
from common.network import Forward, copy_of, for_each_batch, forward_pass, in_background
from common.replay import ReplayMemory


@dataclass(frozen=True)
class DQNConfig(RunConfig):
    games: Count = 128
    """Games played at once."""
    discount: Fraction = 0.99
    """What a reward is worth if it comes one step later."""
    memory: Capacity = 100_000
    """Steps kept in the replay memory."""
    warm_up: Capacity = 2_000
    """Steps in the memory before learning starts."""
    batch_size: BatchSize = 512
    """Steps drawn from the memory for one update."""
    update_every: Count = 1
    """Steps of the games for each update."""
    updates: Updates = 1
    """Updates in each iteration. With several, the games go on meanwhile, on another core."""
    learning_rate: Positive = 1e-3
    """Adam's step size at the start."""
    anneal: bool = True
    """Let the learning rate fall linearly to zero."""
    double: bool = True
    """Use Double DQN. Without it, plain DQN."""
    tau: Fraction = 0.05
    """How far the target network moves to the network at each update. 1 is no target network."""
    n_step: Updates = 1
    """Steps of real rewards in a TD target (the n-step return). Fewer at an iteration's end."""
    action_gap: Fraction = 0.0
    """Lower a TD target by this share of its action's gap to the best (advantage learning)."""
    temperature: Fraction = 0.0
    """Choose actions in proportion to exp(Q / temperature). 0 chooses the highest."""
    first_epsilon: Fraction = 1.0
    """The chance of a random action, at the start."""
    epsilon_decay: Fraction = 0.999
    """It is multiplied by this after each step of the games."""
    final_epsilon: Fraction = 0.1
    """It falls no lower than this."""
    max_steps: Limit = 0
    """The cap on a training game, which does not count as a death. 0 is none."""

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
    """A batch of games, and what the learner can do with it."""

    games: np.ndarray
    """A record for each game, with at least the fields `over` and `steps`."""
    observe: Callable[[np.ndarray], np.ndarray]
    """From games to the network's inputs."""
    step: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, Any]]
    """Plays an action in each game. Returns the rewards and the discounts."""
    restart: Callable[[np.ndarray, np.ndarray], None]
    """Starts the chosen games afresh."""


class Step(NamedTuple):
    """One step of each game."""

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    discounts: np.ndarray
    next_states: np.ndarray
    done: np.ndarray


def end_episodes(discounts: Any, terminated: Any, truncated: Any) -> tuple[Any, Any]:
    """The discount of each next state's value, and which episodes must start again.

    No reward comes after a death. But a game that is cut off at a cap could have gone on, so its
    next state keeps its value.
    """
    return np.where(terminated, 0, discounts), terminated | truncated


def td_targets(rewards: Any, discounts: Any, next_q_target: Any) -> Any:
    """Plain DQN: the target network's highest value stands in for all the rewards to come."""
    return rewards + discounts * tf.reduce_max(next_q_target, axis=1)


def double_td_targets(rewards: Any, discounts: Any, next_q_target: Any, next_q_model: Any) -> Any:
    """Double DQN: the model chooses the next action, and the target network only judges it.

    The highest of several estimates is most often one that is too high. Two networks seldom
    overrate the same action.
    """
    next_actions = tf.argmax(next_q_model, axis=1)
    return rewards + discounts * tf.gather(next_q_target, next_actions, batch_dims=1)


def n_step_return(steps: list[Step]) -> tuple[np.ndarray, ...]:
    """Steps in a row as one long step, for the memory. It stops where its episode does."""
    first, last = steps[0], steps[-1]
    rewards, discounts, next_states = last.rewards, last.discounts, last.next_states.copy()
    for step in reversed(steps[:-1]):
        rewards = step.rewards + step.discounts * np.where(step.done, 0, rewards)
        discounts = step.discounts * np.where(step.done, 1, discounts)
        next_states[step.done] = step.next_states[step.done]
    return first.states, first.actions, rewards, discounts, next_states


class DQN:
    def __init__(self, model: keras.Model, config: DQNConfig, task: Task) -> None:
        self.model, self.config, self.task = model, config, task
        with seeded(config.seed, config.gpu):
            self.target = copy_of(model) if config.tau < 1 else model
            self.optimizer = keras.optimizers.Adam(config.learning_rate)
            self.optimizer.build(model.trainable_variables)
        self.rng = np.random.default_rng(config.seed)
        self.memory = ReplayMemory(config.memory)
        states, numbers = task.observe(task.games[:1]), np.zeros(1, np.float32)
        self.memory.reserve(states, np.zeros(1, np.int64), numbers, numbers, states)
        self.mean_reward = 0.0  # of the last iteration's steps
        self.learn = for_each_batch(self.update, model)

    def update(
        self, states: Any, actions: Any, rewards: Any, discounts: Any, next_states: Any
    ) -> Any:
        """One step of gradient descent on the mean squared TD error of a batch."""
        model, target, config = self.model, self.target, self.config
        if config.double:
            targets = double_td_targets(rewards, discounts, target(next_states), model(next_states))
        else:
            targets = td_targets(rewards, discounts, target(next_states))

        with tf.GradientTape() as tape:
            q = model(states, training=True)
            q_taken = tf.reduce_sum(q * tf.one_hot(actions, q.shape[1]), axis=1)
            if config.action_gap:  # the best action keeps its value, and stands out from noise
                targets -= config.action_gap * tf.stop_gradient(tf.reduce_max(q, axis=1) - q_taken)
            loss = tf.reduce_mean(tf.square(targets - q_taken))
        self.optimizer.apply(tape.gradient(loss, model.trainable_variables))

        if target is not model:
            for old, new in zip(target.weights, model.weights, strict=True):
                old.assign((1 - config.tau) * old + config.tau * new)
        return loss

    def choose(self, q: np.ndarray, epsilon: float) -> np.ndarray:
        """An action for each game: mostly the best, and with the chance epsilon a random one."""
        if self.config.temperature:  # with Gumbel noise, the highest is a draw from the softmax
            q = q + self.rng.gumbel(0, self.config.temperature, q.shape)
        at_random = self.rng.integers(q.shape[1], size=len(q))
        return np.where(self.rng.random(len(q)) < epsilon, at_random, q.argmax(1))

    def play(self, network: Forward, epsilon: float) -> list[np.ndarray]:
        """Play an iteration's steps, and remember them. Returns the games that ended."""
        task, games, config = self.task, self.task.games, self.config
        states, steps, ended = task.observe(games), [], []
        for _ in range(config.updates * config.update_every):
            actions = self.choose(network(states), epsilon)
            rewards, discounts = task.step(games, actions)
            next_states = task.observe(games)
            capped = games["steps"] == config.max_steps
            discounts, done = end_episodes(discounts, games["over"].copy(), capped)
            steps.append(Step(states, actions, rewards, discounts, next_states, done))

            states = next_states
            if done.any():
                ended.append(games[done])
                task.restart(games, done)
                states = next_states.copy()
                states[done] = task.observe(games[done])

        for t in range(len(steps)):
            self.memory.add(*n_step_return(steps[t : t + config.n_step]))
        self.mean_reward = float(np.mean([step.rewards for step in steps]))
        return ended

    def iterate(self, epsilon: float, progress: float) -> tuple[float | None, list[np.ndarray]]:
        """Learn and play. Returns the loss and the games that ended. `progress` is 0 to 1."""
        config = self.config
        if len(self.memory) < config.warm_up:
            return None, self.play(forward_pass(self.model), epsilon)

        self.optimizer.learning_rate = config.learning_rate * (1 - progress if config.anneal else 1)
        batches = self.memory.sample((config.updates, config.batch_size), self.rng)
        if config.updates == 1:
            loss = self.learn(*batches)
            return loss, self.play(forward_pass(self.model), epsilon)

        network = forward_pass(self.model)  # a copy, which plays while the model learns
        learning = in_background(self.learn, *batches)
        ended = self.play(network, epsilon)
        return learning.result(), ended

    def parts(self) -> dict[str, Any]:
        """All that changes in training, beside the model."""
        names = "target", "optimizer", "memory", "rng"
        return {name: getattr(self, name) for name in names} | {"games": self.task.games}
