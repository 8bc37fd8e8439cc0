"""Stable-Baselines3 and SBX, with our games, inputs, networks and sizes, on every core."""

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
from snake.agents import dqn, pictures, ppo
from tetris.agents import ddqn, keyview
from tetris.agents import ppo as tetris_ppo

PIECES = keyview.INPUTS - keyview.POSE  # the inputs that tell the pieces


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
        step = getattr(self.rules, "step_keys", None) or self.rules.step
        step(self.games, self.actions)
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


class FindFits(nn.Module):
    def __init__(self, channels, pieces):
        super().__init__()
        self.first, self.second = nn.Conv1d(channels, 32, 3), nn.Conv1d(32, 32, 3)
        self.biases, self.gains = nn.Linear(pieces, 32, False), nn.Linear(pieces, 32)

    def forward(self, inputs):
        columns, pieces = inputs
        x = torch.relu(self.first(columns) + self.biases(pieces)[..., None])
        x = torch.relu(self.second(x)) * self.gains(pieces)[..., None]
        return torch.cat([x.flatten(1), pieces], 1)


def split_view(x):
    view = x[:, : keyview.POSE].unflatten(1, (keyview.COLUMNS, keyview.ROWS))
    return view.transpose(1, 2), x[:, keyview.POSE :]


class ReadScreen(nn.Module):
    SHAPE = tetris_ppo.COLUMNS, 1 + tetris_ppo.ROWS
    CELLS = SHAPE[0] * SHAPE[1]

    def __init__(self):
        super().__init__()
        self.patterns = nn.Conv2d(1, 8, 2)
        self.pieces = nn.Linear(tetris_ppo.input_shape(tetris_ppo.RAW)[0] - self.CELLS, 64)

    def forward(self, x):
        board, pieces = x[:, : self.CELLS].unflatten(1, (1, *self.SHAPE)), x[:, self.CELLS :]
        return torch.relu(self.patterns(board)).sum(3) / 2, torch.relu(self.pieces(pieces))


class Attention(nn.Module):
    OUTPUTS = 10 * (24 + 8) + 8 + 32

    def __init__(self):
        super().__init__()
        self.patterns = nn.Conv2d(1, 8, 2, bias=False)
        self.fits, self.heads = nn.Conv1d(16, 24, 3, 1, 1), nn.Conv1d(8, 10, 13, 1, 6, bias=False)

    def column_sums(self, plane):
        return torch.relu(self.patterns(plane[:, None, :-3, 3:-3])).sum(2)

    def forward(self, x):
        board, piece = self.column_sums(x[..., 0]) / 2, self.column_sums(x[..., 1])
        kind = 4 * piece.mean(2, keepdim=True)
        fits = torch.relu(self.fits(torch.cat([board, kind.expand_as(board)], 1)))
        seen = self.heads(piece) @ torch.cat([fits, piece], 1).transpose(1, 2)
        return torch.cat([part.flatten(1) for part in (seen, kind, x[:, :4, :4, 2:])], 1)


def dense(inputs, width):
    return nn.Linear(inputs, width), nn.ReLU()


# Each agent's inputs, number of actions, and network without its last layer.
AGENTS = {
    "snake ppo": (
        lambda games: ppo.observe(ppo.TUNED, games),
        3,
        lambda: [*dense(*ppo.input_shape(ppo.TUNED), 128), *dense(128, 64)],
    ),
    "snake ppo-raw": (
        lambda games: ppo.observe(ppo.RAW, games),
        3,
        lambda: [
            Apply(lambda x: x / pictures.FULL),
            *dense(*ppo.input_shape(ppo.RAW), 128),
            *dense(128, 64),
        ],
    ),
    "tetris ppo": (
        keyview.observe,
        8,
        lambda: [Apply(split_view), FindFits(keyview.ROWS, PIECES), *dense(9 * 32 + PIECES, 128)],
    ),
    "tetris ppo-raw": (
        lambda games: tetris_ppo.observe(tetris_ppo.RAW, games),
        8,
        lambda: [ReadScreen(), FindFits(8, 64), *dense(8 * 32 + 64, 128)],
    ),
    "tetris ddqn-raw": (
        lambda games: ddqn.observe(ddqn.RAW, games),
        8,
        lambda: [Attention(), *dense(Attention.OUTPUTS, 128), *dense(128, 128)],
    ),
    "flappy pg": (
        lambda games: pg.observe(pg.PRESETS["pg"], games),
        2,
        lambda: [
            Apply(lambda x: x.flatten(2).transpose(1, 2) / 128),
            *(nn.Conv1d(36, 16, 4, 2), nn.ReLU(), nn.Conv1d(16, 16, 5, 2, 2), nn.ReLU()),
            *(nn.Flatten(), *dense(400, 96)),
        ],
    ),
    "snake lstm": (
        lambda games: dqn.six_numbers(games, 4),
        4,
        lambda: [
            Apply(lambda x: x / 60 - 2),
            nn.LSTM(6, 64, batch_first=True),
            Apply(lambda result: result[1][0][0]),
        ],
    ),
    "snake grid": (
        dqn.whole_board,
        4,
        lambda: [
            Apply(lambda x: x.permute(0, 3, 1, 2) / dqn.FULL),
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


def training(game, agent, steps, sbx=False):
    """Steps a second, once it has warmed up."""
    config = importlib.import_module(f"{game}.agents").PRESETS[agent]
    observe, actions, build = AGENTS[f"{game} {agent}"]
    games = Games(importlib.import_module(f"{game}.game"), config, observe, actions)
    policy = {
        "features_extractor_class": Trunk,
        "features_extractor_kwargs": {"build": build},
        "net_arch": [],
    }
    same = {"policy_kwargs": policy, "batch_size": config.batch_size, "device": "cpu"}
    if sbx:  # it has no shared trunk: its policy and its value each get the hidden layers
        from flax.linen import relu
        from sbx import PPO as JaxPPO

        same["policy_kwargs"] = {"net_arch": list(config.hidden), "activation_fn": relu}
        model = JaxPPO("MlpPolicy", games, n_steps=config.rollout, n_epochs=config.epochs, **same)
    elif hasattr(config, "rollout"):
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
