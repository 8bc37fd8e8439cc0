"""`pg-classic`: REINFORCE from one small frame, after danielcrane/Policy-Gradient-Flappy-Bird.

    python flappy/main.py --agent pg-classic

It sees one grey frame of 72 by 100 pixels, in which only the bird's tilt shows its velocity, and
gives the chance of a flap. It earns 1 for a pipe and -1 for dying. After each batch of whole games,
one step of Adam lowers

    -mean( log(chance of the action taken) * standardised return that followed it )

which makes the actions before good returns likelier, and those before bad returns rarer.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import keras, tf
from common.config import RunConfig, Style
from common.evaluation import Player
from common.network import forward_pass, relu_layers
from common.network.learner import Learner
from common.run import Run
from flappy import game as rules
from flappy import render
from flappy.settings import PixelRules

CAMERA = render.SMALL
INPUTS = CAMERA.rows * CAMERA.columns


@dataclass(frozen=True)
class Config(PixelRules, RunConfig):
    CURVE: ClassVar[Style] = Style(x="episode", y="duration", log=True, window=25, median=True)
    PICKS_ITS_BEST: ClassVar[str] = "the median of a batch of training games"

    games: Annotated[int, flags.whole(1, 256)] = 25
    """Games in a batch."""
    hidden: flags.Widths = (300, 300, 300)
    """The widths of the hidden layers."""
    discount: flags.Fraction = 0.99
    """What a reward is worth if it comes one frame later."""
    learning_rate: flags.Positive = 1e-4
    """Adam's step size."""
    point_reward: flags.Reward = 1.0
    """The reward for passing a pipe."""
    death_reward: flags.Reward = -1.0
    """The reward for dying."""
    max_frames: Annotated[int, flags.whole(1, 20_000)] = 1_000
    """A training game is cut off here, with no penalty."""
    batch_size: flags.BatchSize = 16_384
    """A batch with more frames than this is sampled down to it, to bound the memory."""


PRESETS = {
    "pg-classic": Config(
        agent="pg-classic",
        gap=150,
        episodes=7_500,
        games_per_row=1,
        eval_games=25,
        eval_steps=1_000,
    )
}


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    return config.camera(CAMERA).shoot(games).reshape(len(games), INPUTS)


def build_network(config: Config) -> keras.Model:
    layers = [
        keras.Input((INPUTS,), dtype="uint8"),
        keras.layers.Rescaling(1.0),  # bytes to floats
        keras.layers.LayerNormalization(center=False, scale=False),  # standardises each frame
        *relu_layers(config.hidden),
        keras.layers.Dense(1, "sigmoid"),
    ]
    return keras.Sequential(layers, name=modelfile.model_name("flappy", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, (INPUTS,), 1)
    network = forward_pass(model)

    def chances(games: np.ndarray) -> np.ndarray:
        flap = network(observe(config, games))
        return np.hstack([1 - flap, flap])

    return Player(config, chances, rules.step)


def discounted_returns(rewards: np.ndarray, discount: float) -> np.ndarray:
    """For rewards by [frame, game]: each reward plus the discounted return of the next frame."""
    returns = rewards.astype(np.float32)
    for t in reversed(range(len(returns) - 1)):
        returns[t] += discount * returns[t + 1]
    return returns


def reinforce_loss(model: keras.Model, frames: Any, flapped: Any, returns: Any) -> Any:
    surprise = keras.losses.binary_crossentropy(flapped[:, None], model(frames))  # -log(chance)
    return tf.reduce_mean(surprise * returns)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    """Yields the model after each pass, for `main.py` to evaluate."""
    keras.utils.set_random_seed(config.seed)
    rng = np.random.default_rng(config.seed)
    model = build_network(config)
    learner = Learner(model, lambda *batch: reinforce_loss(model, *batch), fixed_batch=False)
    games = config.new_games(config.games, run.training_seed)
    run.keep(model, learner=learner, games=games, rng=rng)

    network = forward_pass(model)
    while run.going():
        # Play a batch of games to their ends. A game's state is kept, and its frame drawn again.
        history: list[tuple[np.ndarray, ...]] = []
        while not games["over"].all() and len(history) < config.max_frames:
            before, alive = games.copy(), ~games["over"]
            flaps = np.zeros(config.games, np.int32)
            flaps[alive] = rng.random(alive.sum()) < network(observe(config, games[alive]))[:, 0]
            rules.step(games, flaps)
            points, deaths = games["score"] - before["score"], games["over"] & alive
            history.append(
                (before, flaps, config.point_reward * points + config.death_reward * deaths)
            )
        run.keep_if_best(float(np.median(games["score"])))

        # Take one step on all their frames.
        states, actions, rewards = (np.array(column) for column in zip(*history, strict=True))
        played = ~states["over"]
        returns = discounted_returns(rewards, config.discount)[played]
        returns = (returns - returns.mean()) / (returns.std() + 1e-8)
        rows = rng.permutation(len(returns))[: config.batch_size]
        frames = observe(config, states[played][rows])
        learner.update(config.learning_rate, frames, actions[played][rows], returns[rows])

        run.record(len(returns), [games], loss=learner.loss)
        rules.restart(games, np.ones(config.games, np.bool_))
        yield model
