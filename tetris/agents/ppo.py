"""`ppo`: Tetris from key presses, by proximal policy optimisation.

    python tetris/main.py --agent ppo

It sees the cells around its ghost, the falling piece, the hold and the next piece, and presses one
of eight keys a step. `keyview.py` has that view, and `keyrewards.py` its rewards.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import keras
from common.config import Style
from common.evaluation import Player
from common.network import forward_pass, relu_layers
from common.ppo import PPOConfig, Rollout, improve, output_layer, ppo_learner, softmax
from common.run import Run
from tetris.agents import keyrewards, keyview
from tetris.agents.keyview import observe
from tetris.game import KEYS, PLACEMENTS, place, restart, step_keys
from tetris.settings import KeyRules


@dataclass(frozen=True)
class Config(KeyRules, keyrewards.Rewards, PPOConfig):
    CURVE: ClassVar[Style] = Style(log=True)

    filters: flags.Widths = (32, 32)
    """The channels of each convolution."""
    hidden: flags.Widths = (128,)
    """The widths of the dense layers after them."""
    mishaps: flags.Fraction = 0.06
    """The share of games that get three pieces dropped at random before each rollout."""

    def __post_init__(self) -> None:
        super().__post_init__()
        keyrewards.check(self)


PRESETS = {
    "ppo": Config(
        agent="ppo",
        steps=20_000_000,
        games=256,
        batch_size=512,
        gae_lambda=0.8,
        entropy=0.1,
        value_weight=4,
        learning_rate=4e-3,
        evaluations=4,
        eval_games=64,
        eval_steps=10_000,
    )
}


def build_network(config: Config) -> keras.Model:
    inputs = keras.Input((keyview.INPUTS,))
    x = keyview.read_view(inputs, config.filters, tell_pieces=True)
    for layer in [*relu_layers(config.hidden), output_layer(KEYS)]:
        x = layer(x)
    return keras.Model(inputs, x, name=modelfile.model_name("tetris", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, (keyview.INPUTS,), KEYS + 1)
    network = forward_pass(model)
    return Player(config, lambda games: softmax(network(observe(games))[:, :-1]), step_keys)


def spoil(games: np.ndarray, share: float, rng: np.random.Generator) -> None:
    """Make a mess of some boards. A good player seldom does, and would forget how to mend one."""
    chosen = np.flatnonzero(rng.random(len(games)) < share)
    spoilt = games[chosen]
    for placements in rng.integers(PLACEMENTS, size=(3, len(chosen))):
        place(spoilt, placements)
    games[chosen[~spoilt["over"]]] = spoilt[~spoilt["over"]]


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    """Yields the model after each pass, for `main.py` to evaluate."""
    keras.utils.set_random_seed(config.seed)
    rng = np.random.default_rng(config.seed)
    model = build_network(config)
    learner = ppo_learner(model, config)
    games = config.new_games(config.games, run.training_seed)
    run.keep(model, learner=learner, games=games, rng=rng)

    network = forward_pass(model)  # a graph, which follows the weights
    rollout = Rollout(config, observe(games))
    while run.going():
        spoil(games, config.mishaps, rng)
        states, ended = observe(games), []
        for t in range(config.rollout):
            pressed = rollout.act(t, states, network(states), rng)
            rollout.rewards[t], rollout.discounts[t] = keyrewards.step(config, games, pressed)
            ended.append(games[games["over"]])
            restart(games, games["over"].copy())
            states = observe(games)

        improve(learner, config, run, rollout, network(states)[:, -1], rng)
        run.record(rollout.actions.size, ended, loss=learner.loss)
        yield model
