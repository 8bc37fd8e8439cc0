"""`pg`: a convolutional policy gradient (PPO) that plays from pixels alone.

    python flappy/main.py
    python flappy/main.py --scenery --random-colours --gap 90

It sees the last two frames, cut to the 216 by 400 pixels around and ahead of the bird, with each
block of 12 by 4 pixels averaged into one. Averaging, unlike dropping pixels, keeps positions
exact: an edge that moves by one pixel changes a grey. Its only reward is -1 for dying.
The update is in `common/ppo.py`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import keras, seeded
from common.config import Style, mixed_games
from common.evaluation import Player
from common.network import forward_pass
from common.ppo import PPO, PPOConfig, Rollout, output_layer, probabilities
from common.replay import ReplayMemory
from common.run import Run
from flappy import game as rules
from flappy.render import Camera
from flappy.settings import GAP, PixelRules

CAMERA = Camera(left=44, columns=18, rows=100, block=(12, 4), average=True, grey=True)
REWIND = 48  # frames before a death, from which it is practised
NUDGE = 16  # pixels by which a gap may move in that practice
FIRST_FLAP_CHANCE = 1 / 12  # about enough to hover. At a half, every game ends above the screen


@dataclass(frozen=True)
class Config(PixelRules, PPOConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*PixelRules.PLAYS_WITH, "sees_colour")
    CURVE: ClassVar[Style] = Style(log=True)

    sees_colour: bool = False
    """See red, green and blue. In grey, a pipe looks much like the day sky of --scenery."""
    filters: flags.Widths = (16, 16)
    """The channels of each convolution."""
    hidden: flags.Widths = (96,)
    """The widths of the dense layers after them."""
    point_reward: flags.Reward = 0.0
    """The reward for passing a pipe."""
    death_reward: flags.Reward = -1.0
    """The reward for dying."""
    frame_reward: flags.Reward = 0.0
    """The reward for every frame."""
    drill: flags.Fraction = 0.75
    """The share of training games that start each rollout shortly before a recent death."""
    drill_memory: flags.Capacity = 200
    """How many recent deaths those are drawn from."""
    more_gaps: Annotated[tuple[int, ...], flags.several("N", GAP.read, 32)] = ()
    """Gaps to train on beside --gap. Each gets an equal share of the games."""

    def fine_tuning(self) -> dict[str, Any]:
        return {}  # its usual learning rate is low enough

    def variants(self) -> list[dict[str, Any]]:
        return [{}, *({"gap": gap} for gap in self.more_gaps)]

    def own_camera(self) -> Camera:
        return self.camera(replace(CAMERA, grey=not self.sees_colour))


PRESETS = {
    "pg": Config(
        agent="pg",
        steps=3_000_000,
        gae_lambda=0.97,
        value_weight=2,
        games=64,
        rollout=64,
        batch_size=256,
        discount=0.99,
        learning_rate=1e-3,
        evaluations=2,
        eval_games=32,
        eval_steps=7_400,
    )
}


def input_shape(config: Config) -> tuple[int, int, int]:
    return CAMERA.rows, CAMERA.columns, 2 * (3 if config.sees_colour else 1)


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    """This frame's channels, then the last one's."""
    return config.own_camera().shoot(games, 0, 1)


def reward(config: Config, points: np.ndarray, died: np.ndarray) -> np.ndarray:
    return config.frame_reward + config.point_reward * points + config.death_reward * died


def build_network(config: Config) -> keras.Model:
    """The convolutions slide up and down only: a gap means the same at any height, but how near a
    pipe is matters. So the first one is as wide as the frame."""
    first, *rest = config.filters
    flap_logit = math.log(FIRST_FLAP_CHANCE / (1 - FIRST_FLAP_CHANCE))
    layers = [
        keras.Input(input_shape(config), dtype="uint8"),
        keras.layers.Rescaling(1 / 128, offset=-1 if config.sees_colour else 0),
        keras.layers.Reshape((CAMERA.rows, -1)),
        keras.layers.Conv1D(first, 4, 2, activation="relu"),
        *(keras.layers.Conv1D(width, 5, 2, "same", activation="relu") for width in rest),
        keras.layers.Flatten(),
        *(keras.layers.Dense(width, "relu") for width in config.hidden),
        output_layer(2, bias_initializer=keras.initializers.Constant([0, flap_logit, 0])),
    ]
    return keras.Sequential(layers, name=modelfile.model_name("flappy", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, input_shape(config), 3)
    network = forward_pass(model)

    def chances(games: np.ndarray) -> np.ndarray:
        return probabilities(network(observe(config, games)))

    return Player(config, chances, rules.step)


def vary(games: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Nudge the gaps, and the bird with the nearest. Some versions of a fatal passage are then just
    within the policy's reach, and those are the ones that it can learn from."""
    lowest = rules.LOWEST_GAP_BOTTOM - games["gap"][:, None]
    tops = games["gap_top"] + rng.integers(-NUDGE, NUDGE + 1, games["gap_top"].shape)
    tops = tops.clip(rules.HIGHEST_GAP_TOP, lowest)
    shift = tops[:, 0] - games["gap_top"][:, 0] + rng.integers(-4, 5, len(games))
    games["gap_top"] = tops
    for field in ("y", "last_y"):
        games[field] += shift
    return games


class Drills:
    """A good bird seldom dies, and so has little to learn from. So the first `count` games start
    each rollout shortly before a recent death. The others play as usual, and supply the deaths."""

    def __init__(self, config: Config, games: np.ndarray, rng: np.random.Generator) -> None:
        self.count, self._rng = round(config.drill * config.games), rng
        self.recent = np.repeat(games[None, self.count :], REWIND, axis=0)  # their latest frames
        self.before_deaths = ReplayMemory(config.drill_memory)

    def start(self, games: np.ndarray) -> None:
        if len(self.before_deaths):
            [chosen] = self.before_deaths.sample(self.count, self._rng)
            games[: self.count] = vary(chosen, self._rng)

    def note(self, games: np.ndarray, frame: int) -> np.ndarray:
        """Remember the usual games as they are now, and return them as they were REWIND ago."""
        earlier = self.recent[frame % REWIND].copy()
        self.recent[frame % REWIND] = games[self.count :]
        return earlier


def play(
    config: Config, games: np.ndarray, drills: Drills, frame: int, rollout: Rollout
) -> list[np.ndarray]:
    """Fill a rollout, whose first frame has this number. Returns the usual games that ended."""
    drills.start(games)
    usual, ended = games[drills.count :], []
    for t in range(config.rollout):
        scores, earlier = games["score"].copy(), drills.note(games, frame + t)
        actions = rollout.act(t, observe(config, games))
        rules.step(games, actions)
        over = games["over"].copy()
        rollout.rewards[t] = reward(config, games["score"] - scores, over)
        rollout.discounts[t] = config.discount * ~over
        if over.any():
            ended.append(usual[usual["over"]])
            drills.before_deaths.add(earlier[usual["over"]])
            rules.restart(games, over)
    rollout.finish(observe(config, games))
    return ended


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    rng = np.random.default_rng(config.seed)
    with seeded(config.seed, config.gpu):
        model = build_network(config)
    learner = PPO(model, config, rng)
    games = mixed_games(config, config.variants(), config.games, run.training_seed)
    drills = Drills(config, games, rng)
    run.keep(
        model, games=games, recent=drills.recent, trouble=drills.before_deaths, **learner.parts()
    )

    yield model
    while run.going():
        frame = run.steps // config.games
        loss, ended = learner.iterate(partial(play, config, games, drills, frame), run.progress)
        numbers = {"loss": loss, "reward": learner.mean_reward, "entropy": learner.entropy}
        run.record(config.steps_an_iteration, ended, **numbers)
        yield model
