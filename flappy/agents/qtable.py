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
from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from common import UserError, flags, modelfile
from common.config import RunConfig, Style
from common.evaluation import Player
from common.kernels import kernel
from common.modelfile import Table
from common.run import Run
from flappy import game as rules
from flappy.agents import search, table
from flappy.agents.table import Sight
from flappy.game import FLAP, Game
from flappy.settings import Rules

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
    episodes=50_000,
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
    memory=2**24,
    search_after=0,
    games_per_row=1,
    eval_steps=3_700_000,
)
PRESETS = {"qtable": TUNED, "qtable-classic": CLASSIC}


def flat_values(config: Config, model: Table) -> np.ndarray:
    if not isinstance(model, Table) or model.values.shape != table.shape(config.grid):
        raise UserError(f"the model {model.name} is not a table of that grid. Train it again.")
    return model.values.ravel()


@dataclass(frozen=True)
class TablePlayer(Player):
    """A look-up is quicker than a line of Python, so it plays many frames in one kernel call."""

    q: np.ndarray

    def play(self, games: np.ndarray, steps: int) -> None:
        table.rush(self.q, self.config.sight, games, steps)


def make_player(config: Config, model: Table) -> Player:
    q = flat_values(config, model).copy()
    values = partial(table.action_values, q, config.sight)
    return TablePlayer(config, values, rules.step, q, games_per_thread=1)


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
    """Play on for up to `frames`, and return how many it was.

    `moves` is a ring of the latest frames. Each is twice its index in `q`, plus 1 if it scored.
    """
    at = game.steps % len(moves)
    exploring = epsilon > 1e-15
    explore_at = rng.geometric(epsilon) - 1 if exploring else -1  # quicker than a draw a frame
    for frame in range(frames):
        state, score = table.state_of(game, sight), game.score
        action = table.best_action(q, state)
        if frame == explore_at:
            action, explore_at = 1 - action, frame + rng.geometric(epsilon)
        rules.advance(game, action)
        moves[at] = 2 * (state + action) + game.score - score
        at = at + 1 if at + 1 < len(moves) else 0
        if game.over:
            return frame + 1
    return frames


@kernel
def sweep(
    q: np.ndarray,
    game: Game,
    moves: np.ndarray,
    rate: float,
    discounts: np.ndarray,
    rewards: tuple[float, float, float],
) -> None:
    """Learn from a game that has ended, last move first. `discounts` go by distance to the pipe."""
    point_reward, death_reward, last_flap_reward = rewards
    blame_flap = game.hit_upper and last_flap_reward != 0
    per_distance = np.uint32(len(q) // len(discounts))
    at, next_value = game.steps % len(moves), 0.0
    for back in range(min(game.steps, len(moves))):
        at = (at or len(moves)) - 1
        entry, scored = moves[at] >> 1, moves[at] & 1
        reward = point_reward * scored if back else death_reward
        if blame_flap and entry & 1 == FLAP:
            reward, blame_flap = last_flap_reward, False
        discount = discounts[np.uint32(entry) // per_distance]
        q[entry] += rate * (reward + discount * next_value - q[entry])
        next_value = table.best_value(q, entry & ~1)


def train(config: Config, run: Run) -> Iterator[Table]:
    rng = np.random.default_rng(config.seed)
    model = Table(modelfile.model_name("flappy", config), np.zeros(table.shape(config.grid), "f4"))
    q = model.values.ravel()
    games = config.new_games(1, run.training_seed)
    moves = np.zeros(config.memory, np.int32)
    run.keep(model, q=q, games=games, moves=moves, rng=rng)

    rewards = config.point_reward, config.death_reward, config.last_flap_reward
    last_rate = (
        config.learning_rate if config.final_learning_rate is None else config.final_learning_rate
    )
    far_discount = config.discount if config.far_discount is None else config.far_discount
    distances = table.MIN_DX + config.grid * np.arange(len(model.values))
    discounts = np.interp(distances, [0, FAR], [config.discount, far_discount])

    # Learn by playing.
    play_steps = min(config.search_after or config.steps, config.steps)
    while run.steps < play_steps and run.going():
        epsilon = config.epsilon * config.epsilon_decay ** (run.episodes // config.epsilon_games)
        frames = min(FRAMES_AN_ITERATION, play_steps - run.steps)
        frames = play(q, config.sight, games[0], moves, frames, epsilon, rng)
        ended = games[games["over"]]
        if len(ended):
            rate = run.schedule(config.learning_rate, last_rate)
            sweep(q, games[0], moves, rate, discounts, rewards)
            rules.restart(games, np.ones(1, np.bool_))
        run.record(frames, [ended], epsilon=epsilon)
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
