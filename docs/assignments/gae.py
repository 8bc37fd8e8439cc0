"""Assignment 5: generalised advantage estimation (GAE).

    python docs/assignments/check.py gae            # check it
    python docs/assignments/check.py gae --train    # let it teach Snake

An action's advantage is how much better it did than the value V of its state expected. GAE adds up
the TD errors that followed it, each counting less than the one before:

    TD error[t]  = reward[t] + discount[t] * V[t + 1] - V[t]
    advantage[t] = TD error[t] + discount[t] * lambda * advantage[t + 1]

After the last step, the advantage is 0.
"""

import numpy as np


def gae(
    rewards: np.ndarray, discounts: np.ndarray, values: np.ndarray, gae_lambda: float
) -> np.ndarray:
    """Return the advantages, as a new NumPy array of the shape [step, game].

    `rewards` and `discounts` have that shape too. A discount is 0 where a game ended, and the next
    step then belongs to a new game. `values` has one more step: the state after the last action.
    """
    raise NotImplementedError
