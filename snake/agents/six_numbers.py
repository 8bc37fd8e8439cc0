"""`lstm`, `rnn`, `rescnn` and their `-classic` forms, after Michciak/AMLM_project.

    python snake/main.py --agent lstm
    python snake/main.py --agent rescnn-classic --board 12x12 --step-reward -1 --max-steps 0

They see six numbers, in pixels at 20 to a cell: the head's x and y, the food's x and y, and the
head's last step in x and y. They do not see the body, though a recurrent network that is given its
last few steps can tell where the front of it lies. They are rewarded for food and punished for
dying, and learn by the DQN loop in `snake/agents/qlearning.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, ClassVar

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

CELL = 20
NUMBERS = 6


@dataclass(frozen=True)
class Config(SnakeDQNConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*SnakeDQNConfig.PLAYS_WITH, "history")

    history: Annotated[int, flags.whole(1, rules.HISTORY - 1)] = 1
    """How many of its latest steps the network is given."""
    scale_inputs: bool = True
    """Measure positions from the middle of the board, in about the range -2 to 2."""
    units: Annotated[int, flags.whole(1, 1024)] = 64
    """The width of the recurrent layer of lstm and rnn."""


TUNED = Config(
    steps=1_000_000,
    games=64,
    discount=0.9,
    batch_size=256,
    learning_rate=3e-3,
    final_epsilon=0.02,
    eval_games=100,
)
CLASSIC = Config(
    board="32x24",
    steps=50_000,
    games=1,
    discount=0.95,
    memory=2_000,
    warm_up=32,
    batch_size=32,
    learning_rate=1e-3,
    anneal=False,
    tau=1,
    double=False,
    epsilon_decay=0.995,
    final_epsilon=0.01,
    food_reward=10,
    death_reward=-10,
    max_steps=500,
    scale_inputs=False,
    games_per_row=1,
    eval_steps=2_000,
)
PRESETS = {
    "lstm": replace(TUNED, agent="lstm", history=4),
    "rnn": replace(TUNED, agent="rnn", history=4),
    "rescnn": replace(TUNED, agent="rescnn", steps=500_000, batch_size=128, learning_rate=5e-4),
    **{
        name: replace(CLASSIC, agent=name)
        for name in ("lstm-classic", "rnn-classic", "rescnn-classic")
    },
}


@kernel
def observe(games: np.ndarray, history: int) -> np.ndarray:
    """The six numbers of each game's latest steps, oldest first. A new game repeats its start."""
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


def build_network(config: Config) -> keras.Model:
    x = inputs = keras.Input((config.history, NUMBERS))
    if config.scale_inputs:
        columns, rows = rules.read_board(config.board)
        scale = [4 / (CELL * columns), 4 / (CELL * rows)] * 2 + [1 / CELL] * 2
        x = keras.layers.Rescaling(scale, offset=[-2.0] * 4 + [0.0] * 2)(x)
    if config.agent.startswith("rescnn"):
        image = keras.layers.Reshape((config.history, NUMBERS, 1))(x)
        x = residual_cnn(image, widths=(32, 64), blocks=2, stride=1)
        for layer in relu_layers((1024, 512)):
            x = layer(x)
    else:
        recurrent = keras.layers.LSTM if config.agent.startswith("lstm") else keras.layers.SimpleRNN
        x = recurrent(config.units, unroll=True)(x)
    outputs = keras.layers.Dense(4)(x)
    return keras.Model(inputs, outputs, name=modelfile.model_name("snake", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, (config.history, NUMBERS), 4)
    network = forward_pass(model)
    return Player(config, lambda games: network(observe(games, config.history)), rules.step)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    keras.utils.set_random_seed(config.seed)
    return q_learning(config, run, build_network(config), partial(observe, history=config.history))
