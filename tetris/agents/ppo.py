"""`ppo` and `ppo-plain`: Tetris from key presses, by proximal policy optimisation.

    python tetris/main.py --agent ppo
    python tetris/main.py --agent ppo-plain

Both see the cells around their ghost, the falling piece, the hold and the next piece, and press one
of eight keys a step. `ppo` is paid for a tidy board. `ppo-plain` is paid only for the game's own
events, and trains under a ceiling. `ddqn` shares that view and those rewards, so they are in
`keyview.py` and `keyrewards.py`. The update is in `common/ppo.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import keras
from common.config import Style
from common.evaluation import Player
from common.network import forward_pass, relu_layers
from common.ppo import PPO, PPOConfig, Rollout, output_layer, probabilities
from common.run import Run
from tetris.agents import keyrewards, keyview
from tetris.agents.keyview import observe
from tetris.game import KEYS, PLACEMENTS, place, restart, step_keys
from tetris.settings import KeyRules


@dataclass(frozen=True)
class Config(KeyRules, keyrewards.Rewards, PPOConfig):
    CURVE: ClassVar[Style] = Style(log=True)

    discount: flags.Fraction = 0.5
    """What a reward is worth if it comes one piece later, or else one key later."""
    filters: flags.Widths = (32, 32)
    """The channels of each convolution."""
    hidden: flags.Widths = (128,)
    """The widths of the dense layers after them."""
    mishaps: flags.Fraction = 0.06
    """The share of games that get three pieces dropped at random before each rollout."""

    def __post_init__(self) -> None:
        super().__post_init__()
        keyrewards.check(self)


TUNED = Config(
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
PLAIN = replace(
    TUNED,
    agent="ppo-plain",
    shaping=0.0,
    mishaps=0.0,
    line_reward=1.0,
    piece_reward=0.1,
    step_reward=-0.002,
    death_reward=-1.0,
    ceiling=5,
    ceiling_rise=11,
    discount=0.85,
    steps=90_000_000,
    games=512,
    batch_size=1024,
    gae_lambda=0.9,
    entropy=0.02,
    value_weight=1.0,
    learning_rate=3e-3,
    evaluations=10,
    eval_games=16,
)
PRESETS = {"ppo": TUNED, "ppo-plain": PLAIN}


def build_network(config: Config) -> keras.Model:
    inputs = keras.Input((keyview.INPUTS,))
    x = keyview.find_fits(inputs, config.filters)
    for layer in [*relu_layers(config.hidden), output_layer(KEYS)]:
        x = layer(x)
    return keras.Model(inputs, x, name=modelfile.model_name("tetris", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, (keyview.INPUTS,), KEYS + 1)
    network = forward_pass(model)
    return Player(config, lambda games: probabilities(network(observe(games))), step_keys)


def spoil(games: np.ndarray, share: float, rng: np.random.Generator) -> None:
    """Make a mess of some boards. A good player seldom does, and would forget how to mend one."""
    chosen = np.flatnonzero(rng.random(len(games)) < share)
    spoilt = games[chosen]
    for placements in rng.integers(PLACEMENTS, size=(3, len(chosen))):
        place(spoilt, placements)
    games[chosen[~spoilt["over"]]] = spoilt[~spoilt["over"]]


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    keras.utils.set_random_seed(config.seed)
    rng = np.random.default_rng(config.seed)
    model = build_network(config)
    learner = PPO(model, config, rng)
    games = config.new_games(config.games, run.training_seed)
    run.keep(model, games=games, **learner.parts())

    def play(rollout: Rollout) -> list[np.ndarray]:
        spoil(games, config.mishaps, rng)
        ended = []
        for t in range(config.rollout):
            keys = rollout.act(t, observe(games))
            rollout.rewards[t], rollout.discounts[t] = keyrewards.step(
                config, games, keys, run.curriculum
            )
            ended.append(games[games["over"]])
            restart(games, games["over"].copy())
        rollout.finish(observe(games))
        return ended

    while run.going():
        loss, ended = learner.iterate(play, run.progress)
        run.record(config.steps_an_iteration, ended, loss=loss)
        yield model
