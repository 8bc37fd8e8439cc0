"""`survival`: learn how likely each board is to end the game, and play the safest.

    python tetris/main.py --agent survival

It sees the afterstate of each placement, the board that it would leave, and no later piece.
Placements that stick out of the top are masked. Its only reward is -1 for dying, so a board's
value is minus the discounted chance of dying from it. The network learns that chance's logarithm L:

    L(board) = log( discount * mean over the 7 pieces of exp( min over placements of L(next) ) )

where a piece that fits nowhere has L = 0. Good play lives among boards whose risks are one in a
million and one in ten million. As chances those are both 0 to a network; as logarithms they differ
as much as a chance of 1 and of 0.1 do.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from common import flags, modelfile
from common.backend import CORES, keras, seeded, tf
from common.config import RunConfig, Style
from common.evaluation import Player
from common.kernels import kernel
from common.network import Forward, for_each_batch, forward_pass, in_background
from common.replay import ReplayMemory
from common.run import Run
from tetris.agents import features
from tetris.game import (
    PIECES,
    WIDTH,
    by_placement,
    column_height,
    new_games,
    outcomes,
    place,
    restart,
)
from tetris.settings import Rules

SAFEST = -30.0  # the lowest L that is told apart from lower ones
WARM_UP = 0.05  # the share of the run over which the learning rate first rises
TYPICAL = -10.0  # the network starts here, or the long way down would kill half its ReLUs

VIEW = 10  # the rows that the network sees
HEADROOM = 4  # rows of the view that are kept above the stack, on a taller board
STEEPEST = 4  # a step between two columns counts as at most this high
STEPS = 2 * STEEPEST + 1

# Where each group of inputs starts.
HEIGHTS = 0  # one-hot: each column's height
SLOPES = HEIGHTS + WIDTH * (VIEW + 1)  # one-hot: each step from a column to the next
HOLES = SLOPES + (WIDTH - 1) * STEPS  # each cell: is it a hole?
SHAPES = HOLES + WIDTH * VIEW  # how often each pair of steps occurs, anywhere on the surface
HOLED_ROWS = SHAPES + STEPS * STEPS  # each row: has it a hole?
TOTALS = HOLED_ROWS + VIEW  # the published controllers' seven board features
TOTALS_SCALE = [1 / 10, 1 / 5, 1 / 2, 1 / 8, 1 / 4, 1 / 2, 1 / 2]
INPUTS = TOTALS + len(TOTALS_SCALE)


@dataclass(frozen=True)
class Config(Rules, RunConfig):
    CURVE: ClassVar[Style] = Style(log=True)

    hidden: flags.Widths = (128, 64)
    """The widths of the hidden layers."""
    games: flags.Count = 64
    """Games played at once. Each gives one target a step."""
    discount: Annotated[float, flags.real(0.01, 1)] = 0.99
    """How much a death counts if it comes one piece later."""
    relief: Annotated[float, flags.real(0, 0.9)] = 0.0
    """The share of the safest board's chance of dying that is taken off every board's."""
    tilt: Annotated[float, flags.real(0, 10)] = 0.6
    """Training draws each piece in proportion to exp(tilt * its L). 0 draws them evenly."""
    noise: Annotated[float, flags.real(0, 10)] = 0.0
    """Training plays each placement in proportion to exp(-its L / noise). 0 plays the safest."""
    log_space: bool = True
    """Fit the logarithm of the chance of dying, not the chance."""
    memory: flags.Capacity = 8_000
    """The latest targets to learn from."""
    batch_size: flags.BatchSize = 512
    """Targets in each update. There is one update a step."""
    updates: flags.Updates = 1
    """Updates in each iteration, and steps of the games, which go on meanwhile."""
    learning_rate: flags.Positive = 6e-3
    """Adam's step size at the start. It falls linearly to zero."""

    def fine_tuning(self) -> dict[str, Any]:
        return {"learning_rate": self.learning_rate / 4}

    def variants(self) -> list[dict[str, Any]]:
        """Training needs the top of the board in view, so it never uses a taller one."""
        return [{"height": min(self.height, VIEW), "randomizer": "uniform"}]


PRESETS = {
    "survival": Config(
        agent="survival",
        height=10,
        randomizer="uniform",
        steps=3_000_000,
        updates=2,
        evaluations=2,
        eval_games=64,
        eval_steps=20_000,
    )
}


@kernel
def observe(boards: np.ndarray) -> np.ndarray:
    """The network's inputs for boards of up to VIEW rows."""
    inputs = np.zeros((len(boards), INPUTS), np.uint8)
    board = np.empty(WIDTH, np.int64)
    for i in range(len(boards)):
        for x in range(WIDTH):
            board[x] = boards[i, x]
            inputs[i, HEIGHTS + x * (VIEW + 1) + column_height(board[x])] = 1
            holes = features.hole_bits(board[x])
            while holes:
                y = column_height(holes) - 1
                inputs[i, HOLES + x * VIEW + y] = inputs[i, HOLED_ROWS + y] = 1
                holes ^= 1 << y
        previous = 0
        for x in range(WIDTH - 1):
            step = STEEPEST + max(-STEEPEST, min(features.height_step(board, x), STEEPEST))
            inputs[i, SLOPES + x * STEPS + step] = 1
            if x > 0:
                inputs[i, SHAPES + previous * STEPS + step] += 1
            previous = step
        inputs[i, TOTALS] = features.row_transitions(board, VIEW)
        inputs[i, TOTALS + 1] = features.column_transitions(board) - WIDTH
        inputs[i, TOTALS + 2] = features.holes(board)
        inputs[i, TOTALS + 3] = min(features.wells(board, VIEW, True), 255)
        inputs[i, TOTALS + 4] = features.hole_depth(board)
        inputs[i, TOTALS + 5] = features.rows_with_holes(board)
        inputs[i, TOTALS + 6] = features.diversity(board)
    return inputs


@kernel
def in_view(games: np.ndarray, afterstates: np.ndarray) -> np.ndarray:
    """The VIEW rows of each afterstate that the network is shown.

    On a taller board the view slides up with the stack, just enough for any piece to land in it.
    """
    floors = np.empty(len(games), np.int64)
    for i, game in enumerate(games):
        top = 0
        for x in range(WIDTH):
            top = max(top, column_height(game.columns[x]))
        floors[i] = max(0, min(top + HEADROOM, game.height) - VIEW)
    boards = np.empty((len(afterstates), WIDTH), np.int64)
    for i, afterstate in enumerate(afterstates):
        for x in range(WIDTH):
            boards[i, x] = afterstate.columns[x] >> floors[afterstate.game]
    return boards


def reward(games: np.ndarray) -> np.ndarray:
    """It is only logged: `back_up` works out the chance of this reward from all seven pieces."""
    return -1.0 * games["over"]


def build_network(config: Config) -> keras.Model:
    first_guess = TYPICAL if config.log_space else 0
    layers = [
        keras.Input((INPUTS,)),
        keras.layers.Rescaling([1.0] * TOTALS + TOTALS_SCALE),
        *(keras.layers.Dense(width, "relu") for width in config.hidden),
        keras.layers.Dense(1, bias_initializer=keras.initializers.Constant(first_guess)),
    ]
    return keras.Sequential(layers, name=modelfile.model_name("tetris", config))


def safety(network: Forward, games: np.ndarray) -> np.ndarray:
    """Minus the network's output for every placement, so that the highest is the one to play."""
    afterstates = outcomes(games)
    return by_placement(
        len(games), afterstates, -network(observe(in_view(games, afterstates)))[:, 0]
    )


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, (INPUTS,), 1)
    network = forward_pass(model)
    return Player(config, lambda games: safety(network, games), place, games_per_thread=3)


def back_up(config: Config, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the lowest output of each [game, piece]: each game's target, and each piece's L.

    The mean takes all seven pieces. One drawn piece would not do: the mean of a logarithm is not
    the logarithm of the mean.

    Every board shares the risk of a far-off death, which hides the differences among safe ones.
    `relief` takes the same amount off all of them, and so changes no choice.
    """
    logs = outputs if config.log_space else np.log(outputs.clip(np.exp(SAFEST)))
    risks = logs.clip(SAFEST, 0)
    chances = config.discount * np.exp(risks).mean(1)
    chances -= config.relief * chances.min()
    return (np.log(chances) if config.log_space else chances).astype(np.float32), risks


def update(model: keras.Model, optimizer: Any, inputs: Any, targets: Any) -> Any:
    """One step of gradient descent on the mean squared error of a batch."""
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(model(inputs, training=True)[:, 0] - targets))
    optimizer.apply(tape.gradient(loss, model.trainable_variables))
    return loss


def fit(learn: Any, boards: np.ndarray, targets: np.ndarray) -> float:
    """Learn from some batches. Half are mirrored, since a mirror image is just as safe."""
    boards[:, ::2] = boards[:, ::2, ::-1]
    return learn(observe(boards.reshape(-1, WIDTH)).reshape(*targets.shape, INPUTS), targets)


def try_every_piece(network: Forward, games: np.ndarray) -> np.ndarray:
    """The `safety` of each [game, piece, placement], worked out on several cores."""
    trials = games.repeat(PIECES)
    trials["piece"] = np.tile(np.arange(PIECES), len(games))
    *shares, last_share = np.array_split(trials, min(CORES, 4))
    others = [in_background(safety, network, share) for share in shares]
    last = safety(network, last_share)
    values = np.concatenate([*(other.result() for other in others), last])
    return values.reshape(len(games), PIECES, -1)


def play_a_piece(
    config: Config, network: Forward, games: np.ndarray, memory: ReplayMemory, rng: Any
) -> np.ndarray:
    """Store each board's target, and play on. Returns the games that ended."""
    values = try_every_piece(network, games)
    targets, risks = back_up(config, -values.max(2))
    memory.add(games["columns"], targets)

    # Deal the dangerous pieces more often, to visit the rare boards on which games are lost.
    # With Gumbel noise added, the highest of some numbers is a draw from their softmax.
    pieces = (config.tilt * risks + rng.gumbel(size=risks.shape)).argmax(1)
    games["piece"] = pieces
    options = values[np.arange(config.games), pieces]
    if config.noise:  # a placement that is never played would stay underrated
        options = options + config.noise * rng.gumbel(size=options.shape)
    place(games, options.argmax(1))
    ended = games[games["over"]]
    restart(games, games["over"].copy())
    return ended


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    with seeded(config.seed, config.gpu):
        model = build_network(config)
        optimizer = keras.optimizers.Adam()
        optimizer.build(model.trainable_variables)
    rng = np.random.default_rng(config.seed)
    memory = ReplayMemory(config.memory)
    games = new_games(config.games, run.training_seed, height=min(config.height, VIEW))
    run.keep(model, optimizer=optimizer, memory=memory, games=games, rng=rng)

    learn = for_each_batch(partial(update, model, optimizer), model)
    batches, steps = (config.updates, config.batch_size), config.updates * config.games
    yield model
    while run.going():
        network = forward_pass(model)  # a copy, which plays while the model learns
        rise, fall = run.schedule(0, 1, WARM_UP), run.schedule(config.learning_rate, 0)
        optimizer.learning_rate = fall * rise
        learning = in_background(fit, learn, *memory.sample(batches, rng)) if len(memory) else None
        ended = [play_a_piece(config, network, games, memory, rng) for _ in range(config.updates)]
        loss = learning.result() if learning else None
        run.record(steps, ended, loss=loss, reward=reward(np.concatenate(ended)).sum() / steps)
        yield model
