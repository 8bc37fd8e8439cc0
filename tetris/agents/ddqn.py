"""`ddqn` and its plain, raw and classic forms: key-press Tetris by Double DQN.

    python tetris/main.py --agent ddqn
    python tetris/main.py --agent ddqn-raw
    python tetris/main.py --agent ddqn-classic --no-double

Each gives a value for each of the eight keys. `ddqn-classic`, after Rock-Z/Tetris-RL, and
`ddqn-raw` see the whole screen as four planes. The others see the cells around the place where the
piece would land (`keyview.py`). `ddqn` is paid for a tidy board. The plain and raw agents are paid
only for the game's own events, and train under a ceiling (`keyrewards.py`). The update is in
`common/dqn.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from common import UserError, flags, modelfile
from common.backend import keras, seeded
from common.config import Style, mixed_games
from common.dqn import DQN, DQNConfig, Task
from common.evaluation import Player
from common.network import dense_layers, forward_pass
from common.run import Run
from tetris.agents import keyrewards, keyview
from tetris.game import KEYS, NO_PIECE, PREVIEWS, SHAPES, WIDTH, restart, screen, step_keys
from tetris.settings import KeyRules

PADDING = 4  # cells of wall at the sides of the planes, and of floor under them
SPARE = PADDING - 1  # of those, what the pooling networks crop
PLANES = 4
BOARD, FALLING, HELD, QUEUE = range(PLANES)
PATTERNS = 8  # of 2 by 2 cells, that `attention` learns to count
REACH = 6  # columns to each side of the piece, that `attention` can look at
# [piece, row, column] of each piece as it waits, and last an empty square for NO_PIECE.
ICONS = np.zeros((len(SHAPES) + 1, 4, 4), np.uint8)
ICONS[:NO_PIECE] = (SHAPES[:, 0]["columns"][:, None, :] >> np.arange(3, -1, -1)[:, None]) & 1


@dataclass(frozen=True)
class Config(KeyRules, keyrewards.Rewards, DQNConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*KeyRules.PLAYS_WITH, "planes")
    CURVE: ClassVar[Style] = Style(log=True)

    discount: flags.Fraction = 0.5
    """What a reward is worth if it comes one piece later, or else one key later."""
    planes: bool = False
    """See the whole screen as four planes, not the cells around the landing place."""
    pooling: bool = False
    """With --planes, sum the first convolution's outputs up each column."""
    attention: bool = False
    """With --pooling, learn to look at those sums from where the piece is."""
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
        if self.planes and self.more_heights:
            raise UserError("the planes have one size, so --more-heights does not apply. Drop it.")


TUNED = Config(
    agent="ddqn",
    gains=True,
    dueling=True,
    steps=10_000_000,
    games=256,
    batch_size=256,
    updates=16,
    learning_rate=2e-3,
    max_steps=10_000,
    final_epsilon=0.03,
    evaluations=2,
    eval_games=32,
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
    filters=(32, 32),
    hidden=(128,),
    steps=20_000_000,
    updates=24,
    learning_rate=3e-3,
    tau=0.1,
    n_step=8,
    action_gap=0.9,
    temperature=0.04,
    epsilon_decay=0.995,
    final_epsilon=0.005,
    evaluations=10,
    eval_games=64,
)
RAW = replace(
    PLAIN,
    agent="ddqn-raw",
    planes=True,
    pooling=True,
    attention=True,
    gains=False,
    filters=(24, 10),
    hidden=(128, 128),
    steps=8_000_000,
    evaluations=5,
    eval_games=200,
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
PRESETS = {"ddqn": TUNED, "ddqn-plain": PLAIN, "ddqn-raw": RAW, "ddqn-classic": CLASSIC}


def input_shape(config: Config) -> tuple[int, ...]:
    if config.planes:
        return config.height + PADDING, WIDTH + 2 * PADDING, PLANES
    return (keyview.INPUTS,)


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    """The view of `keyview.py`, or four planes: padded board, falling piece, hold and queue."""
    if not config.planes:
        return keyview.observe(games)
    planes = np.zeros((len(games), *input_shape(config)), np.uint8)
    planes[..., BOARD] = 1
    inside = planes[:, :-PADDING, PADDING:-PADDING]
    inside[..., BOARD], inside[..., FALLING] = screen(games)
    planes[:, :4, :4, HELD] = ICONS[games["held"]]
    for place in range(PREVIEWS):
        planes[:, :4, 4 * place : 4 * place + 4, QUEUE] = ICONS[games["queue"][:, place]]
    return planes


def reward(config: Config, events: keyrewards.Events) -> np.ndarray:
    return (
        config.line_reward * events.lines
        + config.piece_reward * events.locked
        + config.shaping * events.tidier
        + np.where(events.over, config.death_reward, config.step_reward)
    ).astype(np.float32)


def step(
    config: Config, run: Run, games: np.ndarray, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Press a key in each game. Returns the rewards and the discounts."""
    events = keyrewards.press(config, games, keys, run.curriculum)
    return reward(config, events), events.discounts


def pooled_convolutions(planes: Any, filters: tuple[int, ...]) -> Any:
    """The first convolution's outputs are summed up each column, so that what it learns on a low
    stack holds on a high one. The later ones slide sideways, and also see the highest sums, which
    tell them of a piece that is many columns away."""
    layers = keras.layers
    x = layers.Cropping2D(((0, SPARE), (SPARE, SPARE)))(planes)
    x = layers.Conv2D(filters[0], 3, activation="relu")(x)
    x = layers.AveragePooling2D((x.shape[1], 1))(x)
    x = layers.Rescaling(8.0)(layers.Reshape(x.shape[2:])(x))
    x = layers.Concatenate()([x, layers.RepeatVector(x.shape[1])(layers.GlobalMaxPooling1D()(x))])
    x = layers.Reshape((1, *x.shape[1:]))(x)
    for width in filters[1:]:
        x = layers.Conv2D(width, (1, 3), padding="same", activation="relu")(x)
    return layers.Flatten()(x)


def attention(planes: Any, filters: tuple[int, ...]) -> Any:
    """A network that learns to look at the board from where the piece is.

    The first convolution finds small patterns in the board and in the piece, which are summed up
    each column. The next slides sideways, and finds where such a piece would fit. The last slides
    over the piece alone. Each of its channels is a head of attention: a weight for every column.
    These weights move with the piece, so "a fit two columns to the left" is learned only once.
    """
    layers, (rows, columns) = keras.layers, planes.shape[1:3]
    cells = layers.Reshape((rows, columns, PLANES, 1))(planes)
    find_patterns = layers.Conv2D(PATTERNS, 2, activation="relu", use_bias=False)

    def column_sums(plane: int, scale: float) -> Any:
        x = layers.Cropping3D(((0, SPARE), (SPARE, SPARE), (plane, QUEUE - plane)))(cells)
        x = find_patterns(layers.Reshape(x.shape[1:4])(x))
        means = layers.Reshape(x.shape[2:])(layers.AveragePooling2D((x.shape[1], 1))(x))
        return layers.Rescaling(scale * x.shape[1])(means)

    board, piece = column_sums(BOARD, 0.5), column_sums(FALLING, 1.0)
    kind = layers.Rescaling(4.0)(layers.GlobalAveragePooling1D()(piece))
    fits = layers.Concatenate()([board, layers.RepeatVector(board.shape[1])(kind)])
    for width in filters[:-1]:
        fits = layers.Conv1D(width, 3, padding="same", activation="relu")(fits)

    heads = layers.Conv1D(filters[-1], 2 * REACH + 1, padding="same", use_bias=False)(piece)
    seen = layers.Dot(axes=1)([heads, layers.Concatenate()([fits, piece])])
    held_and_next = layers.Cropping3D(((0, rows - 4), (0, columns - 4), (HELD, 0)))(cells)
    return layers.Concatenate()([layers.Flatten()(seen), kind, layers.Flatten()(held_and_next)])


def build_network(config: Config) -> keras.Model:
    x = inputs = keras.Input(input_shape(config))
    if config.planes and config.pooling and config.attention:
        x = attention(inputs, config.filters)
    elif config.planes and config.pooling:
        x = pooled_convolutions(inputs, config.filters)
    elif config.planes:
        for width in config.filters:
            x = keras.layers.Conv2D(width, 3, padding="same", activation="relu")(x)
        x = keras.layers.Flatten()(x)
    elif config.gains:
        x = keyview.find_fits(*keyview.split(inputs), config.filters)
    else:
        x, pieces = keyview.split(inputs)
        for width in config.filters:
            x = keras.layers.Conv1D(width, min(3, x.shape[1]), activation="relu")(x)
        x = keras.layers.Concatenate()([keras.layers.Flatten()(x), pieces])
    x = dense_layers(x, config.hidden)
    values = keras.layers.Dense(KEYS)(x)
    if config.dueling:  # most keys change little, and so need not each learn what a board is worth
        values = keras.layers.Add()([keras.layers.Dense(1)(x), keras.layers.Rescaling(0.2)(values)])
    return keras.Model(inputs, values, name=modelfile.model_name("tetris", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, input_shape(config), KEYS)
    network = forward_pass(model)
    return Player(config, lambda games: network(observe(config, games)), step_keys)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    config = keyrewards.with_source_rewards(config)
    with seeded(config.seed, config.gpu):
        model = build_network(config)
    games = mixed_games(config, config.variants(), config.games, run.training_seed)
    task = Task(games, partial(observe, config), partial(step, config, run), restart)
    learner = DQN(model, config, task)
    run.keep(model, **learner.parts())

    yield model
    while run.going():
        epsilon = config.epsilon(run.steps)
        loss, ended = learner.iterate(epsilon, run.progress)
        numbers = {"epsilon": epsilon, "loss": loss, "reward": learner.mean_reward}
        run.record(config.steps_an_iteration, ended, **numbers)
        yield model
