"""An exhaustive search for a sequence of pipes that kills a Q-table.

A table looks at one pipe at a time. Call the moment at which it turns to a new pipe a junction.
What happens from there to the next junction depends only on the bird, the pipes' positions and the
new pipe's gap. So there are few different junctions, and each has one stretch of play for each gap.

The search plays every stretch from every junction that it reaches, on the real engine. If none ends
in a death, no game ever can.
"""

import numpy as np

from common.kernels import inlined, kernel
from flappy import game as rules
from flappy.agents.table import CLEARED_X, Sight, best_action, best_value, state_of, watched_pipe
from flappy.game import Game

MAX_JUNCTIONS = 2_000_000  # more than any gap and any sight allow
MAX_STRETCH = 128  # frames. The longest is the run-up to the first pipe
RETRIES = 30  # of a fatal stretch, each after the repair of the last


@inlined
def _key(game: Game) -> int:
    """One number for all that the future of a junction depends on, but for the gaps to come."""
    key = ((game.y + 128) * 32 + game.velocity + 16) * 1024 + game.pipe_x[1]
    if game.pipe_x[0] > CLEARED_X:  # the old pipe can still be hit
        return -((key * 1024 + game.pipe_x[0]) * 1024 + game.gap_top[0])
    return key


@inlined
def _worst_value(q: np.ndarray, sight: Sight, game: Game) -> float:
    """The value of a junction if the worst gap comes next."""
    worst = np.inf
    for position in range(rules.gap_positions(game.gap)):
        game.gap_top[1] = rules.HIGHEST_GAP_TOP + position
        worst = min(worst, best_value(q, state_of(game, sight)))
    return worst


@kernel
def explore(
    q: np.ndarray, sight: Sight, start: np.ndarray, repair: bool, death: float, discount: float
) -> tuple[int, int, int, list[int]]:
    """Search from the new game `start[0]`, breadth first.

    Returns the junctions reached, the frames played, the deaths, and the gap tops that lead to the
    first death. Without `repair`, the search stops there. With it, each stretch is swept backwards
    from the value of how it ended, and the table's values are lowered where they were too hopeful.
    """
    junctions = np.empty(MAX_JUNCTIONS, start.dtype)
    came_from = np.empty((MAX_JUNCTIONS, 2), np.int32)  # the junction before, and the gap between
    junctions[0], count = start[0], 1
    worst_values = {0: 0.0}  # of the junctions reached so far, by key
    trial = start.copy()
    game = trial[0]
    states, actions = np.empty(MAX_STRETCH, np.int64), np.empty(MAX_STRETCH, np.int64)
    frames = deaths = junction = 0
    fatal = [0][:0]  # an empty list, of a type that numba can tell
    while junction < count:
        position = retries = 0
        while position < rules.gap_positions(game.gap):
            trial[0] = junctions[junction]
            slot, gap_top = watched_pipe(game, sight), rules.HIGHEST_GAP_TOP + position
            game.gap_top[slot] = gap_top
            length, x = 0, game.pipe_x[slot]
            while not game.over and x - length * rules.SPEED > sight[1]:
                state = state_of(game, sight)
                action = best_action(q, state)
                rules.advance(game, action)
                states[length], actions[length] = state, action
                length += 1
            frames += length

            if game.over:
                deaths += 1
                if not repair:
                    fatal.append(gap_top)
                    while junction:
                        fatal.append(came_from[junction, 1])
                        junction = came_from[junction, 0]
                    return count, frames, deaths, fatal[::-1]
            elif _key(game) not in worst_values:
                junctions[count] = game
                came_from[count, 0], came_from[count, 1] = junction, gap_top
                worst_values[_key(game)] = _worst_value(q, sight, game)
                count += 1

            if repair:
                target = death if game.over else discount * worst_values[_key(game)]
                for move in range(length - 1, -1, -1):
                    state, action = states[move], actions[move]
                    q[state, action] = min(q[state, action], target)
                    target = discount * best_value(q, state)
            if game.over and retries < RETRIES:  # at once, not a whole round later
                retries += 1
            else:
                position, retries = position + 1, 0
        junction += 1
    return count, frames, deaths, fatal


def verify(q: np.ndarray, sight: Sight, gap: int) -> tuple[int, list[int]]:
    """The junctions searched, and the gap tops of a shortest game that kills the table, if any."""
    junctions, _, _, fatal = explore(q, sight, rules.new_games(1, 0, gap=gap), False, 0.0, 0.0)
    return junctions, fatal
