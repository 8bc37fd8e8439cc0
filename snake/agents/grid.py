"""`grid`: DQN with a ResidualCNN that sees the whole board as a matrix.

    python snake/main.py --agent grid

The board is laid on a field of walls almost twice its size, so placed that the head is in the
middle. All of it stays in view, and "the cell to my left" is always the same input. The three
planes are walls and body, how long each body cell stays, and food. It is rewarded for food and
punished for dying, and learns by the DQN loop in `snake/agents/qlearning.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from common import flags, modelfile
from common.backend import keras
from common.evaluation import Player
from common.kernels import kernel
from common.network import forward_pass, relu_layers
from common.run import Run
from snake import game as rules
from snake.agents.qlearning import SnakeDQNConfig, q_learning
from snake.agents.residual import residual_cnn

PLANES = 3
BLOCKED, STAYS, FOOD = range(PLANES)
FULL = 63


@dataclass(frozen=True)
class Config(SnakeDQNConfig):
    filters: flags.Widths = (16, 32)
    """The channels of each stage. Each stage halves the picture."""
    blocks: Annotated[int, flags.whole(1, 8)] = 1
    """Residual blocks in each stage."""
    batch_norm: bool = False
    """Put batch normalisation after each convolution."""
    hidden: flags.Widths = (128,)
    """The widths of the dense layers."""


def input_shape(config: Config) -> tuple[int, int, int]:
    columns, rows = rules.read_board(config.board)
    return 2 * rows - 1, 2 * columns - 1, PLANES


PRESETS = {
    "grid": Config(
        agent="grid",
        steps=600_000,
        games=64,
        discount=0.95,
        memory=50_000,
        batch_size=128,
        learning_rate=1.5e-3,
        final_epsilon=0.01,
        eval_games=100,
    )
}


@kernel
def observe(games: np.ndarray) -> np.ndarray:
    columns, rows = games[0].columns, games[0].rows
    states = np.zeros((len(games), 2 * rows - 1, 2 * columns - 1, PLANES), np.uint8)
    for i, game in enumerate(games):
        left, top = columns - 1 - game.x, rows - 1 - game.y
        states[i, :, :, BLOCKED] = FULL
        board = states[i, top : top + rows, left : left + columns]
        for y in range(rows):
            for x in range(columns):
                wait = rules.moves_until_free(game, x, y)
                board[y, x, BLOCKED] = FULL * (wait > 1)
                board[y, x, STAYS] = FULL * wait // game.length
        x, y = rules.position(game, game.food)
        board[y, x, FOOD] = 4 * FULL  # one cell must stand out
    return states


def build_network(config: Config) -> keras.Model:
    inputs = keras.Input(input_shape(config), dtype="uint8")
    x = keras.layers.Rescaling(1 / FULL)(inputs)
    x = residual_cnn(x, config.filters, config.blocks, stride=2, batch_norm=config.batch_norm)
    for layer in [*relu_layers(config.hidden), keras.layers.Dense(4)]:
        x = layer(x)
    return keras.Model(inputs, x, name=modelfile.model_name("snake", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, input_shape(config), 4)
    network = forward_pass(model)
    return Player(config, lambda games: network(observe(games)), rules.step)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    keras.utils.set_random_seed(config.seed)
    return q_learning(config, run, build_network(config), observe)
