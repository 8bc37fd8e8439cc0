"""`cem`: fit a linear Tetris controller by the cross-entropy method.

It sees the four numbers that `dqn` sees. Each generation, every game is played by its own random
weights, and the next generation is drawn around the weights of the best tenth.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from common import flags, modelfile
from common.backend import keras, seeded
from common.config import RunConfig
from common.evaluation import Player
from common.network import forward_pass
from common.run import Run
from tetris.agents.dqn import INPUTS, observe
from tetris.game import by_placement, outcomes, place, restart
from tetris.settings import Rules


@dataclass(frozen=True)
class Config(Rules, RunConfig):
    games: flags.Count = 100
    """Games in a generation."""
    noise: flags.Fraction = 0.1
    """Added to the spread of the weights, so that the search does not stall."""


PRESETS = {"cem": Config(agent="cem", height=10, steps=300_000)}


def make_player(config: Config, model: keras.Model) -> Player:
    modelfile.check_shapes(model, (INPUTS,), 1)
    network = forward_pass(model)

    def values(games: np.ndarray) -> np.ndarray:
        results = outcomes(games)
        return by_placement(len(games), results, network(observe(results))[:, 0])

    return Player(config, values, place)


def train(config: Config, run: Run) -> Iterator[keras.Model]:
    rng = np.random.default_rng(config.seed)
    with seeded(config.seed):
        layers = [keras.Input((INPUTS,)), keras.layers.Dense(1)]
        model = keras.Sequential(layers, name=modelfile.model_name("tetris", config))
    mean, spread = np.zeros(INPUTS), np.ones(INPUTS)
    games = config.new_games(config.games, run.training_seed)
    run.keep(model, mean=mean, spread=spread, games=games, rng=rng)

    yield model
    while run.going():
        weights = rng.normal(mean, spread + config.noise, (config.games, INPUTS))
        while not games["over"].all() and games["steps"].max() < 2_000:
            results = outcomes(games)
            sums = (observe(results) * weights[results["game"]]).sum(1)
            place(games, by_placement(config.games, results, sums).argmax(1))

        best = weights[np.argsort(-games["score"])[: config.games // 10 + 1]]
        mean[:], spread[:] = best.mean(0), best.std(0)
        model.set_weights([mean[:, None], np.zeros(1)])

        run.record(int(games["steps"].sum()), [games])
        restart(games, np.ones(config.games, np.bool_))
        yield model
