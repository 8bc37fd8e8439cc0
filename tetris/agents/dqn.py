"""`dqn` and `dqn-classic`: learn the value of the board that a placement leaves.

    python tetris/main.py
    python tetris/main.py --agent dqn-classic

It sees four numbers for each possible placement: the lines that it clears, and the holes,
bumpiness and total height that it leaves. Its reward is the game's own score.

The network has one output, the points still to come after such a placement:

    V(placement) = points of the next placement + discount * V(next placement)

This is Q-learning with a single action, since the choice is made by comparing inputs.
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
from common.kernels import count_bits, kernel
from common.network import Forward, forward_pass, relu_layers
from common.replay import ReplayMemory
from common.run import Run
from tetris.agents import features
from tetris.game import PLACEMENTS, by_placement, outcomes, place, points, restart
from tetris.settings import Rules

INPUTS = 4
LINES, HOLES, BUMPINESS, TOTAL_HEIGHT = range(INPUTS)
INPUT_SCALE = [1 / 2, 1 / 5, 1 / 15, 1 / 50]  # brings each to about 1


@dataclass(frozen=True)
class Config(Rules, DQNConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*Rules.PLAYS_WITH, "value_unit", "add_points")

    CURVE: ClassVar[Style] = Style(log=True)

    hidden: flags.Widths = (64, 64)
    """The widths of the hidden layers."""
    scale_inputs: bool = True
    """Divide each input by its usual size."""
    value_unit: flags.Count = 100
    """The points that an output of 1 stands for."""
    add_points: bool = True
    """Choose by a placement's own points plus its value, not by its value alone."""
    greedy_targets: bool = True
    """Learn from the best next placement, even when a random one was played."""
    update_each_step: bool = True
    """Update after every step of the games, not only after a game ends."""
    exploration: flags.Fraction = 0.1
    """The share of the run over which epsilon falls."""


TUNED = Config(
    agent="dqn",
    steps=4_000_000,
    discount=0.995,
    learning_rate=2e-3,
    tau=0.1,
    final_epsilon=0.2,
    evaluations=8,
    eval_steps=30_000,
)
CLASSIC = replace(
    TUNED,
    agent="dqn-classic",
    steps=DQNConfig.steps,
    episodes=2_000,
    games=1,
    discount=0.98,
    memory=20_000,
    learning_rate=0.005,
    anneal=False,
    tau=1,
    final_epsilon=0,
    exploration=0.75,
    scale_inputs=False,
    value_unit=1,
    add_points=False,
    greedy_targets=False,
    update_each_step=False,
    games_per_row=50,
    evaluations=40,
    eval_games=16,
    eval_steps=10_000,
)
PRESETS = {"dqn": TUNED, "dqn-classic": CLASSIC}


@kernel
def observe(results: np.ndarray) -> np.ndarray:
    """The four inputs for each outcome of a placement."""
    inputs = np.empty((len(results), INPUTS), np.float32)
    for i, result in enumerate(results):
        inputs[i, LINES] = count_bits(result.cleared)
        inputs[i, HOLES] = features.holes(result.columns)
        inputs[i, BUMPINESS] = features.bumpiness(result.columns)
        inputs[i, TOTAL_HEIGHT] = features.total_height(result.columns)
    return inputs


def build_network(config: Config) -> keras.Model:
    scaling = [keras.layers.Rescaling(INPUT_SCALE)] if config.scale_inputs else []
    layers = [keras.Input((INPUTS,)), *scaling, *relu_layers(config.hidden), keras.layers.Dense(1)]
    return keras.Sequential(layers, name=modelfile.model_name("tetris", config))


def appraise(config: Config, network: Forward, inputs: np.ndarray) -> np.ndarray:
    """What each placement is worth, in points."""
    worth = network(inputs)[:, 0] * config.value_unit
    return worth + points(inputs[:, LINES]) if config.add_points else worth


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, (INPUTS,), 1)
    network = forward_pass(model)

    def values(games: np.ndarray) -> np.ndarray:
        results = outcomes(games)
        return by_placement(len(games), results, appraise(config, network, observe(results)))

    return Player(config, values, place)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    """Yields the model after each pass, for `main.py` to evaluate."""
    keras.utils.set_random_seed(config.seed)
    rng = np.random.default_rng(config.seed)
    model = build_network(config)
    learner = q_learner(model, config.tau)
    memory = ReplayMemory(config.memory)
    games = config.new_games(config.games, run.training_seed)
    states = np.zeros((config.games, INPUTS), np.float32)  # each game's last placement
    run.keep(model, learner=learner, memory=memory, games=games, states=states, rng=rng)

    network = forward_pass(model)
    each_game = np.arange(config.games)
    only_action = np.zeros(config.games, np.int32)
    while run.going():
        # Play one piece in every game.
        results = outcomes(games)
        seen = observe(results)
        values = by_placement(config.games, results, appraise(config, network, seen))
        inputs = np.zeros((config.games, PLACEMENTS, INPUTS), np.float32)
        inputs[results["game"], results["placement"]] = seen
        epsilon = run.schedule(1, config.final_epsilon, config.exploration)
        played = epsilon_greedy(values, epsilon, rng)
        place(games, played)

        # Remember what followed the last placement.
        over = games["over"].copy()
        successors = inputs[each_game, values.argmax(1) if config.greedy_targets else played]
        discounts = np.where(over, 0, np.float32(config.discount))
        rewards = points(successors[:, LINES]) * ~over / config.value_unit
        memory.add(states, only_action, rewards, discounts, successors)
        states[:] = inputs[each_game, played]  # all zero, like an empty board, where a game ended
        ended = games[over]
        restart(games, over)

        # Learn from a batch of memories.
        if len(memory) >= config.warm_up and (config.update_each_step or len(ended)):
            learner.update(config.rate(run), *memory.sample(config.batch_size, rng))
            network = forward_pass(model)

        run.record(config.games, [ended], epsilon=epsilon, loss=learner.loss)
        yield model
