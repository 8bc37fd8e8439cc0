"""The DQN loop of the agents that choose among the four directions: all but `ppo`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from common import flags
from common.backend import keras
from common.dqn import DQNConfig, epsilon_greedy, q_learner
from common.network import forward_pass
from common.replay import ReplayMemory
from common.run import Run
from snake import game as rules
from snake.settings import Rules


@dataclass(frozen=True)
class SnakeDQNConfig(Rules, DQNConfig):
    double: bool = True
    """Use Double DQN."""
    epsilon_decay: flags.Fraction = 0.999
    """Epsilon is multiplied by this after each step of the games."""
    food_reward: flags.Reward = 1.0
    """The reward for a food."""
    death_reward: flags.Reward = -1.0
    """The reward for dying or starving."""
    step_reward: flags.Reward = 0.0
    """The reward for any other step."""
    max_steps: flags.Limit = 0
    """The cap on a training game, which is not punished as a death. 0 is none."""


def q_learning(
    config: SnakeDQNConfig,
    run: Run,
    model: keras.Model,
    observe: Callable[[np.ndarray], np.ndarray],
) -> Iterator[keras.Model]:
    """Yields the model after each pass, for `main.py` to evaluate."""
    rng = np.random.default_rng(config.seed)
    learner = q_learner(model, config.tau, config.double)
    memory = ReplayMemory(config.memory)
    games = config.new_games(config.games, run.training_seed)
    run.keep(model, learner=learner, memory=memory, games=games, rng=rng)

    network = forward_pass(model)  # these networks run as graphs, which follow their weights
    states = observe(games)
    while run.going():
        # Move once in every game.
        epsilon = max(config.epsilon_decay ** (run.steps // config.games), config.final_epsilon)
        actions = epsilon_greedy(network(states), epsilon, rng)
        scores = games["score"].copy()
        rules.step(games, actions)

        # Remember it.
        over = games["over"].copy()
        other_rewards = np.where(over, config.death_reward, config.step_reward)
        rewards = np.where(games["score"] > scores, config.food_reward, other_rewards)
        discounts = np.float32(config.discount) * ~over
        next_states = observe(games)
        memory.add(states, actions, rewards.astype(np.float32), discounts, next_states)
        over |= games["steps"] == config.max_steps
        ended = games[over]
        rules.restart(games, over)
        states = observe(games) if len(ended) else next_states

        # Learn from a batch of memories.
        if len(memory) >= config.warm_up:
            learner.update(config.rate(run), *memory.sample(config.batch_size, rng))

        run.record(config.games, [ended], epsilon=epsilon, loss=learner.loss)
        yield model
