"""`lstm`, `rnn`, `rescnn`, their `-classic` forms and `grid`: DQN, after Michciak/AMLM_project.

    python snake/main.py --agent lstm
    python snake/main.py --agent rescnn-classic --board 12x12 --step-reward -1 --max-steps 0
    python snake/main.py --agent grid

All give a value for each of the four directions, are rewarded for food and penalised for dying, and
learn by the update in `common/dqn.py`. `grid` sees the whole board. The others see six numbers and
not the body, though a recurrent network can tell from its last few steps where its neck lies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import keras, seeded
from common.dqn import DQN, DQNConfig, Task
from common.evaluation import Player
from common.kernels import kernel
from common.network import dense_layers, forward_pass
from common.run import Run
from snake import game as rules
from snake.settings import Rules

NUMBERS, CELL = 6, 20  # the six numbers are in pixels, at 20 to a cell
PLANES, FULL = 3, 63  # a plane's cells are bytes, in which 63 stands for 1
BLOCKED, STAYS, FOOD = range(PLANES)


@dataclass(frozen=True)
class Config(Rules, DQNConfig):
    food_reward: flags.Reward = 1.0
    """The reward for a food."""
    death_reward: flags.Reward = -1.0
    """The reward for dying or starving."""
    step_reward: flags.Reward = 0.0
    """The reward for any other step."""


@dataclass(frozen=True)
class NumbersConfig(Config):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*Rules.PLAYS_WITH, "history")

    history: Annotated[int, flags.whole(1, rules.HISTORY - 1)] = 1
    """How many of its latest steps the network is given."""
    scale_inputs: bool = True
    """Measure positions from the middle of the board, in about the range -2 to 2."""
    units: Annotated[int, flags.whole(1, 1024)] = 64
    """The width of the recurrent layer of lstm and rnn."""


@dataclass(frozen=True)
class GridConfig(Config):
    filters: flags.Widths = (16, 32)
    """The channels of each stage. Each stage halves the picture."""
    blocks: Annotated[int, flags.whole(1, 8)] = 1
    """Residual blocks in each stage."""
    batch_norm: bool = False
    """Put batch normalisation after each convolution."""
    hidden: flags.Widths = (128,)
    """The widths of the dense layers."""


TUNED = NumbersConfig(
    steps=1_000_000,
    games=64,
    discount=0.9,
    batch_size=256,
    updates=16,
    learning_rate=3e-3,
    final_epsilon=0.02,
    eval_games=100,
)
CLASSIC = NumbersConfig(  # Michciak/AMLM_project
    board="32x24",
    steps=50_000,
    games=1,
    discount=0.95,
    memory=2_000,
    warm_up=32,
    batch_size=32,
    update_every=1,
    updates=1,
    learning_rate=1e-3,
    anneal=False,
    tau=1,
    double=False,
    first_epsilon=1,
    epsilon_decay=0.995,
    final_epsilon=0.01,
    food_reward=10,
    death_reward=-10,
    step_reward=0,
    max_steps=500,
    history=1,
    units=64,
    scale_inputs=False,
    games_per_row=1,
    eval_steps=2_000,
)
GRID = GridConfig(
    agent="grid",
    steps=600_000,
    games=64,
    discount=0.95,
    memory=50_000,
    batch_size=128,
    updates=8,
    learning_rate=1.5e-3,
    final_epsilon=0.01,
    eval_games=100,
)
PRESETS = {
    "lstm": replace(TUNED, agent="lstm", history=4),
    "rnn": replace(TUNED, agent="rnn", history=4),
    "rescnn": replace(TUNED, agent="rescnn", steps=500_000, batch_size=128, learning_rate=5e-4),
    "lstm-classic": replace(CLASSIC, agent="lstm-classic"),
    "rnn-classic": replace(CLASSIC, agent="rnn-classic"),
    "rescnn-classic": replace(CLASSIC, agent="rescnn-classic"),
    "grid": GRID,
}


@kernel
def six_numbers(games: np.ndarray, history: int) -> np.ndarray:
    """The head's x and y, the food's x and y, and the head's last step in x and y.

    There is a row for each of a game's latest steps, oldest first. A new game repeats its start.
    """
    states = np.empty((len(games), history, NUMBERS), np.float32)
    for i, game in enumerate(games):
        for t in range(history):
            back = min(history - 1 - t, game.moves)
            x, y = rules.position(game, rules.segment(game, back))
            last_x, last_y = rules.position(game, rules.segment(game, min(back + 1, game.moves)))
            food_x, food_y = rules.position(game, game.foods[(game.moves - back) % rules.HISTORY])
            for j, cells in enumerate((x, y, food_x, food_y, x - last_x, y - last_y)):
                states[i, t, j] = CELL * cells
    return states


@kernel
def whole_board(games: np.ndarray) -> np.ndarray:
    """Three planes: walls and body, how long each body cell stays, and food.

    The board is laid on a field of walls almost twice its size, with the head in the middle. All of
    it stays in view, and "the cell to my left" is always the same input.
    """
    columns, rows = games[0].columns, games[0].rows
    states = np.zeros((len(games), 2 * rows - 1, 2 * columns - 1, PLANES), np.uint8)
    for i, game in enumerate(games):
        for row in range(2 * rows - 1):
            for column in range(2 * columns - 1):
                x, y = rules.destination(game, game.x, game.y, column - columns + 1, row - rows + 1)
                if rules.on_board(game, x, y):
                    wait = rules.moves_until_free(game, x, y)
                    states[i, row, column, BLOCKED] = FULL * (wait > 1)
                    states[i, row, column, STAYS] = FULL * wait // game.length
                    is_food = y * columns + x == game.food
                    states[i, row, column, FOOD] = 4 * FULL * is_food  # one cell must stand out
                else:
                    states[i, row, column, BLOCKED] = FULL
    return states


def observe(config: Any, games: np.ndarray) -> np.ndarray:
    return (
        whole_board(games) if isinstance(config, GridConfig) else six_numbers(games, config.history)
    )


def reward(config: Config, ate: np.ndarray, over: np.ndarray) -> np.ndarray:
    other_rewards = np.where(over, config.death_reward, config.step_reward)
    return np.where(ate, config.food_reward, other_rewards)


def step(config: Config, games: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, float]:
    """Move once in every game. Returns each move's reward, and the discount."""
    scores = games["score"].copy()
    rules.step(games, actions)
    return reward(config, games["score"] > scores, games["over"]), config.discount


def residual_cnn(x: Any, widths: Sequence[int], blocks: int, stride: int, batch_norm: bool) -> Any:
    """A convolution, then `blocks` blocks at each width, flattened.

    The first convolution, and the first block of each later width, move by `stride`.
    """

    def convolve(x: Any, width: int, size: int, stride: int) -> Any:
        x = keras.layers.Conv2D(width, size, stride, "same")(x)
        return keras.layers.BatchNormalization()(x) if batch_norm else x

    def block(x: Any, width: int, stride: int) -> Any:
        """ReLU(x + two convolutions of x): it has only to learn a correction to its input."""
        y = convolve(keras.layers.ReLU()(convolve(x, width, 3, stride)), width, 3, 1)
        x = x if x.shape == y.shape else convolve(x, width, 1, stride)
        return keras.layers.ReLU()(keras.layers.Add()([x, y]))

    x = keras.layers.ReLU()(convolve(x, widths[0], 3, stride))
    for stage, width in enumerate(widths):
        for number in range(blocks):
            x = block(x, width, stride if stage and not number else 1)
    return keras.layers.Flatten()(x)


def read_numbers(config: NumbersConfig, x: Any) -> Any:
    if config.scale_inputs:
        columns, rows = rules.read_board(config.board)
        scale = [4 / (CELL * columns), 4 / (CELL * rows)] * 2 + [1 / CELL] * 2
        x = keras.layers.Rescaling(scale, offset=[-2.0] * 4 + [0.0] * 2)(x)
    if config.agent.startswith("rescnn"):
        image = keras.layers.Reshape((config.history, NUMBERS, 1))(x)
        x = residual_cnn(image, widths=(32, 64), blocks=2, stride=1, batch_norm=True)
        return keras.layers.Dense(512, "relu")(keras.layers.Dense(1024, "relu")(x))
    recurrent = keras.layers.LSTM if config.agent.startswith("lstm") else keras.layers.SimpleRNN
    return recurrent(config.units, unroll=True)(x)


def read_board(config: GridConfig, x: Any) -> Any:
    x = keras.layers.Rescaling(1 / FULL)(x)
    x = residual_cnn(x, config.filters, config.blocks, stride=2, batch_norm=config.batch_norm)
    return dense_layers(x, config.hidden)


def build_network(config: Any) -> keras.Model:
    example = observe(config, config.new_games(1, 0))[0]
    inputs = keras.Input(example.shape, dtype=example.dtype.name)
    x = (read_board if isinstance(config, GridConfig) else read_numbers)(config, inputs)
    return keras.Model(inputs, keras.layers.Dense(4)(x), name=modelfile.model_name("snake", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, observe(config, config.new_games(1, 0)).shape[1:], 4)
    network = forward_pass(model)
    return Player(config, lambda games: network(observe(config, games)), rules.step)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    with seeded(config.seed, config.gpu):
        model = build_network(config)
    games = config.new_games(config.games, run.training_seed)
    task = Task(games, partial(observe, config), partial(step, config), rules.restart)
    learner = DQN(model, config, task)
    run.keep(model, **learner.parts())

    yield model
    while run.going():
        epsilon = config.epsilon(run.steps)
        loss, ended = learner.iterate(epsilon, run.progress)
        numbers = {"epsilon": epsilon, "loss": loss, "reward": learner.mean_reward}
        run.record(config.steps_an_iteration, ended, **numbers)
        yield model
