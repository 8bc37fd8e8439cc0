"""What `ppo` is told about Snake, as inputs and as rewards. The other agents get none of it."""

from typing import Any

import numpy as np

from common.kernels import inlined, kernel
from snake import game as rules
from snake.agents import flood, lanes
from snake.game import DX, DY, MOVES, TURNS, Game

# Where each group of hints starts.
COUNTS = 0  # share of the board filled, length, cells left, hunger
FILLS = COUNTS + 4  # each move: is it free? share of free cells, all of them, tail, food in reach
PER_FILL = 5
LANES = FILLS + MOVES * PER_FILL  # each move: along a lane? on to the food? how far? the nearest?
PER_LANE = 4
INPUTS = LANES + MOVES * PER_LANE


@inlined
def _fill_each_move(game: Game, inputs: np.ndarray, free: np.ndarray, region: np.ndarray) -> None:
    for y in range(game.rows):
        free[y] = ~game.body[y] & ((2 << (game.columns - 1)) - 1)
    tail_x, tail_y = rules.position(game, rules.segment(game, game.length - 1))
    food_x, food_y = rules.position(game, game.food)
    free[tail_y] |= 1 << tail_x
    free_cells = game.columns * game.rows - game.length + 1
    area = 0
    for move in range(MOVES):
        towards = TURNS[game.heading, move]
        x, y = rules.destination(game, game.x, game.y, DX[towards], DY[towards])
        if not rules.on_board(game, x, y) or not (free[y] >> x) & 1:
            continue
        if not area or not (region[y] >> x) & 1:  # most often, all moves lead into one region
            area = flood.fill(game, free, x, y, region)
        start = FILLS + move * PER_FILL
        inputs[start] = 1
        inputs[start + 1] = area / free_cells
        inputs[start + 2] = area == free_cells
        inputs[start + 3] = (region[tail_y] >> tail_x) & 1
        inputs[start + 4] = (region[food_y] >> food_x) & 1


@inlined
def _follow_lanes(
    game: Game, inputs: np.ndarray, free: np.ndarray, scratch: np.ndarray, bays: bool
) -> None:
    shortest = 1.0
    for move in range(MOVES):
        towards = TURNS[game.heading, move]
        start = LANES + move * PER_LANE
        inputs[start] = lanes.allows(game, towards, bays)
        if inputs[start] and inputs[FILLS + move * PER_FILL]:
            x, y = rules.destination(game, game.x, game.y, DX[towards], DY[towards])
            moves = lanes.moves_to_food(game, free, x, y, scratch, bays)
            if moves:
                inputs[start + 1], inputs[start + 2] = 1, moves / (moves + game.columns + game.rows)
                shortest = min(shortest, inputs[start + 2])
    for start in range(LANES, INPUTS, PER_LANE):
        inputs[start + 3] = inputs[start + 2] == shortest


@kernel
def add(games: np.ndarray, states: np.ndarray, start: int, sees_lanes: bool, bays: bool) -> None:
    """Write the hints into each game's row of `states`, from `start` on."""
    scratch = np.empty((3, rules.MAX_SIDE + 2), np.int64)
    free, region = np.empty(rules.MAX_SIDE, np.int64), np.empty(rules.MAX_SIDE, np.int64)
    for i, game in enumerate(games):
        inputs, cells = states[i, start:], game.columns * game.rows
        inputs[COUNTS] = game.length / cells
        inputs[COUNTS + 1] = game.length / (game.length + 20)
        inputs[COUNTS + 2] = 8 / (8 + cells - game.length)
        inputs[COUNTS + 3] = game.hunger / cells
        _fill_each_move(game, inputs, free, region)
        if sees_lanes:
            _follow_lanes(game, inputs, free, scratch, bays)


@kernel
def _wrong_ways(games: np.ndarray, moves: np.ndarray, sees_lanes: bool, bays: bool) -> np.ndarray:
    """For each move: 0 along a lane, and against one up to 1, as the snake grows."""
    faults = np.zeros(len(games), np.float32)
    for i, game in enumerate(games):
        # Where both sides are even, the head's parity is enough to tell the lanes by.
        knows_lanes = sees_lanes or (game.columns % 2 == 0 and game.rows % 2 == 0)
        if knows_lanes and not lanes.allows(game, TURNS[game.heading, moves[i]], bays):
            faults[i] = min(1, 3 * game.length / (game.columns * game.rows))
    return faults


def shaping(config: Any, games: np.ndarray, hints: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Small rewards, in training only, for two habits that pay off late.

    One is keeping to the lanes. A short cut across them saves a few moves at a small risk, and a
    large board has too many such chances. The other is cutting off no free cells, where food may
    appear and take a whole lap to reach.
    """
    rewards = config.wrong_way_reward * _wrong_ways(games, moves, config.sees_lanes, config.bays)
    if config.strict_above:
        rewards *= np.maximum(1, games["columns"] * games["rows"] / config.strict_above)
    if config.sees_hints:
        reaches_all = hints[np.arange(len(games)), FILLS + moves * PER_FILL + 2]
        rewards += config.split_reward * (1 - reaches_all)
    return rewards
