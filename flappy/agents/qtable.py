"""`qtable` and `qtable-classic`: Q-learning with no network, just a table.

    python flappy/main.py --agent qtable
    python flappy/main.py --agent qtable-classic --grid 10

It sees three numbers: its distance to a pipe, its height over that pipe's lower half, and its
velocity. After each game it goes through its moves from the last to the first, with

    Q(s, a) += learning rate * (reward + discount * max Q(next s) - Q(s, a))

so that one death is felt all the way back in one sweep.

Play soon stops meeting the deaths that remain. `qtable` then has `search.py` find them, and
ends when there are none. The search is part of training only: in play there is just the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from common import UserError, flags, modelfile
from common.config import RunConfig, Style
from common.evaluation import Player
from common.kernels import inlined, kernel
from common.modelfile import Table
from common.run import Run
from flappy import game as rules
from flappy.agents import search, table
from flappy.agents.table import Sight
from flappy.game import FLAP, Game
from flappy.settings import Rules

Rewards = tuple[float, float, float]  # for a pipe, a death, and a flap into the upper pipe
FRAMES_AN_ITERATION = 2_000_000
FAR = 150  # pixels from a pipe, at and beyond which `far_discount` holds


@dataclass(frozen=True)
class Config(Rules, RunConfig):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*Rules.PLAYS_WITH, "grid", "switch_on_score")
    CURVE: ClassVar[Style] = Style(x="episode", log=True, window=500)

    grid: Annotated[int, flags.whole(1, 100)] = 1
    """Distances and heights are rounded to this many pixels."""
    switch_on_score: bool = False
    """Look to the next pipe on scoring, while this one can still be hit."""
    learning_rate: flags.Fraction = 0.7
    """How far a value moves towards its target."""
    final_learning_rate: Annotated[float | None, flags.real(0, 1)] = None
    """Let the learning rate fall linearly to this."""
    discount: flags.Fraction = 0.99
    """What a reward is worth if it comes one frame later."""
    far_discount: Annotated[float | None, flags.real(0, 1)] = None
    """Let the discount change linearly with the distance to the pipe, to this at 150 pixels."""
    point_reward: flags.Reward = 0.0
    """The reward for passing a pipe."""
    death_reward: flags.Reward = -1.0
    """The reward for dying."""
    last_flap_reward: flags.Reward = 0.0
    """After a crash into the upper pipe, the reward of the last flap. 0 leaves it as it was."""
    epsilon: flags.Fraction = 0.0
    """The chance of taking the other action, at the start."""
    epsilon_decay: flags.Fraction = 0.8
    """Epsilon is multiplied by this every --epsilon-games."""
    epsilon_games: flags.Steps = 500
    """Games between two falls of epsilon."""
    sitting: flags.Limit = 0
    """Epsilon starts again after this many games, as it does when a script is started again."""
    memory: Annotated[int, flags.whole(1, 2**26)] = 120
    """How many of a game's last frames are swept."""
    search_after: flags.Limit = 20_000_000
    """Frames of play before the search takes over. 0 never searches."""

    @property
    def sight(self) -> Sight:
        return self.grid, rules.SCORE_X if self.switch_on_score else table.CLEARED_X


TUNED = Config(agent="qtable", steps=5 * 10**9, games_per_row=1, eval_steps=370_000)
CLASSIC = Config(  # yashkotadia/FlapPy-Bird-Q-Learning-Bot
    agent="qtable-classic",
    gap=100,
    steps=3 * 10**9,
    episodes=1_000_000,
    grid=4,
    switch_on_score=True,
    learning_rate=0.7,
    final_learning_rate=None,
    discount=0.9,
    far_discount=None,
    point_reward=1.0,
    death_reward=-10.0,
    last_flap_reward=-15.0,
    epsilon=0.001,
    epsilon_decay=0.8,
    epsilon_games=500,
    sitting=5000,
    memory=2**24,
    search_after=0,
    games_per_row=1,
    eval_steps=3_700_000,
)
PRESETS = {"qtable": TUNED, "qtable-classic": CLASSIC}


def observe(config: Config, games: np.ndarray) -> np.ndarray:
    """Each game's state, as a row number of the table."""
    return table.states_of(games, config.sight)


@inlined
def reward(rewards: Rewards, scored: int, died: bool) -> float:
    point_reward, death_reward, _ = rewards
    return death_reward if died else point_reward * scored


def build_network(config: Config) -> Table:
    """This agent's "network" is a table of zeros."""
    values = np.zeros(table.shape(config.grid), np.float32)
    return Table(modelfile.model_name("flappy", config), values)


def q_of(config: Config, model: Table) -> np.ndarray:
    """The model's own numbers, as q[state, action]."""
    if np.shape(getattr(model, "values", ())) != table.shape(config.grid):
        raise UserError("the model is not a table of that grid. Train it again.")
    return model.values.reshape(-1, 2)


@dataclass(frozen=True)
class TablePlayer(Player):
    """A look-up is quicker than a line of Python, so it plays many frames in one kernel call."""

    q: np.ndarray

    def play(self, games: np.ndarray, steps: int) -> None:
        frames = min(steps, FRAMES_AN_ITERATION // len(games))
        table.play_best(self.q, self.config.sight, games, frames)


def make_player(config: Config, model: Table) -> Player:
    def values(games: np.ndarray) -> np.ndarray:
        return model(observe(config, games))

    return TablePlayer(config, values, rules.step, q_of(config, model), games_per_thread=1)


@inlined
def update(
    q: np.ndarray,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    died: bool,
    learning_rate: float,
    discount: float,
) -> None:
    """Q-learning: move one value of the table towards its TD target."""
    next_value = 0.0 if died else table.best_value(q, next_state)
    td_target = reward + discount * next_value
    q[state, action] += learning_rate * (td_target - q[state, action])


@kernel
def play(
    q: np.ndarray,
    sight: Sight,
    game: Game,
    moves: np.ndarray,
    frames: int,
    epsilon: float,
    rng: np.random.Generator,
) -> int:
    """Play on for up to `frames`, and return how many it was. `moves` keeps the latest ones."""
    at = game.steps % len(moves)
    exploring = epsilon > 1e-15
    explore_at = rng.geometric(epsilon) - 1 if exploring else -1  # quicker than a draw a frame
    for frame in range(frames):
        state, score = table.state_of(game, sight), game.score
        action = table.best_action(q, state)
        if frame == explore_at:
            action = 1 - action
            explore_at += rng.geometric(epsilon)
        rules.advance(game, action)
        moves[at] = table.pack_move(state, action, game.score > score)
        at = at + 1 if at + 1 < len(moves) else 0
        if game.over:
            return frame + 1
    return frames


@kernel
def sweep(
    q: np.ndarray,
    game: Game,
    moves: np.ndarray,
    learning_rate: float,
    discounts: np.ndarray,
    rewards: Rewards,
) -> None:
    """Learn from a game that has ended, last move first. `discounts` go by distance to the pipe."""
    last_flap_reward = rewards[2]
    blame_flap = game.hit_upper and last_flap_reward != 0
    states_a_distance = np.uint32(len(q) // len(discounts))
    at, next_state = game.steps % len(moves), 0
    for back in range(min(game.steps, len(moves))):
        at = at - 1 if at > 0 else len(moves) - 1
        state, action, scored = table.unpack_move(moves[at])
        died = back == 0
        paid = reward(rewards, scored, died)
        if blame_flap and action == FLAP:
            paid, blame_flap = last_flap_reward, False
        discount = discounts[np.uint32(state) // states_a_distance]
        update(q, state, action, paid, next_state, died, learning_rate, discount)
        next_state = state


def train(config: Config, run: Run) -> Iterator[Table]:
    rng = np.random.default_rng(config.seed)
    model = build_network(config)
    q = q_of(config, model)
    games = config.new_games(1, run.training_seed)
    moves = np.zeros(config.memory, np.int32)
    run.keep(model, q=q.ravel(), games=games, moves=moves, rng=rng)

    rewards = config.point_reward, config.death_reward, config.last_flap_reward
    last_rate = (
        config.learning_rate if config.final_learning_rate is None else config.final_learning_rate
    )
    far_discount = config.discount if config.far_discount is None else config.far_discount
    distances = table.MIN_DX + config.grid * np.arange(len(model.values))
    discounts = np.interp(distances, [0, FAR], [config.discount, far_discount])
    yield model

    # Learn by playing.
    game, play_steps = games[0], min(config.search_after or config.steps, config.steps)
    while run.steps < play_steps and run.going():
        episodes = run.episodes % config.sitting if config.sitting else run.episodes
        epsilon = config.epsilon * config.epsilon_decay ** (episodes // config.epsilon_games)
        frames, score = min(FRAMES_AN_ITERATION, play_steps - run.steps), game["score"]
        frames = play(q, config.sight, game, moves, frames, epsilon, rng)
        paid = config.point_reward * (game["score"] - score) + config.death_reward * game["over"]
        ended = games[games["over"]]
        if game["over"]:
            sweep(q, game, moves, run.schedule(config.learning_rate, last_rate), discounts, rewards)
            rules.restart(games, np.ones(1, np.bool_))
        run.record(frames, [ended], epsilon=epsilon, reward=paid / frames)
        yield model

    # Search for the deaths that are left, and learn from those.
    start = config.new_games(1, run.training_seed)
    while run.going():
        _, frames, deaths, _ = search.explore(
            q, config.sight, start, True, config.death_reward, config.discount
        )
        run.record(frames, [])
        run.show("deaths found", deaths)
        if not deaths and not search.verify(q, config.sight, config.gap)[1]:
            run.end("No sequence of pipes can kill this table.")
        yield model
