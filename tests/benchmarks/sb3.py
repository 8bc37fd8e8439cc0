"""Stable-Baselines3 on our games, with our agents' inputs, networks and sizes, on every core."""

import importlib
import time

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from flappy.agents import pg
from snake.agents import grid, ppo, six_numbers


class Games(VecEnv):
    """Our batched engine, so that the game costs both sides the same."""

    def __init__(self, rules, config, observe, actions):
        self.rules, self.observe, self.render_mode = rules, observe, None
        self.games = config.new_games(config.games, 0)
        example = observe(self.games)[0]
        inputs = spaces.Box(0, 254, example.shape, example.dtype)  # 255 would count as a photo
        super().__init__(config.games, inputs, spaces.Discrete(actions))
        self.infos = [{} for _ in self.games]

    def reset(self):
        return self.observe(self.games)

    def step_async(self, actions):
        turning = self.action_space.n == ppo.MOVES
        self.actions = ppo.TURNS[self.games["heading"], actions] if turning else actions

    def step_wait(self):
        scores = self.games["score"].copy()
        self.rules.step(self.games, self.actions)
        over = self.games["over"].copy()
        rewards = (self.games["score"] - scores - over).astype(np.float32)
        self.rules.restart(self.games, over)
        return self.observe(self.games), rewards, over, self.infos

    def get_attr(self, name, indices=None):
        return [getattr(self, name)] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = None


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Residual(nn.Module):
    def __init__(self, inputs, width, stride):
        super().__init__()
        self.path = nn.Sequential(
            nn.Conv2d(inputs, width, 3, stride, 1), nn.ReLU(), nn.Conv2d(width, width, 3, 1, 1)
        )
        self.shortcut = nn.Identity() if inputs == width else nn.Conv2d(inputs, width, 1, stride)

    def forward(self, x):
        return torch.relu(self.path(x) + self.shortcut(x))


def dense(inputs, width):
    return nn.Linear(inputs, width), nn.ReLU()


# Each agent's inputs, number of actions, and network without its last layer.
AGENTS = {
    "ppo": (ppo.observe, 3, lambda: [*dense(ppo.INPUTS, 128), *dense(128, 64)]),
    "pg": (
        lambda games: pg.observe(pg.PRESETS["pg"], games),
        2,
        lambda: [
            Apply(lambda x: x.flatten(2).transpose(1, 2) / 128),
            *(nn.Conv1d(36, 16, 4, 2), nn.ReLU(), nn.Conv1d(16, 16, 5, 2, 2), nn.ReLU()),
            *(nn.Flatten(), *dense(400, 96)),
        ],
    ),
    "lstm": (
        lambda games: six_numbers.observe(games, 4),
        4,
        lambda: [
            Apply(lambda x: x / 60 - 2),
            nn.LSTM(6, 64, batch_first=True),
            Apply(lambda result: result[1][0][0]),
        ],
    ),
    "grid": (
        grid.observe,
        4,
        lambda: [
            Apply(lambda x: x.permute(0, 3, 1, 2) / grid.FULL),
            *(nn.Conv2d(3, 16, 3, 2, 1), nn.ReLU(), Residual(16, 16, 1), Residual(16, 32, 2)),
            *(nn.Flatten(), *dense(6 * 6 * 32, 128)),
        ],
    ),
}


class Trunk(BaseFeaturesExtractor):
    def __init__(self, space, build):
        layers = nn.Sequential(*build())
        super().__init__(space, layers(torch.zeros(1, *space.shape)).shape[1])
        self.layers = layers

    def forward(self, x):
        return self.layers(x)


def training(game, agent, steps):
    """Steps a second, once it has warmed up."""
    config = importlib.import_module(f"{game}.agents").PRESETS[agent]
    observe, actions, build = AGENTS[agent]
    games = Games(importlib.import_module(f"{game}.game"), config, observe, actions)
    policy = {
        "features_extractor_class": Trunk,
        "features_extractor_kwargs": {"build": build},
        "net_arch": [],
    }
    same = {"policy_kwargs": policy, "batch_size": config.batch_size, "device": "cpu"}
    if hasattr(config, "rollout"):
        model = PPO("MlpPolicy", games, n_steps=config.rollout, n_epochs=config.epochs, **same)
    else:
        model = DQN(
            "MlpPolicy",
            games,
            buffer_size=config.memory,
            learning_starts=config.warm_up,
            train_freq=1,
            tau=config.tau,
            target_update_interval=config.games,
            **same,
        )
    model.learn(steps // 5)
    before, started = model.num_timesteps, time.perf_counter()
    model.learn(steps - before, reset_num_timesteps=False)
    return (model.num_timesteps - before) / (time.perf_counter() - started)
