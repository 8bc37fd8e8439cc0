"""`ppo` and `ppo-plain`: one network that fills boards of any size.

    python snake/main.py
    python snake/main.py --more-boards 9x9 20x17 32x24 --steps 2e8
    python snake/main.py --agent ppo-plain

It turns left, goes straight or turns right, and all that it sees is in its head's own frame, so
that the way it faces makes no difference. `ppo-plain` sees cells and positions. It is rewarded for
food and for a full board, and punished for dying or starving. `ppo` also gets the inputs and
rewards of `hints.py`. The network's likeliest move is always the one played. The update is in
`common/ppo.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import keras
from common.evaluation import Player
from common.kernels import inlined, kernel
from common.network import forward_pass, relu_layers
from common.ppo import PPO, PPOConfig, Rollout, output_layer, probabilities
from common.run import Run
from snake import game as rules
from snake.agents import hints
from snake.agents.drills import Drills
from snake.game import DX, DY, MOVES, TURNS, Game
from snake.settings import BOARD, Rules, board_name

REACH = 3  # of the window round the head
WINDOW = (2 * REACH + 1) ** 2

# Where each group of inputs starts.
BLOCKED = 0  # each cell of the window: is it wall or body?
STAYS = BLOCKED + WINDOW  # each cell of the window: for how much of the snake's length it is body
FOOD = STAYS + WINDOW  # how far ahead and how far to the right, each on three scales
TAIL = FOOD + 6  # the same
PARITY = TAIL + 6  # one-hot: whether an odd or even number of cells lie behind and to the left
HINTS = PARITY + 4  # if it sees any
WALLS = 6  # the last inputs: how near each wall is, and whether the board is odd each way

FADE = (0.3, 0.6)  # the part of the run in which --food-fade takes effect
SPREAD = (0.1, 0.3)  # the part in which the games move to their own boards


@dataclass(frozen=True)
class Config(Rules, PPOConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*Rules.PLAYS_WITH, "sees_hints", "sees_lanes", "bays")

    sees_hints: bool = True
    """Also see counts and flood fills, and which cells will be free on arrival."""
    sees_lanes: bool = False
    """With the hints, see the lanes, the way to the food along them, and the walls."""
    bays: bool = False
    """Along an odd side, cut the last lane into detours of two cells. See `lanes.py`."""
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
PRESETS = {"ppo": TUNED, "ppo-plain": PLAIN}


@inlined
def _offset(game: Game, cell: int, inputs: np.ndarray, start: int) -> None:
    x, y = rules.position(game, cell)
    for axis in range(2):  # ahead, then to the right
        towards = TURNS[game.heading, 1 + axis]
        distance = (x - game.x) * DX[towards] + (y - game.y) * DY[towards]
        inputs[start + 3 * axis] = np.sign(distance)
        inputs[start + 3 * axis + 1] = distance / (abs(distance) + 3)
        inputs[start + 3 * axis + 2] = distance / (game.columns if DX[towards] else game.rows)


@inlined
def _cells_behind(game: Game, towards: int) -> int:
    """How many cells the head has at its back, if it faces this way."""
    return (game.columns - 1 - game.x, game.x, game.rows - 1 - game.y, game.y)[towards]


@inlined
def _look_around(game: Game, inputs: np.ndarray, foresee: bool) -> None:
    """The tail's cell counts as free. With `foresee`, so does any that will be on arrival."""
    ahead, right = game.heading, TURNS[game.heading, 2]
    cell, per_segment = 0, np.float32(1 / game.length)
    for forward in range(-REACH, REACH + 1):
        for sideways in range(-REACH, REACH + 1):
            x = game.x + forward * DX[ahead] + sideways * DX[right]
            y = game.y + forward * DY[ahead] + sideways * DY[right]
            if rules.on_board(game, x, y):
                wait = rules.moves_until_free(game, x, y)
                inputs[BLOCKED + cell] = wait > (abs(forward) + abs(sideways) if foresee else 1)
                inputs[STAYS + cell] = wait * per_segment
            else:
                inputs[BLOCKED + cell] = 1
            cell += 1


@inlined
def _find_walls(game: Game, inputs: np.ndarray) -> None:
    for axis in range(2):  # ahead, then to the right
        towards = TURNS[game.heading, 1 + axis]
        side, behind = game.columns if DX[towards] else game.rows, _cells_behind(game, towards)
        inputs[3 * axis] = 3 / (3 + behind)
        inputs[3 * axis + 1] = 3 / (3 + side - 1 - behind)
        inputs[3 * axis + 2] = side & 1


@kernel
def _look(games: np.ndarray, states: np.ndarray, foresee: bool, walls: bool) -> None:
    for i, game in enumerate(games):
        inputs = states[i]
        _look_around(game, inputs, foresee)
        _offset(game, game.food, inputs, FOOD)
        _offset(game, rules.segment(game, game.length - 1), inputs, TAIL)
        behind = _cells_behind(game, game.heading)
        left = _cells_behind(game, TURNS[game.heading, 2])
        inputs[PARITY + 2 * (behind & 1) + (left & 1)] = 1
        if walls:
            _find_walls(game, inputs[-WALLS:])


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    states = np.zeros((len(games), *input_shape(config)), np.float32)
    _look(games, states, config.sees_hints, config.sees_lanes or not config.sees_hints)
    if config.sees_hints:
        hints.add(games, states, HINTS, config.sees_lanes, config.bays)
    return states


def step(
    config: Config, games: np.ndarray, states: np.ndarray, moves: np.ndarray, curriculum: float
) -> np.ndarray:
    """Move once in every game, and return the rewards.

    A beginner must be paid well for food, or it circles until it starves. But then a short cut is
    worth a small risk, and a game has thousands of those. So that reward can fade. What still makes
    it hurry is `patience`, by which a short snake starves sooner than a long one.
    """
    shaped = config.wrong_way_reward or config.split_reward
    habits = hints.shaping(config, games, states[:, HINTS:], moves) if shaped else 0
    rules.step(games, TURNS[games["heading"], moves])
    if config.patience:
        size = games["length"] + games["rows"] + games["columns"]
        games["over"] |= games["hunger"] > config.patience * size
    food = config.food_reward * np.interp(curriculum, FADE, (1, 1 - config.food_fade))
    ending = np.where(games["won"], config.win_reward, config.death_reward)
    return habits + np.where(games["over"], ending, food * (games["hunger"] == 0))


def input_shape(config: Config) -> tuple[int]:
    if not config.sees_hints:
        return (HINTS + WALLS,)
    return (HINTS + (hints.INPUTS + WALLS if config.sees_lanes else hints.LANES),)


def build_network(config: Config) -> keras.Model:
    layers = [keras.Input(input_shape(config)), *relu_layers(config.hidden), output_layer(MOVES)]
    return keras.Sequential(layers, name=modelfile.model_name("snake", config))


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, input_shape(config), MOVES + 1)
    network = forward_pass(model)

    def chances(games: np.ndarray) -> np.ndarray:
        by_direction = np.zeros((len(games), 4), np.float32)
        each_game = np.arange(len(games))[:, None]
        by_direction[each_game, TURNS[games["heading"]]] = probabilities(
            network(observe(config, games))
        )
        return by_direction

    return Player(config, chances, rules.step)


def training_boards(config: Config) -> np.ndarray:
    """Columns and rows. Odd and even sides take different ways to fill, so it meets both."""
    boards = np.array([rules.read_board(board) for board in (config.board, *config.more_boards)])
    if config.sees_lanes and not config.more_boards:
        return np.maximum(boards - [(0, 0), (1, 1), (0, 1)], rules.MIN_SIDE)
    return boards


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    keras.utils.set_random_seed(config.seed)
    rng = np.random.default_rng(config.seed)
    model = build_network(config)
    learner = PPO(model, config, rng)
    first_board = config.board if config.init else config.first_board or config.board
    games = rules.new_games(config.games, run.training_seed, 0, first_board)
    drills = Drills(round(config.drill * config.games), config.drill_after)
    run.keep(model, games=games, **learner.parts(), **drills.parts())

    # All games start on one board, and move to their own one by one. On a large board a beginner
    # would never live to see the end game.
    own_boards = np.resize(training_boards(config), (config.games, 2))
    moves_at = np.linspace(*SPREAD, config.games)

    def play(rollout: Rollout) -> list[np.ndarray]:
        drills.start(games, rng)
        ended = []
        for t in range(config.rollout):
            states = observe(config, games)
            rollout.rewards[t] = step(config, games, states, rollout.act(t, states), run.curriculum)
            over = games["over"].copy()
            rollout.discounts[t] = config.discount * ~over
            if over.any():
                ended.append(drills.collect(games))
                moving = over & (moves_at <= run.curriculum)
                games["columns"][moving], games["rows"][moving] = own_boards[moving].T
                rules.restart(games, over)
        rollout.finish(observe(config, games))
        return ended

    while run.going():
        loss, ended = learner.iterate(play, run.progress)
        run.record(config.steps_an_iteration, ended, loss=loss)
        yield model
