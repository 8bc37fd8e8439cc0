"""`dqn` and `dqn-classic`: deep Q-learning for Tetris, whole in this one file.

    python tetris/main.py
    python tetris/main.py --agent dqn-classic

The board that a placement leaves, its afterstate, is known before the placement is played. So the
network needs no output for each action. It gives one number, the points still to come after an
afterstate, and the agent plays the placement with the highest

    Q(board, placement) = reward(afterstate) + V(afterstate)

It sees four numbers of an afterstate, and its reward is the game's own score. Placements that stick
out of the top are masked: it is offered one only when there is no other.

It stores what followed each afterstate in a replay memory, and fits random batches of that to
the TD target

    V(afterstate) = reward(next afterstate) + discount * V_target(next afterstate)

or to 0 where the game ended. The difference between the two sides is the TD error. The target
network is a copy that follows slowly, so that the TD targets hold still while they are fitted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from common import UserError, flags, modelfile
from common.backend import keras, seeded, tf
from common.config import RunConfig, Style
from common.evaluation import Player
from common.kernels import count_bits, kernel
from common.network import Forward, copy_of, for_each_batch, forward_pass, in_background
from common.replay import ReplayMemory
from common.run import Run
from tetris.agents import features
from tetris.game import PLACEMENTS, by_placement, outcomes, place, points, restart
from tetris.settings import Rules

LINES, HOLES, BUMPINESS, TOTAL_HEIGHT = range(4)
INPUT_SCALE = [1 / 2, 1 / 5, 1 / 15, 1 / 50]  # brings each input to about 1
INPUTS = len(INPUT_SCALE)


@dataclass(frozen=True)
class Config(Rules, RunConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*Rules.PLAYS_WITH, "value_unit", "add_points")
    CURVE: ClassVar[Style] = Style(log=True)

    hidden: flags.Widths = (64, 64)
    """The widths of the hidden layers."""
    scale_inputs: bool = True
    """Divide each input by its usual size."""
    value_unit: flags.Count = 100
    """The points that an output of 1 stands for."""
    add_points: bool = True
    """Choose by a placement's own reward plus its value, not by its value alone."""
    games: flags.Count = 128
    """Games played at once."""
    discount: flags.Fraction = 0.999
    """What a reward is worth if it comes one piece later."""
    memory: flags.Capacity = 100_000
    """Steps kept in the replay memory."""
    warm_up: flags.Capacity = 2_000
    """Steps in the memory before learning starts."""
    batch_size: flags.BatchSize = 512
    """Steps drawn from the memory for one update."""
    updates: flags.Updates = 1
    """Updates in each iteration, and steps of the games."""
    update_each_step: bool = True
    """Learn while the games go on, on another core, not only after a game ends."""
    greedy_targets: bool = True
    """Learn from the best next placement, even when a random one was played."""
    learning_rate: flags.Positive = 2e-3
    """Adam's step size at the start."""
    anneal: bool = True
    """Let the learning rate fall linearly to zero."""
    tau: flags.Fraction = 0.1
    """How far the target network moves to the network at each update. 1 is no target network."""
    first_epsilon: flags.Fraction = 1.0
    """The chance of a random placement, at the start."""
    final_epsilon: flags.Fraction = 0.3
    """It falls linearly to this."""
    exploration: flags.Fraction = 0.1
    """The share of the run that the fall takes."""

    def __post_init__(self) -> None:
        if self.warm_up > self.memory:
            raise UserError(f"--warm-up must be at most --memory, which is {self.memory:,}.")

    def fine_tuning(self) -> dict[str, Any]:
        return {"learning_rate": self.learning_rate / 4, "first_epsilon": self.final_epsilon}


TUNED = Config(
    agent="dqn", top_out="blocked", steps=4_000_000, updates=16, evaluations=8, eval_steps=30_000
)
CLASSIC = Config(  # ChesterHuynh/tetrisAI
    agent="dqn-classic",
    height=20,
    randomizer="bag",
    top_out="blocked",
    episodes=2_000,
    hidden=(64, 64),
    scale_inputs=False,
    value_unit=1,
    add_points=False,
    games=1,
    discount=0.98,
    memory=20_000,
    warm_up=2_000,
    batch_size=512,
    updates=1,
    update_each_step=False,
    greedy_targets=False,
    learning_rate=0.005,
    anneal=False,
    tau=1,
    first_epsilon=1,
    final_epsilon=0,
    exploration=0.75,
    games_per_row=50,
    evaluations=40,
    eval_games=16,
    eval_steps=10_000,
)
PRESETS = {"dqn": TUNED, "dqn-classic": CLASSIC}


@kernel
def observe(afterstates: np.ndarray) -> np.ndarray:
    """The network's inputs. `@kernel` compiles the loop. With --debug it is plain Python."""
    inputs = np.empty((len(afterstates), INPUTS), np.float32)
    for i, afterstate in enumerate(afterstates):
        inputs[i, LINES] = count_bits(afterstate.cleared)
        inputs[i, HOLES] = features.holes(afterstate.columns)
        inputs[i, BUMPINESS] = features.bumpiness(afterstate.columns)
        inputs[i, TOTAL_HEIGHT] = features.total_height(afterstate.columns)
    return inputs


def reward(inputs: np.ndarray) -> np.ndarray:
    """What the placements that leave these afterstates earn."""
    return points(inputs[:, LINES])


def build_network(config: Config) -> keras.Model:
    layers = [keras.Input((INPUTS,))]
    if config.scale_inputs:
        layers.append(keras.layers.Rescaling(INPUT_SCALE))
    layers += [keras.layers.Dense(width, "relu") for width in config.hidden]
    layers.append(keras.layers.Dense(1))
    return keras.Sequential(layers, name=modelfile.model_name("tetris", config))


def q_values(config: Config, network: Forward, inputs: np.ndarray) -> np.ndarray:
    values = network(inputs)[:, 0] * config.value_unit
    return values + reward(inputs) if config.add_points else values


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, (INPUTS,), 1)
    network = forward_pass(model)

    def values(games: np.ndarray) -> np.ndarray:
        afterstates = outcomes(games)
        q = q_values(config, network, observe(afterstates))
        return by_placement(len(games), afterstates, q)

    return Player(config, values, place)


def update(
    config: Config, model: keras.Model, target: keras.Model, optimizer: Any, *batch: Any
) -> Any:
    """One step of gradient descent on the mean squared TD error of a batch."""
    states, rewards, discounts, next_states = batch
    td_targets = rewards + discounts * target(next_states)[:, 0]
    with tf.GradientTape() as tape:
        values = model(states, training=True)[:, 0]
        loss = tf.reduce_mean(tf.square(td_targets - values))
    optimizer.apply(tape.gradient(loss, model.trainable_variables))

    for old, new in zip(target.weights, model.weights, strict=True):
        old.assign((1 - config.tau) * old + config.tau * new)
    return loss


def epsilon_greedy(q: np.ndarray, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """For each game its best placement, or with the chance epsilon any of the allowed ones."""
    allowed = q > -np.inf
    lots = np.where(allowed, rng.random(q.shape), 0)  # each draws a lot, and the highest wins
    explores = rng.random(len(q)) < epsilon
    return np.where(explores, lots.argmax(1), q.argmax(1))


class Actor:
    """Plays the training games, and stores each step in the replay memory."""

    def __init__(self, config: Config, seed: int, memory: ReplayMemory, rng: Any) -> None:
        self.config, self.memory, self.rng = config, memory, rng
        self.games = config.new_games(config.games, seed)
        self.states = np.zeros((config.games, INPUTS), np.float32)  # each game's last afterstate

    def play(self, network: Forward, epsilon: float) -> tuple[list[np.ndarray], float]:
        """Play an iteration. Returns the games that ended, and the mean reward of a piece."""
        steps = [self.play_a_piece(network, epsilon) for _ in range(self.config.updates)]
        ended, rewards = zip(*steps, strict=True)
        return list(ended), sum(rewards) / len(rewards)

    def play_a_piece(self, network: Forward, epsilon: float) -> tuple[np.ndarray, float]:
        config, games, each_game = self.config, self.games, np.arange(len(self.games))
        afterstates = outcomes(games)
        seen = observe(afterstates)
        q = by_placement(len(games), afterstates, q_values(config, network, seen))
        inputs = np.zeros((len(games), PLACEMENTS, INPUTS), np.float32)
        inputs[afterstates["game"], afterstates["placement"]] = seen
        best, played = q.argmax(1), epsilon_greedy(q, epsilon, self.rng)

        # Nothing follows the last afterstate if this piece was blocked, or fits nowhere.
        alive = ~games["over"] & (q[each_game, best] > -np.inf)
        next_states = inputs[each_game, best if config.greedy_targets else played]
        rewards = alive * reward(next_states).astype(np.float32)
        discounts = alive * np.float32(config.discount)
        self.memory.add(self.states, rewards / config.value_unit, discounts, next_states)

        place(games, played)
        self.states[:] = inputs[each_game, played] * alive[:, None]  # an empty board is all zeros
        ended = games[~alive]
        restart(games, ~alive)
        return ended, rewards.sum() / len(games)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    """The learning loop. `main.py` scores and saves the model each time that this yields it."""
    with seeded(config.seed, config.gpu):
        model = build_network(config)
        target = copy_of(model)
        optimizer = keras.optimizers.Adam(config.learning_rate)
        optimizer.build(model.trainable_variables)
    rng = np.random.default_rng(config.seed)
    memory = ReplayMemory(config.memory)
    actor = Actor(config, run.training_seed, memory, rng)
    parts = {"memory": memory, "games": actor.games, "states": actor.states, "rng": rng}
    run.keep(model, target=target, optimizer=optimizer, **parts)  # for the checkpoints

    learn = for_each_batch(partial(update, config, model, target, optimizer), model)
    batches = config.updates, config.batch_size  # how many, and of what size
    network = forward_pass(model)  # a quick copy, which can play while the model learns
    yield model
    while run.going():
        epsilon = run.schedule(config.first_epsilon, config.final_epsilon, config.exploration)
        if config.anneal:
            optimizer.learning_rate = run.schedule(config.learning_rate, 0)

        can_learn = len(memory) >= config.warm_up
        if can_learn and config.update_each_step:  # one core learns while the other plays
            learning = in_background(learn, *memory.sample(batches, rng))
            ended, mean_reward = actor.play(network, epsilon)
            loss = learning.result()
        else:  # the classic agent learns once after each game
            ended, mean_reward = actor.play(network, epsilon)
            a_game_ended = any(len(games) for games in ended)
            loss = learn(*memory.sample(batches, rng)) if can_learn and a_game_ended else None
        if loss is not None:
            network = forward_pass(model)

        steps = config.updates * config.games
        run.record(steps, ended, epsilon=epsilon, loss=loss, reward=mean_reward)
        yield model
