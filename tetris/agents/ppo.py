"""`ppo`, `ppo-plain` and `ppo-raw`: Tetris from key presses, by proximal policy optimisation.

    python tetris/main.py --agent ppo
    python tetris/main.py --agent ppo-raw

Each presses one of eight keys a step. `ppo` and `ppo-plain` see the cells around the place where
the piece would land (`keyview.py`). `ppo-raw` sees only the screen. `ppo` is paid for a tidy board.
The others are paid only for the game's own events, and train under a ceiling (`keyrewards.py`).
The update is in `common/ppo.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from common import UserError, flags, modelfile
from common.backend import keras, seeded
from common.config import Style, mixed_games
from common.evaluation import Player
from common.kernels import kernel
from common.network import dense_layers, forward_pass
from common.ppo import PPO, PPOConfig, Rollout, output_layer, probabilities
from common.run import Run
from tetris.agents import keyrewards, keyview
from tetris.game import KEYS, PIECES, PLACEMENTS, SHAPES, WIDTH, place, restart, step_keys
from tetris.settings import KeyRules

# The raw picture moves sideways with the piece. What leaves it on one side comes in on the other.
COLUMNS, LEFT_OF_PIECE = WIDTH + 3, 5  # the board and three columns of wall
ROWS = 20  # at least. A lower board has empty rows above it


@dataclass(frozen=True)
class Config(KeyRules, keyrewards.Rewards, PPOConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*KeyRules.PLAYS_WITH, "raw")
    CURVE: ClassVar[Style] = Style(log=True)

    discount: flags.Fraction = 0.5
    """What a reward is worth if it comes one piece later, or else one key later."""
    raw: bool = False
    """See only the cells of the screen, not those around the place where the piece would land."""
    filters: flags.Widths = (32, 32)
    """The channels of each convolution."""
    hidden: flags.Widths = (128,)
    """The widths of the dense layers after them."""
    mishaps: flags.Fraction = 0.06
    """The share of games that get three pieces dropped at random before each rollout."""

    def __post_init__(self) -> None:
        super().__post_init__()
        keyrewards.check(self)
        if self.raw and max(self.more_heights, default=0) > max(ROWS, self.height):
            raise UserError("the raw picture is as high as --height. Give lower --more-heights.")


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
RAW = replace(
    PLAIN,
    agent="ppo-raw",
    raw=True,
    steps=60_000_000,
    batch_size=512,
    ceiling_rise=9,
    eval_games=32,
)
PRESETS = {"ppo": TUNED, "ppo-plain": PLAIN, "ppo-raw": RAW}


@kernel
def screen_cells(games: np.ndarray, rows: int) -> np.ndarray:
    """The board column by column, from the floor up. Then the falling piece's 4 by 4 cells, and
    one-hot its row, the next piece and the held piece."""
    piece = COLUMNS * (1 + rows)
    row, coming, held = piece + 16, piece + 16 + rows, piece + 16 + rows + PIECES
    states = np.zeros((len(games), held + PIECES), np.uint8)
    for i, game in enumerate(games):
        for column in range(COLUMNS):
            x = (game.x - LEFT_OF_PIECE + column) % COLUMNS
            cells = (game.columns[x] << 1) | 1 if x < WIDTH else -1  # on the floor, or all wall
            for y in range(1 + rows):
                states[i, column * (1 + rows) + y] = (cells >> y) & 1
        for x in range(4):
            for y in range(4):
                states[i, piece + 4 * x + y] = (
                    SHAPES[game.piece, game.rotation].columns[x] >> y
                ) & 1
        states[i, row + game.y] = states[i, coming + game.queue[0]] = 1
        if game.held >= 0:
            states[i, held + game.held] = 1
    return states


def raw_rows(config: Config) -> int:
    return max(ROWS, config.height)


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    return screen_cells(games, raw_rows(config)) if config.raw else keyview.observe(games)


def reward(config: Config, events: keyrewards.Events) -> np.ndarray:
    return (
        config.line_reward * events.lines
        + config.piece_reward * events.locked
        + config.shaping * events.tidier
        + np.where(events.over, config.death_reward, config.step_reward)
    ).astype(np.float32)


def read_screen(inputs: Any, rows: int) -> tuple[Any, Any]:
    """Some numbers for each column, and some for the pieces.

    A small convolution looks for patterns, and its outputs are summed up each column. So what it
    learns on a low stack holds on a high one.
    """
    layers, size, cells = keras.layers, inputs.shape[1], COLUMNS * (1 + rows)
    as_list = layers.Reshape((size, 1))(inputs)
    board = layers.Reshape((COLUMNS, 1 + rows, 1))(layers.Cropping1D((0, size - cells))(as_list))
    pieces = layers.Flatten()(layers.Cropping1D((cells, 0))(as_list))
    pieces = layers.ReLU()(layers.Dense(64)(pieces))
    patterns = layers.Conv2D(8, 2, activation="relu")(board)
    columns = layers.Reshape((COLUMNS - 1, 8))(layers.AveragePooling2D((1, rows))(patterns))
    return layers.Rescaling(rows / 2)(columns), pieces


def input_shape(config: Config) -> tuple[int, ...]:
    return observe(config, config.new_games(1, 0)).shape[1:]


def build_network(config: Config) -> keras.Model:
    inputs = keras.Input(input_shape(config))
    columns, pieces = read_screen(inputs, raw_rows(config)) if config.raw else keyview.split(inputs)
    x = dense_layers(keyview.find_fits(columns, pieces, config.filters), config.hidden)
    return keras.Model(inputs, output_layer(KEYS)(x), name=modelfile.model_name("tetris", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, input_shape(config), KEYS + 1)
    network = forward_pass(model)
    return Player(config, lambda games: probabilities(network(observe(config, games))), step_keys)


def spoil(games: np.ndarray, share: float, rng: np.random.Generator) -> None:
    """Make a mess of some boards. A good player seldom does, and would forget how to mend one."""
    chosen = np.flatnonzero(rng.random(len(games)) < share)
    spoilt = games[chosen]
    for placements in rng.integers(PLACEMENTS, size=(3, len(chosen))):
        place(spoilt, placements)
    games[chosen[~spoilt["over"]]] = spoilt[~spoilt["over"]]


def play(
    config: Config, games: np.ndarray, rng: np.random.Generator, curriculum: float, rollout: Rollout
) -> list[np.ndarray]:
    """Fill a rollout. Returns the games that ended."""
    spoil(games, config.mishaps, rng)
    ended = []
    for t in range(config.rollout):
        keys = rollout.act(t, observe(config, games))
        events = keyrewards.press(config, games, keys, curriculum)
        rollout.rewards[t], rollout.discounts[t] = reward(config, events), events.discounts
        ended.append(games[events.over])
        restart(games, events.over)
    rollout.finish(observe(config, games))
    return ended


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    config = keyrewards.with_source_rewards(config)
    rng = np.random.default_rng(config.seed)
    with seeded(config.seed, config.gpu):
        model = build_network(config)
    learner = PPO(model, config, rng)
    games = mixed_games(config, config.variants(), config.games, run.training_seed)
    run.keep(model, games=games, **learner.parts())

    yield model
    while run.going():
        loss, ended = learner.iterate(
            partial(play, config, games, rng, run.curriculum), run.progress
        )
        numbers = {"loss": loss, "reward": learner.mean_reward, "entropy": learner.entropy}
        run.record(config.steps_an_iteration, ended, **numbers)
        yield model
