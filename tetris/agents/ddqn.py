"""`ddqn` and `ddqn-classic`: Tetris from key presses by Double DQN, after Rock-Z/Tetris-RL.

    python tetris/main.py --agent ddqn
    python tetris/main.py --agent ddqn-classic --no-double

Both have three convolutions and three dense layers, and give a value for each of the eight keys.
`ddqn-classic` sees the whole screen as four planes. `ddqn` sees the cells around its ghost, and its
convolutions slide only sideways. `keyview.py` has that view, and `keyrewards.py`
the rewards of both.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import keras
from common.config import Style
from common.dqn import DQNConfig, epsilon_greedy, q_learner
from common.evaluation import Player
from common.network import forward_pass, relu_layers
from common.replay import ReplayMemory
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

    planes: bool = False
    """See the whole screen as four planes, not the cells around the ghost."""
    filters: flags.Widths = (32, 32, 32)
    """The channels of each convolution."""
    hidden: flags.Widths = (128, 128)
    """The widths of the dense layers before the last."""
    double: bool = True
    """Use Double DQN. Without it, plain DQN."""
    update_every: flags.Count = 1
    """Steps of the games between two updates."""
    epsilon_decay: flags.Fraction = 0.999
    """Epsilon is multiplied by this after each step of the games."""
    max_steps: flags.Limit = 10_000
    """The cap on a training game, which is not punished as a death. 0 is none."""

    def __post_init__(self) -> None:
        super().__post_init__()
        keyrewards.check(self)


TUNED = Config(
    agent="ddqn",
    steps=6_000_000,
    batch_size=256,
    final_epsilon=0.03,
    evaluations=5,
    eval_games=64,
)
CLASSIC = replace(
    TUNED,
    **vars(keyrewards.SOURCE_REWARDS),
    agent="ddqn-classic",
    steps=10_000_000,
    planes=True,
    filters=(64, 128, 128),
    games=8,
    warm_up=256,
    learning_rate=2e-3,
    anneal=False,
    tau=0.005,
    update_every=2,
    epsilon_decay=0.9999,
    final_epsilon=0.05,
    games_per_row=1,
    evaluations=100,
    eval_games=16,
    eval_steps=500,
)
PRESETS = {"ddqn": TUNED, "ddqn-classic": CLASSIC}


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
    else:
        x = keyview.read_view(inputs, config.filters, tell_pieces=False)
    for layer in [*relu_layers(config.hidden), keras.layers.Dense(KEYS)]:
        x = layer(x)
    return keras.Model(inputs, x, name=modelfile.model_name("tetris", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, input_shape(config), KEYS)
    network = forward_pass(model)
    return Player(config, lambda games: network(observe(config, games)), step_keys)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    """Yields the model after each pass, for `main.py` to evaluate."""
    keras.utils.set_random_seed(config.seed)
    rng = np.random.default_rng(config.seed)
    model = build_network(config)
    learner = q_learner(model, config.tau, config.double)
    memory = ReplayMemory(config.memory)
    games = config.new_games(config.games, run.training_seed)
    run.keep(model, learner=learner, memory=memory, games=games, rng=rng)

    network = forward_pass(model)  # a graph, which follows the weights
    while run.going():
        # Press a key in every game, and remember what came of it.
        passes = run.steps // config.games
        epsilon = max(config.epsilon_decay**passes, config.final_epsilon)
        states = observe(config, games)
        pressed = epsilon_greedy(network(states), epsilon, rng)
        rewards, discounts = keyrewards.step(config, games, pressed)
        memory.add(states, pressed, rewards, discounts, observe(config, games))
        done = games["over"] | (games["steps"] == config.max_steps)
        ended = games[done]
        restart(games, done)

        if len(memory) >= config.warm_up and passes % config.update_every == 0:
            learner.update(config.rate(run), *memory.sample(config.batch_size, rng))

        run.record(config.games, [ended], epsilon=epsilon, loss=learner.loss)
        yield model
