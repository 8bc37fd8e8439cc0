"""Players that need no training: `random`, and four published controllers.

A controller plays the placement with the highest weighted sum of nine features. The weights are
those in Scherrer et al., "Approximate Modified Policy Iteration and its Application to the Game of
Tetris", JMLR 2015.
"""

from dataclasses import dataclass

import numpy as np

from common.evaluation import Player, random_values
from common.kernels import count_bits, kernel
from tetris.agents import features
from tetris.game import LEGAL, PLACEMENTS, SHAPES, WIDTH, by_placement, outcomes, place
from tetris.settings import Rules


@dataclass(frozen=True)
class Config(Rules):
    agent: str = "random"
    weights: tuple[float, ...] = ()
    """Landing height, eroded cells, row transitions, column transitions, holes, wells, hole depth,
    rows with holes, diversity."""
    whole_runs: bool = False
    """Which of the two published ways to count wells. See `features.wells`."""


PRESETS = {
    agent: Config(agent=agent, weights=weights, whole_runs=agent.startswith("dt"))
    for agent, weights in {
        "random": (),
        "dellacherie": (-1.0, 1.0, -1.0, -1.0, -4.0, -1.0, 0.0, 0.0, 0.0),
        "bcts": (-12.63, 6.60, -9.22, -19.77, -13.08, -10.49, -1.61, -24.04, 0.0),
        "dt10": (-2.18, 2.42, -2.17, -3.31, 0.95, -2.22, -0.81, -9.65, 1.27),
        "dt20": (-2.68, 1.38, -2.41, -6.32, 2.03, -2.71, -0.43, -9.48, 0.89),
    }.items()
}


@kernel
def weighted_sums(games: np.ndarray, weights: tuple[float, ...], whole_runs: bool) -> np.ndarray:
    """The value of every placement, in games of one height."""
    results, height = outcomes(games), games[0].height
    sums, wells = np.empty(len(results)), np.empty(len(results))
    boards = np.empty((WIDTH, len(results)), np.int64)
    for i, result in enumerate(results):
        shape = SHAPES[games[result.game].piece, result.placement // WIDTH]
        eroded = 0
        for x in range(4 if result.cleared else 0):
            eroded += count_bits((shape.columns[x] << result.y) & result.cleared)
        landing_height = result.y + (shape.height - 1) / 2
        sums[i] = weights[0] * landing_height + weights[1] * count_bits(result.cleared) * eroded
        wells[i] = features.wells(result.columns, height, whole_runs)
        for x in range(WIDTH):
            boards[x, i] = result.columns[x]

    # This loop has no branches, and its boards lie side by side, so it runs on several at once.
    for i in range(len(results)):
        board = boards[:, i]
        sums[i] = (
            sums[i]
            + weights[2] * features.row_transitions(board, height)
            + weights[3] * features.column_transitions(board)
            + weights[4] * features.holes(board)
            + weights[5] * wells[i]
            + weights[6] * features.hole_depth(board)
            + weights[7] * features.rows_with_holes(board)
            + weights[8] * features.diversity(board)
        )
    return by_placement(len(games), results, sums)


def make_player(config: Config, _model: None) -> Player:
    def values(games: np.ndarray) -> np.ndarray:
        if config.weights:
            return weighted_sums(games, config.weights, config.whole_runs)
        return np.where(LEGAL[games["piece"]], random_values(games, PLACEMENTS), -np.inf)

    return Player(config, values, place)
