"""`ddqn`, `ddqn-plain` and `ddqn-classic`: key-press Tetris by Double DQN, after Rock-Z/Tetris-RL.

    python tetris/main.py --agent ddqn
    python tetris/main.py --agent ddqn-plain
    python tetris/main.py --agent ddqn-classic --no-double

Each gives a value for each of the eight keys. `ddqn-classic` sees the whole screen as four planes.
The others see the cells around their ghost, and their convolutions slide only sideways. `ddqn` is
paid for a tidy board. `ddqn-plain` is paid only for the game's own events, and trains under a
ceiling. `ppo` shares that view and those rewards, so they are in `keyview.py` and `keyrewards.py`.
The update is in `common/dqn.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import keras
from common.config import Style
from common.dqn import DQN, DQNConfig, Task
from common.evaluation import Player
from common.network import forward_pass, relu_layers
from common.run import Run
from tetris.agents import keyrewards, keyview
from tetris.game import KEYS, NO_PIECE, PREVIEWS, SHAPES, WIDTH, restart, screen, step_keys
from tetris.settings import KeyRules

PADDING = 4  # cells of wall at the sides of the planes, and of floor under them
PLANES = 4
# [piece, row, column] of each piece as it waits, and last an empty square for NO_PIECE.
ICONS = np.zeros((len(SHAPES) + 1, 4, 4), np.uint8)
ICONS[:NO_PIECE] = SHAPES[:, 0]["columns"][:, None, :] >> np.arange(3, -1, -1)[:, None] & 1


@dataclass(frozen=True)
class Config(KeyRules, keyrewards.Rewards, DQNConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*KeyRules.PLAYS_WITH, "planes")
    CURVE: ClassVar[Style] = Style(log=True)

    discount: flags.Fraction = 0.5
    """What a reward is worth if it comes one piece later, or else one key later."""
    planes: bool = False
    """See the whole screen as four planes, not the cells around the ghost."""
    gains: bool = False
    """Let the pieces set the biases and gains of the sideways convolutions, as `ppo` does."""
    dueling: bool = False
    """Give each key's value as the state's value plus a small part of its own."""
    filters: flags.Widths = (32, 32, 32)
    """The channels of each convolution."""
    hidden: flags.Widths = (128, 128)
    """The widths of the dense layers before the last."""

    def __post_init__(self) -> None:
        super().__post_init__()
        keyrewards.check(self)


TUNED = Config(
    agent="ddqn",
    steps=6_000_000,
    batch_size=256,
    updates=8,
    max_steps=10_000,
    final_epsilon=0.03,
    evaluations=5,
    eval_games=64,
)
PLAIN = replace(
    TUNED,
    agent="ddqn-plain",
    shaping=0.0,
    line_reward=1.0,
    piece_reward=0.15,
    step_reward=-0.01,
    death_reward=-1.0,
    ceiling=4,
    ceiling_rise=7,
    discount=0.8,
    gains=True,
    dueling=True,
    filters=(32, 32),
    hidden=(128,),
    steps=20_000_000,
    games=256,
    updates=24,
    learning_rate=3e-3,
    tau=0.1,
    n_step=8,
    action_gap=0.9,
    temperature=0.04,
    epsilon_decay=0.995,
    final_epsilon=0.005,
    evaluations=10,
)
CLASSIC = Config(  # Rock-Z/Tetris-RL
    agent="ddqn-classic",
    height=20,
    randomizer="bag",
    steps=10_000_000,
    planes=True,
    filters=(64, 128, 128),
    hidden=(128, 128),
    **keyrewards.SOURCE_REWARDS,
    games=8,
    memory=100_000,
    warm_up=256,
    batch_size=256,
    update_every=2,
    updates=1,
    learning_rate=2e-3,
    anneal=False,
    double=True,
    tau=0.005,
    first_epsilon=1,
    epsilon_decay=0.9999,
    final_epsilon=0.05,
    max_steps=10_000,
    games_per_row=1,
    evaluations=100,
    eval_games=16,
    eval_steps=500,
)
PRESETS = {"ddqn": TUNED, "ddqn-plain": PLAIN, "ddqn-classic": CLASSIC}


def input_shape(config: Config) -> tuple[int, ...]:
    if config.planes:
        return config.height + PADDING, WIDTH + 2 * PADDING, PLANES
    return (keyview.INPUTS,)


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    """The ghost's view, or these planes: the padded board, the falling piece, hold and queue."""
    if not config.planes:
        return keyview.observe(games)
    planes = np.zeros((len(games), *input_shape(config)), np.uint8)
    planes[..., 0] = 1
    inside = planes[:, :-PADDING, PADDING:-PADDING]
    inside[..., 0], inside[..., 1] = screen(games)
    planes[:, :4, :4, 2] = ICONS[games["held"]]
    for place in range(PREVIEWS):
        planes[:, :4, 4 * place : 4 * place + 4, 3] = ICONS[games["queue"][:, place]]
    return planes


def build_network(config: Config) -> keras.Model:
    x = inputs = keras.Input(input_shape(config))
    if config.planes:
        for width in config.filters:
            x = keras.layers.Conv2D(width, 3, padding="same", activation="relu")(x)
        x = keras.layers.Flatten()(x)
    elif config.gains:
        x = keyview.find_fits(inputs, config.filters)
    else:
        x, pieces = keyview.split(inputs)
        for width in config.filters:
            x = keras.layers.Conv1D(width, min(3, x.shape[1]), activation="relu")(x)
        x = keras.layers.Concatenate()([keras.layers.Flatten()(x), pieces])
    for layer in relu_layers(config.hidden):
        x = layer(x)
    values = keras.layers.Dense(KEYS)(x)
    if config.dueling:  # most keys change little, and so need not each learn what a board is worth
        values = keras.layers.Add()([keras.layers.Dense(1)(x), keras.layers.Rescaling(0.2)(values)])
    return keras.Model(inputs, values, name=modelfile.model_name("tetris", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, input_shape(config), KEYS)
    network = forward_pass(model)
    return Player(config, lambda games: network(observe(config, games)), step_keys)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    keras.utils.set_random_seed(config.seed)
    model = build_network(config)
    games = config.new_games(config.games, run.training_seed)

    def step(games: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return keyrewards.step(config, games, keys, run.curriculum)

    learner = DQN(model, config, Task(games, partial(observe, config), step, restart))
    run.keep(model, **learner.parts())

    while run.going():
        epsilon = config.epsilon(run.steps)
        loss, ended = learner.iterate(epsilon, run.progress)
        run.record(config.steps_an_iteration, ended, epsilon=epsilon, loss=loss)
        yield model
