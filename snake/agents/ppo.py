"""`ppo`, `ppo-plain` and `ppo-raw`: one network that fills boards of many sizes.

    python snake/main.py
    python snake/main.py --more-boards 9x9 20x17 32x24 --steps 2e8
    python snake/main.py --agent ppo-raw

It turns left, goes straight or turns right. It is rewarded for food and for a full board, and
penalised for dying or starving. `ppo-raw` sees only the cells of the board. `ppo-plain` sees the
cells near its head, and some designed inputs (`views.py`). `ppo` also gets the inputs and rewards
of `hints.py`. The update is in `common/ppo.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Annotated, Any, ClassVar

import numpy as np

from common import UserError, flags, modelfile
from common.backend import keras, seeded
from common.evaluation import Player
from common.network import dense_layers, forward_pass
from common.ppo import PPO, PPOConfig, Rollout, output_layer, probabilities
from common.run import Run
from snake import game as rules
from snake.agents import hints, pictures, views
from snake.agents.drills import Drills
from snake.game import MOVES, TURNS
from snake.settings import BOARD, Rules, board_name

FADE = (0.3, 0.6)  # the part of the run in which --food-fade takes effect
SPREAD = (0.1, 0.3)  # the part in which the games move to their own boards


@dataclass(frozen=True)
class Config(Rules, PPOConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (
        *Rules.PLAYS_WITH,
        "sees_hints",
        "sees_lanes",
        "bays",
        "picture",
        "close_up",
    )

    sees_hints: bool = True
    """Also see counts and flood fills, and which cells will be free on arrival."""
    sees_lanes: bool = False
    """With the hints, see the lanes, the way to the food along them, and the walls."""
    bays: bool = False
    """Along an odd side, cut the last lane into detours of two cells. See `lanes.py`."""
    picture: Annotated[int, flags.whole(0, rules.MAX_SIDE + 2)] = 0
    """See only the cells, in a picture with this side. It holds a board 2 smaller. 0 is none."""
    close_up: Annotated[int, flags.whole(0, 31)] = 0
    """With --picture, the side of a second one around the head. With 0, the first is around it."""
    hidden: flags.Widths = (128, 64)
    """The widths of the hidden layers."""
    food_reward: flags.Reward = 0.1
    """The reward for a food."""
    food_fade: flags.Fraction = 0.0
    """The share of that reward which fades away, from 30% to 60% of the run."""
    death_reward: flags.Reward = -3.0
    """The reward for dying or starving."""
    win_reward: flags.Reward = 3.0
    """The reward for filling the board."""
    wrong_way_reward: flags.Reward = -0.1
    """The reward for a move against the one-way lanes. See `hints.shaping`."""
    strict_above: flags.Limit = 0
    """On a board of more cells than this, that reward grows in proportion. 0 is never."""
    split_reward: flags.Reward = -0.003
    """With --sees-hints, the reward for each move made while some free cells are out of reach."""
    patience: Annotated[float, flags.real(0, 1000)] = 0.0
    """In training, starve after this many moves per segment, row and column. 0 is no sooner."""
    drill: flags.Fraction = 0.0
    """The share of training games that start each rollout shortly before a recent crash."""
    drill_after: flags.Limit = 4000
    """Only a crash after more moves than this is drilled. See `drills.py`."""
    first_board: Annotated[str | None, BOARD] = None
    """The board that all games start on. Default, and with --init: --board."""
    more_boards: Annotated[tuple[str, ...], flags.several("COLUMNSxROWS", board_name, 32)] = ()
    """Boards to train on beside --board. Once the run is under way, each has an equal share.
    Default, with --sees-lanes: --board less a row, and less a row and a column."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.picture and (self.sees_hints or self.sees_lanes):
            raise UserError("--picture takes the place of the hints. Use it with --agent ppo-raw.")
        for board in (self.board, self.first_board or self.board, *self.more_boards):
            if 0 < self.picture < max(rules.read_board(board)) + 2:
                raise UserError(
                    f"a --picture of {self.picture} cells cannot hold a board of {board}. "
                    "Use a smaller board, or train a model with a larger --picture."
                )

    def fine_tuning(self) -> dict[str, Any]:
        return super().fine_tuning() | {"bays": self.bays}  # so --init may change the lanes

    def variants(self) -> list[dict[str, Any]]:
        boards = training_boards(self.board, self.more_boards, self.sees_lanes)
        return [{"board": f"{columns}x{rows}"} for columns, rows in boards]


@cache
def training_boards(board: str, more: tuple[str, ...], sees_lanes: bool) -> list[tuple[int, int]]:
    """Columns and rows. Odd and even sides take different ways to fill, so it meets both."""
    boards = [rules.read_board(each) for each in (board, *more)]
    if sees_lanes and not more:
        columns, rows = (max(side - 1, rules.MIN_SIDE) for side in boards[0])
        boards += [(columns, rows), (boards[0][0], rows)]
    return boards


TUNED = Config(
    agent="ppo",
    sees_lanes=True,
    bays=True,
    steps=25_000_000,
    evaluations=4,
    discount=0.997,
    learning_rate=3e-3,
    entropy=0.02,
    eval_games=128,
    eval_steps=100_000,
)
PLAIN = replace(
    TUNED,
    agent="ppo-plain",
    sees_hints=False,
    sees_lanes=False,
    bays=False,
    wrong_way_reward=0.0,
    split_reward=0.0,
    food_reward=0.15,
    food_fade=0.94,
    patience=1.5,
    first_board="6x6",
    more_boards=("6x6", "8x8", "12x12", "16x16", "20x20"),
    steps=240_000_000,
    games=256,
    rollout=128,
    discount=0.999,
    gae_lambda=0.96,
    entropy=0.01,
    evaluations=12,
)
RAW = replace(
    PLAIN,
    agent="ppo-raw",
    picture=12,
    board="10x10",
    more_boards=("6x6", "7x7", "8x7", "8x8", "9x9", "10x9", "10x10"),
    food_fade=0.7,
    steps=160_000_000,
    evaluations=8,
    eval_games=32,
)
PRESETS = {"ppo": TUNED, "ppo-plain": PLAIN, "ppo-raw": RAW}


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    if config.picture and config.close_up:
        return pictures.two_pictures(games, config.close_up, config.picture)
    if config.picture:
        return pictures.wrapped_picture(games, config.picture)
    states = np.zeros((len(games), *input_shape(config)), np.float32)
    sees_walls = config.sees_lanes or not config.sees_hints
    views.designed_inputs(games, states, config.sees_hints, sees_walls)
    if config.sees_hints:
        hints.add(games, states, views.HINTS, config.sees_lanes, config.bays)
    return states


def reward(config: Config, games: np.ndarray, curriculum: float) -> np.ndarray:
    """What the last move of each game earned, apart from the hints' rewards.

    A beginner must be paid well for food, or it circles until it starves. But then a short cut is
    worth a small risk, and a game has thousands of those. So that reward can fade.
    """
    ate = games["hunger"] == 0
    for_food = config.food_reward * np.interp(curriculum, FADE, (1, 1 - config.food_fade))
    for_ending = np.where(games["won"], config.win_reward, config.death_reward)
    return np.where(games["over"], for_ending, for_food * ate)


def step(
    config: Config, games: np.ndarray, states: np.ndarray, moves: np.ndarray, curriculum: float
) -> np.ndarray:
    """Move once in every training game, and return the rewards."""
    is_shaped = config.wrong_way_reward or config.split_reward
    shaping = hints.shaping(config, games, states[:, views.HINTS :], moves) if is_shaped else 0
    rules.step(games, TURNS[games["heading"], moves])
    if config.patience:  # this makes it hurry once the reward for food has faded
        size = games["length"] + games["rows"] + games["columns"]
        games["over"] |= games["hunger"] > config.patience * size
    return shaping + reward(config, games, curriculum)


def input_shape(config: Config) -> tuple[int, ...]:
    if config.picture:
        return observe(config, config.new_games(1, 0)).shape[1:]
    if not config.sees_hints:
        return (views.HINTS + views.WALLS,)
    return (views.HINTS + (hints.INPUTS + views.WALLS if config.sees_lanes else hints.LANES),)


def build_network(config: Config) -> keras.Model:
    name = modelfile.model_name("snake", config)
    if config.picture and config.close_up:
        inputs = keras.Input(input_shape(config), dtype="uint8")
        x = pictures.read_two_pictures(inputs, config.close_up, config.picture)
        return keras.Model(inputs, output_layer(MOVES)(dense_layers(x, config.hidden)), name=name)
    layers = [keras.Input(input_shape(config))]
    if config.picture:
        layers.append(keras.layers.Rescaling(1 / pictures.FULL))
    layers += [keras.layers.Dense(width, "relu") for width in config.hidden]
    layers.append(output_layer(MOVES))
    return keras.Sequential(layers, name=name)


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, input_shape(config), MOVES + 1)
    network = forward_pass(model)

    def chances(games: np.ndarray) -> np.ndarray:
        return rules.by_direction(games, probabilities(network(observe(config, games))))

    return Player(config, chances, rules.step)


def restart(config: Config, games: np.ndarray, over: np.ndarray, curriculum: float) -> None:
    """Start new games. All begin the run on one board, and move to their own one by one.

    On a large board a beginner would never live to see the end game.
    """
    boards = training_boards(config.board, config.more_boards, config.sees_lanes)
    for i in np.flatnonzero(over & (np.linspace(*SPREAD, len(games)) <= curriculum)):
        games["columns"][i], games["rows"][i] = boards[i % len(boards)]
    rules.restart(games, over)


def play(
    config: Config, games: np.ndarray, drills: Drills, curriculum: float, rollout: Rollout
) -> list[np.ndarray]:
    """Fill a rollout. Returns the games that ended."""
    drills.start(games)
    ended = []
    for t in range(config.rollout):
        states = observe(config, games)
        moves = rollout.act(t, states)
        rollout.rewards[t] = step(config, games, states, moves, curriculum)
        over = games["over"].copy()
        rollout.discounts[t] = config.discount * ~over
        if over.any():
            ended.append(drills.collect(games))
            restart(config, games, over, curriculum)
    rollout.finish(observe(config, games))
    return ended


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    rng = np.random.default_rng(config.seed)
    with seeded(config.seed, config.gpu):
        model = build_network(config)
    learner = PPO(model, config, rng)
    first_board = config.board if config.init else config.first_board or config.board
    games = rules.new_games(config.games, run.training_seed, 0, first_board)
    drills = Drills(round(config.drill * config.games), config.drill_after, rng)
    run.keep(model, games=games, **learner.parts(), **drills.parts())

    yield model
    while run.going():
        loss, ended = learner.iterate(
            partial(play, config, games, drills, run.curriculum), run.progress
        )
        numbers = {"loss": loss, "reward": learner.mean_reward, "entropy": learner.entropy}
        run.record(config.steps_an_iteration, ended, **numbers)
        yield model
