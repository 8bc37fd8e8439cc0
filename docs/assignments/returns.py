"""Assignment 4: REINFORCE's returns.

    python docs/assignments/check.py returns            # check it
    python docs/assignments/check.py returns --train    # let it teach Flappy Bird from pixels

REINFORCE makes an action likelier in proportion to the return that followed it:

    return[t] = reward[t] + discount * reward[t + 1] + discount**2 * reward[t + 2] + ...

One pass through the rewards is enough, if it goes in the right direction.
"""

import numpy as np


def discounted_returns(rewards: np.ndarray, discount: float) -> np.ndarray:
    """`rewards` has the shape [frame, game], with zeros after a game's end. It may hold integers.

    Return a new NumPy array of floats, of the same shape.
    """
    raise NotImplementedError
