"""`ppo`: one network that fills boards of any size.

    python snake/main.py
    python snake/main.py --more-boards 9x9 20x17 32x24 --steps 2e8

It turns left, goes straight or turns right, and all that it sees is in its head's own frame, so
that the way it faces makes no difference. `observe` lists the inputs, among them two kinds of hint:
flood fills, and the way to the food along one-way lanes. It is rewarded for food and for a full
board, and punished for dying or starving; `shaping` adds two small rewards in training. The
network's likeliest move is always the one played. The update is in `common/ppo.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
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
from snake.agents import flood, lanes
from snake.game import DOWN, DX, DY, LEFT, RIGHT, UP, Game
from snake.settings import Rules, board_name

# [heading, (turn left, straight, turn right)]: the direction that it comes to.
TURNS = np.array([(DOWN, LEFT, UP), (UP, RIGHT, DOWN), (LEFT, UP, RIGHT), (RIGHT, DOWN, LEFT)])
MOVES = 3
REACH = 3  # of the window round the head
WINDOW = (2 * REACH + 1) ** 2

# Where each group of inputs starts.
BLOCKED = 0  # each cell of the window: is it wall or body?
STAYS = BLOCKED + WINDOW  # each cell of the window: for how much of the snake's length it is body
FOOD = STAYS + WINDOW  # how far ahead and how far to the right, each on three scales
TAIL = FOOD + 6  # the same
PARITY = TAIL + 6  # one-hot: whether an odd or even number of cells lie behind and to the left
PROGRESS = PARITY + 4  # share of the board filled, length, cells left, hunger
FILLS = PROGRESS + 4  # each move: is it free? share of free cells, all of them, tail, food in reach
PER_FILL = 5
LANES = FILLS + MOVES * PER_FILL  # each move: along a lane? on to the food? how far? the nearest?
PER_LANE = 4
WALLS = LANES + MOVES * PER_LANE  # how near each wall is, and whether the board is odd each way
INPUTS = WALLS + 6


@dataclass(frozen=True)
class Config(Rules, PPOConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*Rules.PLAYS_WITH, "sees_lanes")

    sees_lanes: bool = False
    """Also see the lanes, the way to the food along them, and the walls. Odd boards need that."""
    hidden: flags.Widths = (128, 64)
    """The widths of the hidden layers."""
    food_reward: flags.Reward = 0.1
    """The reward for a food."""
    death_reward: flags.Reward = -3.0
    """The reward for dying or starving."""
    win_reward: flags.Reward = 3.0
    """The reward for filling the board."""
    wrong_way_reward: flags.Reward = -0.1
    """The reward for a move against the one-way lanes. See `shaping`."""
    split_reward: flags.Reward = -0.003
    """The reward for each move made while some free cells are out of reach."""
    more_boards: Annotated[tuple[str, ...], flags.several("COLUMNSxROWS", board_name, 32)] = ()
    """Boards to train on beside --board. Once the run is under way, each has an equal share.
    Default, with --sees-lanes: --board less a row, and less a row and a column."""


PRESETS = {
    "ppo": Config(
        agent="ppo",
        sees_lanes=True,
        steps=25_000_000,
        evaluations=4,
        discount=0.997,
        learning_rate=3e-3,
        entropy=0.02,
        eval_games=128,
        eval_steps=100_000,
    )
}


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
def _look_around(game: Game, inputs: np.ndarray) -> None:
    ahead, right = game.heading, TURNS[game.heading, 2]
    cell, per_segment = 0, np.float32(1 / game.length)
    for forward in range(-REACH, REACH + 1):
        for sideways in range(-REACH, REACH + 1):
            x = game.x + forward * DX[ahead] + sideways * DX[right]
            y = game.y + forward * DY[ahead] + sideways * DY[right]
            if rules.on_board(game, x, y):
                wait = rules.moves_until_free(game, x, y)
                inputs[BLOCKED + cell] = wait >= abs(forward) + abs(sideways) + 1
                inputs[STAYS + cell] = wait * per_segment
            else:
                inputs[BLOCKED + cell] = 1
            cell += 1


@inlined
def _fill_each_move(game: Game, inputs: np.ndarray, free: np.ndarray, region: np.ndarray) -> None:
    for y in range(game.rows):
        free[y] = ~game.body[y] & (2 << game.columns - 1) - 1
    tail_x, tail_y = rules.position(game, rules.segment(game, game.length - 1))
    food_x, food_y = rules.position(game, game.food)
    free[tail_y] |= 1 << tail_x
    free_cells = game.columns * game.rows - game.length + 1
    area = 0
    for move in range(MOVES):
        towards = TURNS[game.heading, move]
        x, y = game.x + DX[towards], game.y + DY[towards]
        if not rules.on_board(game, x, y) or not free[y] >> x & 1:
            continue
        if not area or not region[y] >> x & 1:  # most often, all moves lead into one region
            area = flood.fill(free, game.rows, x, y, region)
        start = FILLS + move * PER_FILL
        inputs[start] = 1
        inputs[start + 1] = area / free_cells
        inputs[start + 2] = area == free_cells
        inputs[start + 3] = region[tail_y] >> tail_x & 1
        inputs[start + 4] = region[food_y] >> food_x & 1


@inlined
def _follow_lanes(game: Game, inputs: np.ndarray, free: np.ndarray, scratch: np.ndarray) -> None:
    shortest = 1.0
    for move in range(MOVES):
        towards = TURNS[game.heading, move]
        start = LANES + move * PER_LANE
        inputs[start] = lanes.allows(game, towards)
        if inputs[start] and inputs[FILLS + move * PER_FILL]:
            x, y = game.x + DX[towards], game.y + DY[towards]
            moves = lanes.moves_to_food(game, free, x, y, scratch)
            if moves:
                inputs[start + 1], inputs[start + 2] = 1, moves / (moves + game.columns + game.rows)
                shortest = min(shortest, inputs[start + 2])
    for start in range(LANES, WALLS, PER_LANE):
        inputs[start + 3] = inputs[start + 2] == shortest


@inlined
def _find_walls(game: Game, inputs: np.ndarray) -> None:
    for axis in range(2):  # ahead, then to the right
        towards = TURNS[game.heading, 1 + axis]
        side, behind = game.columns if DX[towards] else game.rows, _cells_behind(game, towards)
        inputs[WALLS + 3 * axis] = 3 / (3 + behind)
        inputs[WALLS + 3 * axis + 1] = 3 / (3 + side - 1 - behind)
        inputs[WALLS + 3 * axis + 2] = side & 1


@kernel
def observe(games: np.ndarray, sees_lanes: bool) -> np.ndarray:
    """The network's inputs. A cell of the window counts as free if it will be on arrival."""
    states = np.zeros((len(games), INPUTS if sees_lanes else LANES), np.float32)
    scratch = np.empty((3, rules.MAX_SIDE + 2), np.int64)
    free, region = np.empty(rules.MAX_SIDE, np.int64), np.empty(rules.MAX_SIDE, np.int64)
    for i, game in enumerate(games):
        inputs, cells = states[i], game.columns * game.rows
        _look_around(game, inputs)
        _offset(game, game.food, inputs, FOOD)
        _offset(game, rules.segment(game, game.length - 1), inputs, TAIL)
        behind, left = (
            _cells_behind(game, game.heading),
            _cells_behind(game, TURNS[game.heading, 2]),
        )
        inputs[PARITY + 2 * (behind & 1) + (left & 1)] = 1
        inputs[PROGRESS] = game.length / cells
        inputs[PROGRESS + 1] = game.length / (game.length + 20)
        inputs[PROGRESS + 2] = 8 / (8 + cells - game.length)
        inputs[PROGRESS + 3] = game.hunger / cells
        _fill_each_move(game, inputs, free, region)
        if sees_lanes:
            _follow_lanes(game, inputs, free, scratch)
            _find_walls(game, inputs)
    return states


@kernel
def shaping(
    games: np.ndarray,
    states: np.ndarray,
    moves: np.ndarray,
    wrong_way: float,
    split: float,
) -> np.ndarray:
    """Small rewards, in training only, for two habits that pay off too late to be found by chance.

    Keeping to the lanes of `lanes.py` matters more as the snake grows. And free cells that are cut
    off are cells where food may appear and take a whole lap to reach.
    """
    rewards = np.zeros(len(games), np.float32)
    for i, game in enumerate(games):
        # Where both sides are even, the inputs of PARITY are enough to tell the lanes by.
        knows_lanes = states.shape[1] > LANES or not (game.columns | game.rows) & 1
        if knows_lanes and not lanes.allows(game, TURNS[game.heading, moves[i]]):
            rewards[i] += wrong_way * min(1, 3 * states[i, PROGRESS])
        rewards[i] += split * (1 - states[i, FILLS + moves[i] * PER_FILL + 2])
    return rewards


def step(config: Config, games: np.ndarray, states: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Move once in every game, and return the rewards."""
    habits = shaping(games, states, moves, config.wrong_way_reward, config.split_reward)
    rules.step(games, TURNS[games["heading"], moves])
    ending = np.where(games["won"], config.win_reward, config.death_reward)
    return habits + np.where(games["over"], ending, config.food_reward * (games["hunger"] == 0))


def input_shape(config: Config) -> tuple[int]:
    return (INPUTS if config.sees_lanes else LANES,)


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
            network(observe(games, config.sees_lanes))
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
    games = config.new_games(config.games, run.training_seed)
    run.keep(model, games=games, **learner.parts())

    # All games start on --board, and move to their own one by one, from 10% to 30% of the run.
    # On a large board a beginner would never live to see the end game.
    own_boards = np.resize(training_boards(config), (config.games, 2))
    moves_at = np.linspace(0.1, 0.3, config.games)

    def play(rollout: Rollout) -> list[np.ndarray]:
        ended = []
        for t in range(config.rollout):
            states = observe(games, config.sees_lanes)
            rollout.rewards[t] = step(config, games, states, rollout.act(t, states))
            over = games["over"].copy()
            rollout.discounts[t] = config.discount * ~over
            if over.any():
                ended.append(games[over])
                moving = over & (moves_at <= run.progress)
                games["columns"][moving], games["rows"][moving] = own_boards[moving].T
                rules.restart(games, over)
        rollout.finish(observe(games, config.sees_lanes))
        return ended

    while run.going():
        loss, ended = learner.iterate(play, run.progress)
        run.record(config.steps_an_iteration, ended, loss=loss)
        yield model
