"""`pg-classic`: REINFORCE from one small frame, after danielcrane/Policy-Gradient-Flappy-Bird.

    python flappy/main.py --agent pg-classic

It sees one grey frame of 72 by 100 pixels, in which only the bird's tilt shows its velocity, and
gives the chance of a flap. It earns 1 for a pipe and -1 for dying. After each batch of whole games,
one step of Adam lowers

    -mean( log-probability of the action taken * standardised return that followed it )

which makes the actions before good returns likelier, and those before bad returns rarer. The
model that is kept is the one whose batch had the best median score.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import DEBUG, keras, seeded, tf
from common.config import RunConfig, Style
from common.evaluation import Player
from common.network import Forward, copy_of, forward_pass
from common.run import Run
from flappy import game as rules
from flappy import render
from flappy.settings import PixelRules

CAMERA = render.SMALL
INPUTS = CAMERA.rows * CAMERA.columns


@dataclass(frozen=True)
class Config(PixelRules, RunConfig):
    CURVE: ClassVar[Style] = Style(x="episode", y="duration", log=True, window=25, median=True)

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


CLASSIC = Config(
    agent="pg-classic",
    gap=150,
    scenery=False,
    random_colours=False,
    episodes=7_500,
    games=25,
    hidden=(300, 300, 300),
    discount=0.99,
    learning_rate=1e-4,
    point_reward=1,
    death_reward=-1,
    max_frames=1_000,
    batch_size=16_384,
    games_per_row=1,
    eval_games=25,
    eval_steps=1_000,
)
PRESETS = {"pg-classic": CLASSIC}


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    return config.own_camera().shoot(games).reshape(len(games), INPUTS)


def reward(config: Config, points: np.ndarray, died: np.ndarray) -> np.ndarray:
    return config.point_reward * points + config.death_reward * died


def build_network(config: Config) -> keras.Model:
    layers = [
        keras.Input((INPUTS,), dtype="uint8"),
        keras.layers.Rescaling(1.0),  # bytes to floats
        keras.layers.LayerNormalization(center=False, scale=False),  # standardises each frame
        *(keras.layers.Dense(width, "relu") for width in config.hidden),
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


def update(model: keras.Model, optimizer: Any, frames: Any, flapped: Any, returns: Any) -> Any:
    """One step of gradient descent."""
    with tf.GradientTape() as tape:
        log_probabilities = -keras.losses.binary_crossentropy(flapped[:, None], model(frames))
        loss = -tf.reduce_mean(log_probabilities * returns)
    optimizer.apply(tape.gradient(loss, model.trainable_variables))
    return loss


def play(
    config: Config, network: Forward, games: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Play the games to their ends. Returns states, flaps, chances and rewards by [frame, game].

    A state is kept, and its frame drawn again, because it is much the smaller.
    """
    history: list[tuple[np.ndarray, ...]] = []
    while not games["over"].all() and len(history) < config.max_frames:
        before, alive = games.copy(), ~games["over"]
        flaps = np.zeros(config.games, np.int32)
        chances = np.zeros(config.games)  # of a flap
        chances[alive] = network(observe(config, games[alive]))[:, 0]
        flaps[alive] = rng.random(alive.sum()) < chances[alive]
        rules.step(games, flaps)
        points, deaths = games["score"] - before["score"], games["over"] & alive
        history.append((before, flaps, chances, reward(config, points, deaths)))
    return [np.array(column) for column in zip(*history, strict=True)]


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    with seeded(config.seed, config.gpu):
        model = build_network(config)
        optimizer = keras.optimizers.Adam(config.learning_rate)
        optimizer.build(model.trainable_variables)
        kept = copy_of(model)  # the model whose batch had the best median
    rng, best_median = np.random.default_rng(config.seed), np.array(-np.inf)
    games = config.new_games(config.games, run.training_seed)
    run.keep(kept, policy=model, optimizer=optimizer, best_median=best_median, games=games, rng=rng)

    learn = partial(update, model, optimizer)
    if not DEBUG:
        learn = tf.function(learn, reduce_retracing=True, autograph=False)
    yield kept
    while run.going():
        states, flaps, chances, rewards = play(config, forward_pass(model), games, rng)
        if np.median(games["score"]) >= best_median:
            best_median[...] = np.median(games["score"])
            kept.set_weights(model.get_weights())

        played = ~states["over"]
        returns = discounted_returns(rewards, config.discount)[played]
        returns = (returns - returns.mean()) / (returns.std() + 1e-8)
        rows = rng.permutation(len(returns))[: config.batch_size]
        loss = learn(observe(config, states[played][rows]), flaps[played][rows], returns[rows])

        entropy = -np.log(np.where(flaps, chances, 1 - chances)[played]).mean()
        run.record(len(returns), [games], loss=loss, reward=rewards[played].mean(), entropy=entropy)
        rules.restart(games, np.ones(config.games, np.bool_))
        yield kept
